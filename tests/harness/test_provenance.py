"""A result is official only if nothing sets it apart from the task as declared."""

import shutil

import numpy as np
import pandas as pd
import pytest
from running import documents, evaluate, provenance

from aigt_plugin import AigtError, Scorer
from aigt_plugin.corpora import read_labelled
from aigt_plugin.detectors import Resources, TextDetector, read_settings
from aigt_plugin.detectors.saving import save_heads
from aigt_plugin.locations import bundled
from aigt_plugin.protocol.folds import Library, select
from aigt_plugin.protocol.spec import TaskSpec
from aigt_plugin.protocol.training import train

CLASS = "task: own\nclass: !function aigt_plugin.harness.task.DetectionTask\n"


@pytest.fixture
def folder(tmp_path):
    for name in ("old", "new"):
        rows = [
            (f"{name} text {n}", ("human", "ai")[n % 2], n // 2, "ab"[n // 20]) for n in range(40)
        ]
        table = pd.DataFrame(rows, columns=["text", "label", "pair", "subject"])
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path


def run(folder, model, yaml, settings, **options):
    (folder / "own.yaml").write_text(CLASS + yaml)
    return provenance(evaluate(model, ["own"], settings, include=folder, **options), "own")


def test_a_head_that_was_trained_on_the_test_rows_is_flagged(folder, tiny_model):
    settings = read_settings({"detectors": "pawn", "training": {"epochs": 1}})
    save_heads(
        train([read_labelled(folder / "new.csv")], settings, Resources(tiny_model)), folder / "head"
    )
    frozen = {"detectors": "pawn", "head": str(folder / "head")}
    assert run(folder, tiny_model, "files: {test: old.csv}", frozen)["official"]
    assert run(folder, tiny_model, "files: {test: new.csv}", frozen)["caveats"] == [
        "pawn has seen test rows"
    ]
    tuned = {"detectors": "pawn", "init_head": frozen["head"]}
    caveats = run(folder, tiny_model, "files: {train: old.csv, test: new.csv}", tuned)["caveats"]
    assert caveats == ["pawn has seen test rows", "pawn trained elsewhere"]


@pytest.mark.parametrize(
    ("settings", "arguments", "caveats"),
    [
        ({"detectors": "temptest", "temperature": [0.3]}, {}, []),
        ({"detectors": "temptest", "temperature": 0.3}, {}, ["other temperature setting"]),
        ({"detectors": "rank", "threshold": "equal_error"}, {}, ["other threshold setting"]),
        ({"detectors": "gltr", "train_limit": 0}, {}, ["gltr not fitted"]),
        ({"detectors": "rank"}, {"max_length": 4}, ["cut at 4 tokens"]),
    ],
)
def test_a_changed_protocol_is_named(folder, tiny_model, settings, arguments, caveats):
    model_args = {"pretrained": tiny_model} | arguments
    yaml = "files: {train: old.csv, test: new.csv}"
    assert run(folder, tiny_model, yaml, settings, model_args=model_args)["caveats"] == caveats


class Talkative(TextDetector):
    name = "talkative"

    def fit(self, stages):
        self.provenance = {"name": "v2", "threshold": "high", "fitted_on": "news", "more": [1]}

    def score(self, texts):
        lengths = np.array([len(text) for text in texts])
        return lengths.astype(float), lengths, lengths < 0


def test_whatever_a_detector_records_is_kept_and_displaces_nothing(folder, tiny_model):
    (fold,) = run(folder, tiny_model, "files: {test: new.csv}", {"detectors": [Talkative]})["folds"]
    record = fold["detectors"]["talkative"]
    assert (record["name"], record["threshold"], record["more"]) == ("talkative", None, [1])
    moved = [record[f"detector_{key}"] for key in ("name", "threshold", "fitted_on")]
    assert moved == ["v2", "high", "news"]
    record = Scorer(tiny_model, detectors=[Talkative]).provenance["detectors"]["talkative"]
    assert (record["name"], record["threshold"]) == ("talkative", "high")


def test_a_task_that_includes_ours_does_not_inherit_its_published_figures(
    folder, tiny_model, generated_data
):
    yaml = f"include: {bundled('tasks') / 'mage' / 'mage_tb7.yaml'}"
    assert not run(folder, tiny_model, yaml, {"detectors": "temptest"})["published"]


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"files": {"test": "new.csv"}, "test": {"where": {"subject": ["a", "B"]}}}, "subject 'B'"),
        ({"files": {"test": "new.csv"}, "test": {"exclude": {"subject": "A"}}}, "subject 'A'"),
        ({"files": {"training": "old.csv", "test": "new.csv"}}, "nothing uses the file 'training'"),
    ],
)
def test_a_misspelling_in_a_task_is_refused(folder, task, cause):
    with pytest.raises(AigtError, match=cause):
        select(TaskSpec.parse(task, "task"), Library(), base=folder)


def test_rows_of_one_cluster_are_never_split_apart(folder):
    task = {
        "files": {"all": "new.csv"},
        "split": {"test": 0.3, "valid": 0.2},
        "report": {"cluster": "pair"},
    }
    task |= {"train": {"part": "train"}, "test": {"part": "test"}}
    (fold,) = select(TaskSpec.parse(task, "task"), Library(), base=folder)
    parts = [
        set(rows.facets.pair) for rows in (fold.test, fold.stages[0].train, fold.stages[0].valid)
    ]
    assert all(parts) and sum(map(len, parts)) == len(set.union(*parts)) == 20


@pytest.fixture
def copied(generated_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("AIGT_DATA_DIR", str(shutil.copytree(generated_folder, tmp_path / "data")))
    return tmp_path / "data"


def test_a_fold_with_one_class_is_in_no_average(copied, tiny_model):
    rows = pd.read_json(copied / "m4/SubtaskA.jsonl", lines=True)
    rows[rows.model != "gpt4"].to_json(copied / "m4/SubtaskA.jsonl", orient="records", lines=True)
    found = evaluate(tiny_model, ["m4_generator"], {"detectors": "temptest"})["results"]
    group, lacking = found.pop("m4_generator"), found.pop("m4_generator_gpt4")
    assert "only 5 of 6 folds averaged" in group["alias"] and "no machine rows" in lacking["alias"]
    expected = np.mean([fold["temptest/accuracy,none"] for fold in found.values()])
    assert group["temptest/accuracy,none"] == pytest.approx(expected)


def test_a_sampled_fold_weighs_as_much_as_the_whole_one(copied, tiny_model):
    rows = pd.read_csv(copied / "mage/test.csv", encoding="utf-8-sig")
    pd.concat([rows, *[rows[rows.src.str.startswith("yelp")]] * 9]).to_csv(
        copied / "mage/test.csv", index=False
    )
    (copied / "mage/train.csv").unlink()  # Thresholds need only the validation file.
    results = evaluate(tiny_model, ["mage_tb6"], {"detectors": "rank", "slices": "domain"}, limit=2)
    folds = results["group_subtasks"]["mage_tb6"]
    sizes = [results["n-samples"][fold]["original"] for fold in folds]
    expected = np.average([results["results"][f]["rank/auroc,none"] for f in folds], weights=sizes)
    assert max(sizes) >= 20 and len(documents(results, "mage_tb6_yelp")) == 2
    assert results["results"]["mage_tb6"]["rank/auroc,none"] == pytest.approx(expected)
    assert "rank/auroc/domain=yelp,none" in results["results"]["mage_tb6_yelp"]
