import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lm_eval.utils import make_table
from running import documents, evaluate, provenance
from sklearn.metrics import recall_score, roc_auc_score

from aigt_plugin import AigtError, Scorer
from aigt_plugin.detectors.trained.pawn.training import Trainer
from aigt_plugin.engine import Engine

pytestmark = pytest.mark.usefixtures("generated_data")

QUICK = {"training": {"epochs": 1, "batch_size": 64}, "precision": "float32"}
ZERO_SHOT = {"detectors": ["temptest", "fast_detectgpt"], "precision": "float32"}


def mage(folder, name):
    rows = pd.read_csv(folder / "mage" / name, encoding="utf-8-sig")
    return rows.text.tolist(), 1 - rows.label.to_numpy()


def test_the_figures_are_scikit_learns_on_the_files_own_rows(tiny_model, generated_data):
    results = evaluate(tiny_model, ["mage_tb7"], ZERO_SHOT)
    row, scorer = results["results"]["mage_tb7"], Scorer(tiny_model, **ZERO_SHOT)
    texts, labels = mage(generated_data, "test_ood_set_gpt.csv")
    scores = {name: np.array(values) for name, values in scorer.score(texts).items()}
    logged = [each["machine_scores"]["temptest"] for each in documents(results, "mage_tb7")]
    np.testing.assert_allclose(logged, scores["temptest"], atol=1e-5)
    assert row["temptest/auroc,none"] == pytest.approx(roc_auc_score(labels, scores["temptest"]))
    assert row["temptest/human_recall,none"] == recall_score(
        labels, scores["temptest"] >= 0, pos_label=0
    )
    assert row["temptest/auroc_stderr,none"] > 0 and row["sample_len"] == len(labels)

    # The fitted threshold is the best on the validation rows.
    fitted = provenance(results, "mage_tb7")["folds"][0]["detectors"]["fast_detectgpt"]
    texts, known = mage(generated_data, "valid.csv")
    valid = np.array(scorer.score(texts)["fast_detectgpt"])
    recalls = [
        recall_score(known, valid >= t, average="macro") for t in [fitted["threshold"], *valid]
    ]
    assert fitted["threshold_rule"] == "fitted" and recalls[0] == max(recalls)
    flagged = scores["fast_detectgpt"] >= fitted["threshold"]
    assert row["fast_detectgpt/avg_recall,none"] == pytest.approx(
        recall_score(labels, flagged, average="macro")
    )


def test_a_repeated_run_does_no_pass_and_no_training(tiny_model, monkeypatch, capsys):
    first = evaluate(tiny_model, ["mage_tb7"], QUICK)
    assert re.search(
        r"texts .*tokens .*disk .*time .*tokens a second.*train_limit",
        capsys.readouterr().err,
        re.S,
    )
    monkeypatch.delattr(Engine, "run_encoded")
    monkeypatch.delattr(Trainer, "train")
    assert evaluate(tiny_model, ["mage_tb7"], QUICK)["results"] == first["results"]


def test_a_run_past_the_disk_budget_gives_the_same_figures(tiny_model):
    tight = evaluate(tiny_model, ["mage_tb7"], QUICK | {"store": {"budget_gb": 2e-5}}, limit=40)
    roomy = evaluate(tiny_model, ["mage_tb7"], QUICK | {"seed": 0}, limit=40)
    assert tight["results"]["mage_tb7"] == pytest.approx(roomy["results"]["mage_tb7"])


def test_every_benchmark_runs_in_one_command_from_one_pass(tiny_model, monkeypatch):
    run, seen = Engine.run, []

    def counting(engine, texts, *args):
        seen.extend(texts)
        return run(engine, texts, *args)

    monkeypatch.setattr(Engine, "run", counting)
    tasks = ["mage", "m4", "raid", "raid_finetune", "raid_attacks", "raid_extra"]
    results = evaluate(tiny_model, tasks, QUICK | {"train_limit": 24})
    assert len(seen) == len(set(seen))
    rows = results["results"]
    assert len(results["configs"]) >= 47 + 21 + 4
    assert all(0 <= rows[task]["pawn/auroc,none"] <= 1 for task in results["configs"])
    for group, weighted in (("mage_tb6", True), ("m4_language", False)):
        folds = [rows[fold] for fold in results["group_subtasks"][group]]
        weights = [fold["sample_len"] for fold in folds] if weighted else None
        expected = np.average([fold["temptest/auroc,none"] for fold in folds], weights=weights)
        assert rows[group]["temptest/auroc,none"] == pytest.approx(expected)
    assert "pawn/auroc,none" not in rows["mage"]
    assert (
        len(provenance(results, "raid_finetune")["folds"][0]["detectors"]["pawn"]["fitted_on"]) == 2
    )
    assert "mage_tb6_xsum (" in make_table(results)
    json.dumps(results["configs"], allow_nan=False)


def test_a_fold_without_rows_is_named_and_left_out_of_the_average(
    tiny_model, generated_data, tmp_path, monkeypatch
):
    shutil.copytree(generated_data / "mage", tmp_path / "mage")
    rows = pd.read_csv(tmp_path / "mage/test.csv", encoding="utf-8-sig")
    rows[~rows.src.str.startswith("yelp")].to_csv(tmp_path / "mage/test.csv", index=False)
    monkeypatch.setenv("AIGT_DATA_DIR", str(tmp_path))
    table = make_table(evaluate(tiny_model, ["mage_tb6"], {"detectors": "temptest"}))
    assert "mage_tb6 (only 9 of 10 folds averaged" in table and "mage_tb6_yelp (no rows)" in table


