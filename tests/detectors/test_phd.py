import numpy as np
import pytest
import tiny_baselines
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from transformers import AutoModel, AutoTokenizer

from aigt_plugin import Scorer
from aigt_plugin.detectors.batched import random_generator
from aigt_plugin.detectors.model_based.phd import dimension

TEXTS = [tiny_baselines.prose(words, words) for words in (30, 31, 32, 200)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_baselines.encoder(tmp_path_factory.mktemp("phd"), "ForMaskedLM")


def scorer(folder, **settings):
    return Scorer("never/loaded", detectors="phd", phd={"model": folder}, **settings)


def plain_dimension(points, random):
    step, slopes = (len(points) - 40) // 7, []
    sizes = range(40, len(points) - step, step)
    for _ in range(3):
        medians = []
        for size in sizes:
            subsets = [
                points[random.choice(len(points), size, replace=False)]
                for _ in range(9 if size < len(points) / 2 else 3)
            ]
            medians.append(np.median([minimum_spanning_tree(cdist(s, s)).sum() for s in subsets]))
        x, y = np.log(sizes), np.log(medians)
        slopes.append(np.cov(x, y)[0, 1] / np.var(x, ddof=1))
    return 1 / (1 - np.mean(slopes))


def test_the_score_is_the_dimension_of_the_texts_own_tokens(folder):
    made = scorer(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder, truncation_side="right")
    model = AutoModel.from_pretrained(folder)
    for text, score in zip(TEXTS, made.score(TEXTS)["phd"], strict=True):
        ids = tokenizer(text, truncation=True, max_length=128, return_tensors="pt").input_ids
        points = model(ids).last_hidden_state[0, 1:-1].detach().double().numpy()
        expected = plain_dimension(points, random_generator(made.settings, str(ids[0].tolist())))
        assert -score == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("true", [2, 4])
def test_a_cube_in_a_wider_space_has_its_own_dimension(true):
    random = np.random.default_rng(0)
    points = random.random((400, true)) @ np.linalg.qr(random.normal(size=(30, true)))[0].T
    assert dimension(points, random) == pytest.approx(true, rel=0.2)


def test_noise_in_a_short_text_never_gives_a_negative_dimension():
    clouds = np.random.default_rng(0).standard_cauchy((12, 47, 64))
    plain = np.array([plain_dimension(each, np.random.default_rng(0)) for each in clouds])
    ours = np.array([dimension(each, np.random.default_rng(0)) for each in clouds])
    assert (plain < 0).any()
    np.testing.assert_allclose(ours, np.where(plain < 0, 64, plain.clip(max=64)))


def test_detectzoo_gives_the_same_value_from_the_same_subsets(monkeypatch):
    tiny_baselines.detectzoo()
    from detectzoo.detectors.text.ide import _phd_estimate

    points = np.random.default_rng(0).normal(size=(100, 8)).repeat(4, axis=1)
    monkeypatch.setattr(np.random, "choice", np.random.default_rng(1).choice)
    # It averages its reruns' dimensions, and the authors their slopes.
    slopes = [1 - 1 / _phd_estimate(points, n_reruns=1) for _ in range(3)]
    assert dimension(points, np.random.default_rng(1)) == pytest.approx(1 / (1 - np.mean(slopes)))


def test_there_is_no_score_under_47_tokens(folder):
    scores = scorer(folder).measure(["", "~", "~" * 46, "~" * 47])
    assert np.isnan(scores.machine["phd"]).tolist() == [True, True, True, False]
    assert scores.n_tokens[-1] == 47


def test_a_score_depends_on_the_seed_and_the_tokens_read_alone(folder):
    together = scorer(folder).score(TEXTS)["phd"]
    alike = [TEXTS[3] + " and so on" * 5_000_000, TEXTS[1].replace(" ", "\n", 3)]
    assert scorer(folder).score(alike)["phd"] == pytest.approx(together[3::-2], rel=1e-3)
    assert scorer(folder, seed=1).score(TEXTS[:1])["phd"] != pytest.approx(together[:1], rel=1e-3)
