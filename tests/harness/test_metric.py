import copy
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import datasets
import evaluate
import numpy as np
import pytest
import tiny
import tokenizers
from sklearn.metrics import roc_auc_score
from transformers import pipeline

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


def test_an_unknown_name_never_reaches_the_hub(metric, monkeypatch, tmp_path):
    monkeypatch.delattr(evaluate.loading, "HubEvaluationModuleFactory")
    monkeypatch.chdir(tmp_path)
    Path("aigt").mkdir()
    Path("aigt/nothing").touch()
    with pytest.raises(AigtError, match="Unknown detector 'nothing'"):
        evaluate.load("aigt/nothing")


def test_a_folder_named_aigt_is_still_a_folder(metric, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(bundled("metrics") / "rank", "aigt/metrics/rank")
    shutil.copy("aigt/metrics/rank/rank.py", "aigt")
    assert evaluate.load("aigt/metrics/rank").name == evaluate.load("aigt/rank.py").name == "rank"


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_detector_has_a_metric_folder_with_a_true_card(name):
    folder = bundled("metrics") / name
    assert evaluate.load(str(folder)).detector is detector_class(name)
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


def test_a_model_given_as_the_configuration_is_refused(metric):
    with pytest.raises(AigtError, match="model_id='gpt2-large'"):
        evaluate.load("aigt/temptest", "gpt2-large")


def test_compute_overrides_the_defaults_name_by_name(metric, tiny_model):
    loaded = evaluate.load("aigt/topk_test", model_id=tiny_model, topk={"k": 390}, seed=3)
    settings = loaded.compute(predictions=TEXTS, topk={"min_run": 2})["provenance"]["settings"]
    assert (settings["topk"], settings["seed"]) == ({"k": 390, "min_run": 2}, 3)


def test_another_model_does_not_get_the_default_models_tokenizer(metric, tiny_model):
    tokenizer = copy.deepcopy(tiny.tokenizer())
    tokenizer.backend_tokenizer.normalizer = tokenizers.normalizers.Lowercase()
    loaded = evaluate.load("aigt/temptest", model_id=tiny.model(), tokenizer=tokenizer)
    given = {"predictions": TEXTS, "model_id": tiny_model}
    assert loaded.compute(**given) == metric.compute(**given)


def test_an_empty_batch_says_nothing_about_labels(metric, tiny_model):
    metric.add_batch(predictions=[])
    assert "auroc" in metric.compute(predictions=TEXTS, references=LABELS, model_id=tiny_model)
    assert metric.compute(predictions=[], model_id=tiny_model)["scores"] == []


def test_bad_texts_are_refused_before_a_model_is_loaded(metric, tmp_path):
    with pytest.raises(AigtError, match="list of texts"):
        metric.compute(predictions="ab", model_id=tmp_path)


def test_an_interrupted_compute_leaves_no_texts_for_the_next(metric, tiny_model, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Scorer, "measure", Mock(side_effect=KeyboardInterrupt))
        metric.compute(predictions=TEXTS, references=LABELS, model_id=tiny_model)
    assert len(metric.compute(predictions=TEXTS[:2], model_id=tiny_model)["scores"]) == 2


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_used_metric_can_be_copied_to_a_worker(metric, tiny_model, clone):
    loaded = evaluate.load("aigt/temptest", model_id=tiny_model, temperature=0.5)
    expected = loaded.compute(predictions=TEXTS)
    twin = clone(loaded)
    twin.add_batch(predictions=TEXTS)
    with pytest.raises(AigtError, match="holds added texts"):
        clone(twin)
    assert (len(loaded), twin.compute()) == (0, expected)


def test_the_text_generation_evaluator_scores_what_was_written(metric, tiny_model):
    loaded = evaluate.load("aigt/temptest", model_id=tiny_model)
    writer = evaluate.evaluator("text-generation")
    writer.PIPELINE_KWARGS = {"do_sample": False, "min_new_tokens": 3, "max_new_tokens": 3}
    prompts = datasets.Dataset.from_dict({"text": TEXTS[:2]})
    out = writer.compute(tiny_model, prompts, metric=loaded, device=-1)
    written = pipeline("text-generation", tiny_model, device=-1)(
        TEXTS[:2], **writer.PIPELINE_KWARGS
    )
    texts = [each["generated_text"] for (each,) in written]
    assert out["scores"] == loaded.compute(predictions=texts)["scores"]


def in_two_processes(folder, *inputs):
    """Threads will do: the processes meet only through the files and their locks."""

    def compute(rank):
        shared = {"num_process": 2, "cache_dir": str(folder), "experiment_id": "x", "timeout": 20}
        return evaluate.load("aigt/temptest", process_id=rank, **shared).compute(**inputs[rank])

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(compute, range(2)))


def test_the_first_process_alone_loads_the_model_and_scores_all(metric, tiny_model, tmp_path):
    first = {"predictions": TEXTS[:2], "references": LABELS[:2], "model_id": tiny_model}
    second = {"predictions": TEXTS[2:], "references": LABELS[2:], "model_id": tmp_path}
    whole = metric.compute(predictions=TEXTS, references=LABELS, model_id=tiny_model)
    assert in_two_processes(tmp_path, first, second) == [whole, None]
    assert not list(tmp_path.rglob("*.arrow"))


def test_labels_in_only_some_processes_are_refused(metric, tiny_model, tmp_path):
    unlabelled = {"predictions": TEXTS, "model_id": tiny_model}
    with pytest.raises(AigtError, match="every batch"):
        in_two_processes(tmp_path, unlabelled | {"references": LABELS}, unlabelled)