@pytest.mark.parametrize("limit", [8, 0.3])
def test_a_limit_is_a_seeded_stratified_sample_and_says_so(tiny_model, generated_data, limit):
    runs = [
        evaluate(tiny_model, ["mage_tb4"], ZERO_SHOT | {"seed": s}, limit=limit) for s in (0, 0, 1)
    ]
    first, again, other = ([each["id"] for each in documents(run, "mage_tb4")] for run in runs)
    total = len(mage(generated_data, "test.csv")[0])
    assert first == again != other and len(first) == np.ceil(0.3 * total) == 8
    assert {each["label"] for each in documents(runs[0], "mage_tb4")} == {0, 1}
    assert runs[0]["n-samples"]["mage_tb4"] == {"original": total, "effective": len(first)}
    assert (
        "sampled test rows" in make_table(runs[0])
        and not provenance(runs[0], "mage_tb4")["official"]
    )


def test_with_nothing_to_fit_no_training_file_is_needed(
    tiny_model, generated_data, tmp_path, monkeypatch
):
    (tmp_path / "mage").mkdir()
    shutil.copy(generated_data / "mage/test_ood_set_gpt.csv", tmp_path / "mage")
    monkeypatch.setenv("AIGT_DATA_DIR", str(tmp_path))
    results = evaluate(tiny_model, ["mage_tb7"], {"train_limit": 0, "measures": ["f1"]})
    keys = {
        key.split(",")[0]
        for key in results["results"]["mage_tb7"]
        if "/" in key and "stderr" not in key
    }
    assert {key for key in keys if not key.startswith("temptest")} == {"fast_detectgpt/auroc"}
    assert (
        "temptest/f1" in keys and "pawn is left out" in provenance(results, "mage_tb7")["notes"][0]
    )
    with pytest.raises(AigtError, match=r"mage/(train|valid)\.csv"):
        evaluate(tiny_model, ["mage_tb7"])


def test_a_head_that_has_seen_what_the_fold_holds_out_is_flagged(tiny_model, tmp_path):
    evaluate(tiny_model, ["mage_tb4"], QUICK | {"detectors": "pawn"})
    (head,) = (tmp_path / "aigt-cache" / "heads").glob("pawn-*")
    settings = {"detectors": "pawn", "head": str(head)}
    table = make_table(evaluate(tiny_model, ["mage_tb6_xsum", "mage_tb7"], settings))
    assert table.count("has seen") == 1 and "pawn has seen held-out xsum" in table


OTHER_TASK = """
task: theirs
dataset_path: json
dataset_kwargs: {data_files: {test: FILE}}
test_split: test
output_type: multiple_choice
doc_to_text: question
doc_to_choice: [" yes", " no"]
doc_to_target: answer
metric_list: [{metric: acc}]
"""


def test_other_tasks_run_beside_ours_unchanged(tiny_model, tmp_path):
    rows = [json.dumps({"question": f"Is {n} odd?", "answer": 1 - n % 2}) for n in range(6)]
    (tmp_path / "rows.jsonl").write_text("\n".join(rows))
    (tmp_path / "theirs.yaml").write_text(OTHER_TASK.replace("FILE", str(tmp_path / "rows.jsonl")))
    options = {"include": tmp_path, "model_args": {"pretrained": tiny_model, "dtype": "bfloat16"}}
    alone = evaluate(tiny_model, ["theirs"], **options)
    beside = evaluate(tiny_model, ["mage_tb7", "theirs"], ZERO_SHOT, **options)
    assert beside["results"]["theirs"] == alone["results"]["theirs"]
    responses = [[each["resps"] for each in run["samples"]["theirs"]] for run in (alone, beside)]
    assert responses[0] == responses[1]


def test_lm_evals_caches_never_replay_other_settings(tiny_model, tmp_path):
    options = {"cache_requests": True, "use_cache": str(tmp_path / "responses"), "write_out": True}
    for name in ("temptest", "entropy"):
        results = evaluate(tiny_model, ["mage_tb7"], {"detectors": name}, **options)
        assert f"{name}/auroc,none" in results["results"]["mage_tb7"]


def test_a_back_end_without_logits_is_refused():
    from lm_eval.models.dummy import DummyLM

    with pytest.raises(AigtError, match=r"DummyLM does not expose next-token logits.*--model hf"):
        evaluate(DummyLM(), ["mage_tb7"])


def test_a_setting_outside_its_key_is_not_ignored():
    from lm_eval.tasks import TaskManager

    from aigt_plugin.locations import bundled

    metadata = {"detectors": ["entropy"]}
    manager = TaskManager(include_path=bundled("tasks"), include_defaults=False, metadata=metadata)
    with pytest.raises(AigtError, match='Settings go under "aigt"'):
        manager.load("mage_tb7")


def test_the_documented_benchmark_of_ones_own_runs(tiny_model, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "own-benchmark.md").read_text()
    for kind, name in (("csv", "essays.csv"), ("yaml", "essays.yaml")):
        (tmp_path / name).write_text(re.search(f"```{kind}\n(.*?)```", page, re.S)[1])
    results = evaluate(tiny_model, ["essays"], QUICK, include=tmp_path)
    rows = pd.DataFrame(documents(results, "essays"))
    rows["score"] = [each["temptest"] for each in rows.machine_scores]
    folds = {name: roc_auc_score(fold.label, fold.score) for name, fold in rows.groupby("fold")}
    found = results["results"]["essays"]
    assert list(folds) == ["biology", "history", "law"]
    assert found["temptest/auroc,none"] == pytest.approx(np.mean(list(folds.values())))
    assert found["temptest/auroc/subject=law,none"] == pytest.approx(folds["law"])
