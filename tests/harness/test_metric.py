import evaluate
import numpy as np
import pytest
import tiny
from sklearn.metrics import roc_auc_score

from aigt_plugin import AigtError, Scorer
from aigt_plugin.detectors import detector_class
from aigt_plugin.detectors.catalog import BUILT_IN
from aigt_plugin.harness import patches
from aigt_plugin.locations import bundled

TEXTS, LABELS = [*tiny.TEXTS, ""], [0, 1, 0, 1, 1]


@pytest.fixture
def metric():
    patches.load_our_metrics(evaluate.loading)
    return evaluate.load("aigt/temptest")


def test_scores_have_the_published_sign_and_measures_follow_references(metric, tiny_model):
    out = metric.compute(predictions=TEXTS, references=LABELS, model_id=tiny_model)
    machine = Scorer(tiny_model, detectors="temptest").score(TEXTS)["temptest"]
    assert out["machine_scores"] == machine and machine[-1] is None
    assert out["scores"] == [-score for score in machine[:-1]] + [None]
    assert out["n_tokens"] == [max(len(ids) - 1, 0) for ids in tiny.tokenizer()(TEXTS)["input_ids"]]
    assert out["auroc"] == roc_auc_score(LABELS[:-1], machine[:-1]) and out["coverage"] == 0.8
    assert "auroc" not in metric.compute(predictions=TEXTS, model_id=tiny_model)


@pytest.mark.parametrize("labelled", [True, False])
def test_added_texts_count_as_given_ones(metric, tiny_model, labelled):
    labels = np.array(LABELS) if labelled else None
    whole = metric.compute(predictions=TEXTS, references=labels, model_id=tiny_model)
    metric.add_batch(predictions=TEXTS[:4], references=labels[:4] if labelled else None)
    metric.add(prediction=TEXTS[4], reference=labels[4] if labelled else None)
    with pytest.raises(AigtError, match="unknown name"):
        metric.compute(model_id=tiny_model, tau=0.7)
    assert metric.compute(model_id=tiny_model) == whole


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"predictions": "ab"}, "list of texts"),
        ({"predictions": ["a b", None]}, r"predictions\[1\]"),
        ({"predictions": ["a b"], "references": [0.7]}, r"references\[0\] is 0.7"),
        ({"predictions": ["a b"], "references": ["ai"]}, r"1 \(machine\) or 0"),
        ({"predictions": ["a b"], "references": [0, 1]}, "1 texts and 2 references"),
        ({}, "no texts"),
    ],
)
def test_what_evaluate_would_coerce_is_refused(metric, tiny_model, inputs, cause):
    with pytest.raises(AigtError, match=cause):
        metric.compute(**inputs, model_id=tiny_model)


def test_labels_on_only_some_batches_are_refused(metric):
    metric.add_batch(predictions=["a b"], references=[1])
    with pytest.raises(AigtError, match="every batch"):
        metric.add_batch(predictions=["c d"])


def test_a_model_that_changes_between_calls_is_read_again(metric, tmp_path):
    model = tiny.model()
    given = {"predictions": tiny.TEXTS, "model_id": model, "tokenizer": tiny.tokenizer()}
    before = metric.compute(**given)["scores"]
    model.load_state_dict(tiny.model(seed=1).state_dict())
    after = metric.compute(**given)["scores"]
    assert after != before
    for seed, expected in enumerate([before, after]):
        folder = tiny.save(tmp_path, seed=seed)
        assert metric.compute(predictions=tiny.TEXTS, model_id=folder)["scores"] == expected


def test_several_temperatures_name_their_results(metric, tiny_model):
    out = metric.compute(
        predictions=TEXTS, references=LABELS, model_id=tiny_model, temperature=[0.7, 0.8]
    )
    assert {"scores@0.7", "machine_scores@0.8", "auroc@0.7"} <= out.keys()


def test_an_unknown_name_never_reaches_the_hub(metric, monkeypatch):
    monkeypatch.delattr(evaluate.loading, "HubEvaluationModuleFactory")
    with pytest.raises(AigtError, match="Unknown detector 'nothing'"):
        evaluate.load("aigt/nothing")


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_detector_has_a_metric_folder_with_a_true_card(name):
    folder = bundled("metrics") / name
    assert evaluate.load(str(folder)).detector == name
    card = (folder / "README.md").read_text()
    assert f'evaluate.load("aigt/{name}")' in card
    assert f"Machine text scores **{detector_class(name).machine_is}**" in card


def test_keywords_of_load_are_defaults_and_metrics_combine(metric, tiny_model):
    given = {"model_id": tiny_model, "temperature": 0.5}
    both = evaluate.combine([evaluate.load(f"aigt/{n}", **given) for n in ("temptest", "rank")])
    both.add(TEXTS[1], 1)
    expected = metric.compute(predictions=TEXTS[1:2], **given)["scores"]
    assert both.compute()["temptest_scores"] == expected


def test_added_texts_are_not_written_to_disk(metric, tmp_path):
    evaluate.load("aigt/temptest", cache_dir=str(tmp_path)).add_batch(predictions=TEXTS)
    assert not list(tmp_path.rglob("*.arrow"))
