import numpy as np
import oracle
import pytest
import tiny
import tiny_baselines
import torch
from scipy.stats import zmap
from sklearn.metrics import roc_auc_score

from aigt_plugin import AigtError, Scorer
from aigt_plugin.detectors.trained.blend import detector as blend
from aigt_plugin.detectors.trained.blend.rule import Rule
from aigt_plugin.engine import MIDDLE, Engine

TEXTS, LABELS = tiny_baselines.labelled(24, seed=9)


@pytest.fixture(scope="module")
def fitted(tiny_model):
    return Scorer(tiny_model, detectors="blend").fit(*tiny_baselines.labelled(120))


def test_the_rule_is_the_soft_maximum_of_two_standardised_sums():
    labels = np.arange(200) % 2
    experts = np.random.default_rng(0).normal([5, -3, 0], [1, 9, 0.1], (200, 3)) + labels[:, None]

    def standardised(values):
        return zmap(values, values[labels == 0])

    words, state, likelihood = map(standardised, experts.T)
    style = standardised(words + state)
    expected = np.log(np.exp(2 * style) + np.exp(2 * standardised(style + likelihood))) / 2
    rule = Rule.fit(experts, labels)
    np.testing.assert_allclose(rule.score(experts) + rule.threshold, expected)
    recalls = [np.mean((expected >= t) == labels) for t in [rule.threshold, *expected]]
    assert recalls[0] == max(recalls)


@torch.no_grad()
def test_its_parts_equal_their_formulas(fitted):
    detector, model = fitted.collection.detectors["blend"], tiny.model().double()
    for index, record in detector.records(TEXTS[:4]):
        _, state, likelihood = detector.experts([record], [TEXTS[index]])[0]
        middle = model(record.ids[None], output_hidden_states=True).hidden_states[1][0, 1:].numpy()
        mean = zmap(middle, middle, axis=1).mean(0)
        assert state == pytest.approx(mean @ detector._probe, abs=1e-2)
        values = oracle.statistics(model, record.ids.tolist())
        surprise = (values["log_prob"] + values["entropy"]).sum()
        assert likelihood == pytest.approx(surprise / values["variance"].sum() ** 0.5, abs=1e-3)


def test_it_learns_and_its_head_gives_the_same_scores(fitted, tiny_model, tmp_path):
    scores = fitted.score([*TEXTS, "a"])["blend"]
    assert roc_auc_score(LABELS, scores[:-1]) == 1 and scores[-1] is None
    fitted.save(tmp_path / "head")
    loaded = Scorer(tiny_model, detectors="blend", head=tmp_path / "head")
    assert loaded.score([*TEXTS, "a"])["blend"] == scores


def test_a_task_runs_only_a_sample_of_its_training_rows_through_half_the_backbone(
    tiny_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(blend, "_PROBE_ROWS", 5)
    passes = tiny_baselines.counting(monkeypatch, Engine, "run")
    results = tiny_baselines.run_task(tmp_path, tiny_model, {"detectors": ["blend"]})
    assert results["blend/auroc"] == 1
    assert sum(len(texts) for texts, columns, *_ in passes if set(columns) == {MIDDLE}) == 10


def test_the_built_in_head_is_refused_on_another_backbone(tiny_model):
    with pytest.raises(AigtError, match="built-in head was trained on the backbone"):
        Scorer(tiny_model, detectors="blend").score(TEXTS)
