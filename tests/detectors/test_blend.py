import numpy as np
import oracle
import pytest
import tiny
import tiny_baselines
import torch
from scipy.stats import zmap
from sklearn.metrics import roc_auc_score

from aigt_plugin import AigtError, Scorer
from aigt_plugin.corpora import Rows
from aigt_plugin.detectors.trained.blend import detector as blend
from aigt_plugin.detectors.trained.blend.rule import Rule
from aigt_plugin.engine import MIDDLE, Engine
from aigt_plugin.protocol.plan import Plan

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


@pytest.mark.parametrize("lengths", [[], [12]])
def test_the_words_of_a_kept_prompt_are_not_scored(fitted, tiny_model, tmp_path, lengths):
    fitted.save(tmp_path / "head")
    scorer = Scorer(tiny_model, detectors="blend", head=tmp_path / "head", lengths=lengths)
    detector, read = scorer.collection.detectors["blend"], []
    detector.score = lambda records, texts: read.extend(texts) or [0.0] * len(texts)
    prompt, completion = "\u201cmy old dog ran off", " THE KEY PLAYS A VITAL ROLE"
    context = np.array([len(tiny.tokenizer()(prompt).input_ids)])
    scorer.collection.score([prompt + completion], context=context)
    assert read == [" THE KEY PLAY" if lengths else completion]


def test_a_validation_set_with_few_humans_gets_a_warning(tiny_model, caplog):
    Scorer(tiny_model, detectors="blend").fit(*tiny_baselines.labelled(120))
    assert "unreliable" not in caplog.text
    Scorer(tiny_model, detectors="blend", train_limit=4).fit(*tiny_baselines.labelled(120))
    assert "unreliable" in caplog.text


def test_a_validation_set_that_lacks_a_class_is_refused_before_any_pass(tiny_model, monkeypatch):
    scorer = Scorer(tiny_model, detectors="blend")
    passes = tiny_baselines.counting(monkeypatch, Engine, "run")
    with pytest.raises(AigtError, match="blend's validation set needs both"):
        scorer.fit(TEXTS[:2], LABELS[:2])
    assert not passes


def test_the_estimate_of_time_does_not_take_whole_passes_for_halves(fitted, monkeypatch, capsys):
    def rate(plan, demand, others):
        return 1e9 if demand.columns == {MIDDLE} else 1.0

    monkeypatch.setattr(Plan, "_measured_rate", rate)
    detector, texts = fitted.collection.detectors["blend"], [f"{n:05}" for n in range(30)]
    plan = Plan(detector.features)
    plan.add(Rows.of(texts[:20], [0] * 20), [MIDDLE])
    plan.add(Rows.of(texts[20:], [0] * 10), detector.columns)
    plan.announce(1, "")
    assert "about 50 seconds" in capsys.readouterr().err
