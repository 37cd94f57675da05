"""The demo and the TempTest paper's tasks, as their YAML declares them."""

import re
from pathlib import Path

import lm_eval
import numpy as np
import pandas as pd
import pytest
import tiny
import torch
from lm_eval.tasks import TaskManager

from aigt_plugin.corpora import Library
from aigt_plugin.detectors import Resources
from aigt_plugin.engine.probe import PASSAGES
from aigt_plugin.harness.jobs import load_jobs
from aigt_plugin.locations import bundled
from aigt_plugin.protocol.derived import check
from aigt_plugin.protocol.folds import select
from aigt_plugin.protocol.run import World, run

GROUPS = ("whitebox", "graybox", "blackbox", "length", "paraphrase")


@pytest.fixture(scope="module")
def jobs():
    return load_jobs(",".join(f"temptest_{name}" for name in (*GROUPS, "topk", "toefl")), {})


@pytest.fixture
def real_data(own_folders, shared_data, monkeypatch):
    monkeypatch.setenv("AIGT_DATA_DIR", str(shared_data))


def evaluated(model, task, limit, **settings):
    manager = TaskManager(
        include_path=bundled("tasks"), include_defaults=False, metadata={"aigt": settings}
    )
    found = lm_eval.simple_evaluate(
        model="hf",
        model_args={"pretrained": model},
        device="cpu",
        tasks=[task],
        task_manager=manager,
        limit=limit,
    )
    docs = [sample["doc"] for sample in found["samples"][task]]
    return found["results"][task], found["configs"][task]["metadata"]["aigt"], docs


def test_every_task_has_a_valid_recipe_and_pinned_files(jobs):
    assert len(jobs) == 3 * len(GROUPS) + 2
    for job in jobs:
        check(job.spec)
        assert job.spec.licence and job.spec.citation
        for file in job.spec.files.values():
            assert file.rows and file.sha256 and re.search("/[0-9a-f]{40}/", file.url)


def test_every_task_tests_on_official_files_and_fits_on_other_data_sets(jobs, real_data):
    library = Library()
    for job in jobs:
        (fold,) = select(job.spec, library)
        tested = set(fold.test.facets["domain"])
        if job.name.count("_") == 2:
            assert tested == {job.name.rpartition("_")[2]} == set(fold.held_out["domain"])
        for rows in (fold.stages[0].train, fold.stages[0].valid):
            assert rows.provenance["official"] and not tested & set(rows.facets["domain"])
        assert fold.test.provenance["official"]


def test_fast_hardware_scores_in_its_own_type_but_writes_in_float32(tmp_path, monkeypatch):
    monkeypatch.setattr("aigt_plugin.engine.precision.fast_types", lambda device: [torch.float16])
    model = tiny.save(tmp_path, initializer_range=0.1)
    provenance = evaluated(model, "aigt_demo", 4, detectors="temptest")[1]
    assert provenance["precision"] == "float16"
    assert re.findall(r"'precision': '(\w+)'", str(provenance["folds"])) == ["float32"]


def test_the_demo_needs_no_data_and_finds_the_backbones_own_text(tiny_model):
    results, provenance, docs = evaluated(tiny_model, "aigt_demo", None)
    assert [doc["label"] for doc in docs] == [0, 1] * 80
    assert provenance["official"] and results["temptest/auroc,none"] > 0.5


def test_toefl_reports_its_essays_apart_from_the_native_ones(tiny_model, real_data):
    results, provenance, docs = evaluated(tiny_model, "temptest_toefl", 24)
    for key, name in [
        ("false_positive_rate/toefl", "TOEFL_real_91"),
        ("machine_recall/toefl", "TOEFL_gpt4polished_91"),
        ("false_positive_rate/native", "HewlettStudentEssay_real_88"),
    ]:
        flags = [doc["flagged"]["temptest"] for doc in docs if doc["facets"]["set"] == name]
        assert len(flags) == 8 and results[f"temptest/{key},none"] == np.mean(flags)
    (fold,) = provenance["folds"]
    assert fold["detectors"]["temptest"]["threshold_rule"] == "equal_error"
    assert "writing" in fold["stages"][0]["valid"]["file"]


def test_detectors_that_learn_are_fitted_on_written_pairs(tiny_model, real_data):
    learners = ["gltr", "pawn"]
    results, provenance, _ = evaluated(
        tiny_model, "temptest_whitebox_xsum", 12, detectors=learners, training={"epochs": 1}
    )
    assert all(0 <= results[f"{name}/auroc,none"] <= 1 for name in learners)
    assert provenance["folds"][0]["stages"][0]["train"]["pairs"]["kept"] == 6
    assert "sampled test rows" in provenance["caveats"]


def test_the_documented_recipe_runs_on_a_table_of_human_texts(tiny_model, tmp_path):
    page = (Path(__file__).parents[2] / "docs/temptest.md").read_text()
    (tmp_path / "essays.yaml").write_text(re.search("```yaml\n(.*?)```", page, re.DOTALL)[1])
    essays = [f"{number}. {PASSAGES[0]} {PASSAGES[1]}" for number in range(3)]
    pd.DataFrame({"text": essays, "label": "human"}).to_csv(
        tmp_path / "long_essays.csv", index=False
    )
    jobs = load_jobs(str(tmp_path / "essays.yaml"), {"detectors": "temptest"})
    outcome = run(jobs, Resources(tiny_model), Library(), World())["essays_whitebox"]
    assert list(outcome.samples[0].labels) == [0, 1] * 3
