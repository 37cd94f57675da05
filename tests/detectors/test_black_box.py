"""Detectors that run elsewhere: a function of texts, or a file of scores."""

import json
from collections import Counter
from pathlib import Path

import evaluate
import numpy as np
import pandas as pd
import pytest
import running
from sklearn.metrics import roc_auc_score

from aigt_plugin import AigtError, Scorer, text_detector

STORE = {"store": {"enabled": True}}
TEXTS = [f"Text number {'1' * n}" for n in range(10)]
VENDOR = """
import json, os
from aigt_plugin import text_detector

SCALE = 1

@text_detector(machine_is="high", batch_size=4)
def vendor(texts, shift: int = 0):
    if os.path.exists("outage") and os.path.exists("asked.jsonl"):
        raise ConnectionError("outage")
    with open("asked.jsonl", "a") as file:
        file.writelines(json.dumps(text) + "\\n" for text in texts)
    return [SCALE * len(text) + shift for text in texts]
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("vendor.py").write_text(VENDOR)


def asked():
    return Counter(map(json.loads, Path("asked.jsonl").read_text().splitlines()))


def vendor_scores(texts, **settings):
    return Scorer("no/backbone", detectors="vendor.py:vendor", **settings).score(texts)["vendor"]


def test_each_text_is_asked_for_once_across_tasks_and_runs(tiny_model, generated_data):
    for tasks in (["mage_tb7", "mage_tb8"], ["mage_tb7"]):
        results = running.evaluate(tiny_model, tasks, {"detectors": ["vendor.py:vendor"]})
    rows = pd.read_csv(generated_data / "mage" / "test_ood_set_gpt.csv", encoding="utf-8-sig")
    assert set(asked().values()) == {1} and set(rows.text) < asked().keys()
    assert results["results"]["mage_tb7"]["vendor/auroc,none"] == pytest.approx(
        roc_auc_score(1 - rows.label, rows.text.str.len())
    )


def test_an_interrupted_run_keeps_what_it_paid_for():
    Path("outage").touch()
    with pytest.raises(ConnectionError):
        vendor_scores(TEXTS, **STORE)
    assert len(asked()) == 4
    Path("outage").unlink()
    assert vendor_scores(TEXTS, **STORE) == [len(text) for text in TEXTS]
    assert asked() == Counter(TEXTS)


def test_other_code_or_parameters_are_asked_again_but_not_another_comment():
    vendor_scores(TEXTS, **STORE)
    Path("vendor.py").write_text(f"# A remark.\n{VENDOR}\ndef unrelated(): pass\n")
    vendor_scores(TEXTS, **STORE)
    assert asked() == Counter(TEXTS)
    assert vendor_scores(["abc"], vendor={"shift": 0}, **STORE) == [3]
    assert vendor_scores(["abc"], vendor={"shift": 1}, **STORE) == [4]
    Path("vendor.py").write_text(VENDOR.replace("SCALE = 1", "SCALE = 2"))
    assert vendor_scores(["abc"], **STORE) == [6]


def test_it_gets_whole_texts_and_no_blank_ones_and_python_stores_nothing(tmp_path):
    long = "word " * 20_000
    out = evaluate.load("aigt/vendor.py:vendor").compute(predictions=[long, " ", long])
    assert out["scores"] == [len(long), None, len(long)] and asked() == {long: 1}
    assert not (tmp_path / "aigt-cache").exists()


@pytest.mark.parametrize("answer", [[1.0], 1.0, "12", ["a", "b"], [1.0, np.inf], {0: 1, 1: 1}])
def test_an_answer_that_is_not_a_score_for_each_text_is_refused(answer):
    @text_detector(machine_is="high")
    def faulty(texts):
        return answer

    with pytest.raises(AigtError, match="faulty"):
        Scorer(detectors=[faulty]).score(["one", "two"])


@pytest.fixture
def exported(aigt, generated_data):
    aigt("export", "mage_tb4", "--limit", 20, "--seed", 3, "-o", "texts.jsonl")
    table = pd.read_json("texts.jsonl", lines=True)
    assert list(table) == ["id", "text"]
    return table.assign(score=table.text.str.count("e") / table.text.str.len()).sample(
        frac=1, random_state=0
    )


def run_with_file(model, **options):
    settings = {"detectors": ["vendor.csv"], "seed": 3}
    return running.evaluate(model, ["mage_tb4"], settings, **{"limit": 20} | options)


def test_exported_scores_come_back_shuffled_as_scikit_learns_auroc(
    exported, tiny_model, generated_data
):
    exported[["score", "id"]].to_csv("vendor.csv", index=False)
    row = run_with_file(tiny_model)["results"]["mage_tb4"]
    rows = pd.read_csv(generated_data / "mage" / "test.csv", encoding="utf-8-sig")
    tested = rows.merge(exported[exported.id.str.startswith("mage/test")], on="text")
    assert len(tested) == 20 and 0 <= row["vendor/avg_recall,none"] <= 1
    assert row["vendor/auroc,none"] == pytest.approx(roc_auc_score(1 - tested.label, tested.score))


def test_a_missing_row_is_refused_and_an_empty_score_lowers_coverage(exported, tiny_model):
    tested = exported[exported.id.str.startswith("mage/test")].copy()
    tested[1:].to_csv("vendor.csv")
    with pytest.raises(AigtError, match=f"1 of the 20 ids.*{tested.id.iloc[0]}"):
        run_with_file(tiny_model)
    tested.loc[tested.index[:3], "score"] = None
    tested.to_csv("vendor.csv")
    row = run_with_file(tiny_model)["results"]["mage_tb4"]
    assert row["vendor/coverage,none"] == 0.85 and "vendor/avg_recall,none" not in row


def test_an_export_replaces_no_file(aigt, exported):
    assert "exists" in aigt("export", "mage_tb4", "-o", "texts.jsonl")
