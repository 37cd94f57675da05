import math

import numpy as np
import oracle
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from aigt_plugin import Scorer
from aigt_plugin.detectors import read_settings
from aigt_plugin.detectors.catalog import ONE_PASS
from aigt_plugin.detectors.zero_shot import one_pass
from aigt_plugin.engine import Backbone, TokenStats


@pytest.fixture(scope="module")
def backbone():
    return Backbone(tiny.model(), tiny.tokenizer())


def statistics(backbone, text):
    return oracle.statistics(backbone.model, backbone.tokenizer(text)["input_ids"])


def band_shares(rank):
    return [
        np.mean((low < rank) & (rank <= high))
        for low, high in ((0, 10), (10, 100), (100, 1000), (1000, 1e9))
    ]


def diversity_entropy(series, bins):
    orbits = [series[at : at + 3] for at in range(len(series) - 2)]
    cosines = [a @ b / math.sqrt((a @ a) * (b @ b)) for a, b in zip(orbits, orbits[1:])]  # noqa: B905, RUF007
    counts = np.histogram(cosines, bins, (-1, 1))[0]
    shares = counts[counts > 0] / counts.sum()
    return -(shares * np.log(shares)).sum() / math.log(bins)


def machine_scores(s):
    log_p, count = s["log_prob"], len(s["log_prob"])
    scales = [np.convolve(log_p, np.ones(n) / n, "valid") for n in range(1, 6)]
    spectrum = np.fft.fft(log_p - log_p.mean())[: count // 2] / count
    return {
        "temptest": -np.mean(s["log_temp_norm@0.8"] - (1 / 0.8 - 1) * log_p),
        "fast_detectgpt": (log_p.sum() + s["entropy"].sum()) / math.sqrt(s["variance"].sum()),
        "log_likelihood": log_p.mean(),
        "entropy": s["entropy"].mean(),
        "rank": -s["rank"].mean(),
        "log_rank": -np.log(s["rank"]).mean(),
        "lrr": -log_p.mean() / np.log(s["rank"]).mean(),
        "gltr": band_shares(s["rank"])[0],
        "telescope": -s["repeat_log_prob"].mean(),
        "specdetect": -np.sum(np.abs(spectrum) ** 2),
        "lastde": log_p.mean() / np.std([diversity_entropy(x, 10 * count) for x in scales], ddof=1),
    }


def test_each_detector_equals_its_formula(backbone):
    texts = tiny.TEXTS[1:]
    scores = Scorer(backbone, detectors=list(ONE_PASS), precision="float32").score(texts)
    for index, text in enumerate(texts):
        for name, expected in machine_scores(statistics(backbone, text)).items():
            assert scores[name][index] == pytest.approx(expected, rel=1e-3), name


def test_the_top_k_test_averages_over_long_runs_alone():
    rank = torch.tensor([1.0] * 30 + [51] + [2] * 29 + [900] + [50] * 31 + [1])
    mass = -torch.arange(len(rank)) / 100
    columns = {"rank": rank, "log_top_mass": mass}
    detector = one_pass.topk_test(read_settings(), None)
    whole = TokenStats(torch.zeros(len(rank)), columns)
    with_runs, without = detector.score([whole, whole.window(1, 91)], [])
    assert with_runs == pytest.approx(-np.mean([*range(30), *range(61, 92)]) / 100)
    assert math.isnan(without)


def test_a_text_of_only_likeliest_tokens_gets_the_most_machine_finite_lrr():
    columns = {"log_prob": torch.tensor([-0.1, -0.2, -9.0, 0])}
    records = [
        TokenStats(torch.zeros(4), columns | {"rank": torch.tensor(rank)})
        for rank in ([1.0, 1, 1, 5], [1.0, 1, 2, 5])
    ]
    perfect, almost = one_pass.lrr(read_settings(), None).score(records, [])
    assert almost < perfect < math.inf


def test_fitted_gltr_is_scikit_learns_regression_on_the_training_rows(backbone):
    from aigt_plugin.corpora import Rows, Stage

    texts = [f"{tiny.TEXTS[index % 4]} {index}" for index in range(24)]
    rows = Rows.of(texts, [index % 2 for index in range(24)])
    scorer = Scorer(backbone, detectors="gltr", precision="float32")
    scorer.collection.fit([Stage(rows.take(range(20)), rows.take(range(20, 24)))])
    shares = [band_shares(statistics(backbone, text)["rank"]) for text in texts]
    expected = LogisticRegression().fit(shares[:20], rows.labels[:20]).decision_function(shares)
    np.testing.assert_allclose(scorer.score(texts)["gltr"], expected, atol=1e-4)


@pytest.fixture(scope="module")
def scorer(backbone):
    return Scorer(backbone, detectors=list(ONE_PASS))


@given(st.text(max_size=40) | st.builds(str.__mul__, st.text(max_size=2), st.integers(1, 80)))
def test_any_text_gets_a_finite_score_or_none(scorer, text):
    found = scorer.measure([text])
    for name, (score,) in found.machine.items():
        if found.n_tokens[0] == 0:
            assert math.isnan(score)
        else:
            assert math.isfinite(score) or name in ("topk_test", "lastde", "specdetect")
