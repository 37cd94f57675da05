"""A user's detector, however it is named, in every interface."""

import json
import multiprocessing
import runpy
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import evaluate
import numpy as np
import pandas as pd
import pytest
import running
import tiny
import tiny_baselines
import torch
import writers
from documented import FILES
from sklearn.metrics import roc_auc_score

from aigt_plugin import AigtError, Judge, Scorer, calibrate, detector, statistic
from aigt_plugin.engine import Engine

TASK = """
task: own
class: !function aigt_plugin.harness.task.DetectionTask
files: {test: test.csv}
settings: {detectors: [%s], confident: {q: 0.25}}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The working folder, with the documented files in it."""
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    yield tmp_path
    sys.modules.pop("mine", None)


@torch.no_grad()
def confident(texts, q):
    model, tokenizer = tiny.model().double(), tiny.tokenizer()
    scores = []
    for text in texts:
        logits = model(tokenizer(text, return_tensors="pt").input_ids[:, :512]).logits[0, :-1]
        ordered = np.sort(logits.numpy())
        scores.append(np.quantile(ordered[:, -1] - ordered[:, -2], q))
    return scores


def test_fifteen_lines_run_swept_beside_temptest_in_one_pass(
    tiny_model, generated_data, monkeypatch
):
    assert len(FILES["mine.py"].splitlines()) <= 15
    passes = tiny_baselines.counting(monkeypatch, Engine, "run_encoded")
    settings = {"detectors": ["mine.py:confident", "temptest"], "confident": {"q": [0.25, 0.5]}}
    results = running.evaluate(tiny_model, ["mage_tb7"], settings | {"train_limit": 0})
    rows = pd.read_csv(generated_data / "mage" / "test_ood_set_gpt.csv", encoding="utf-8-sig")
    logged = pd.DataFrame(row["machine_scores"] for row in running.documents(results, "mage_tb7"))
    assert list(logged) == ["confident@0.25", "confident@0.5", "temptest"]
    for q in (0.25, 0.5):
        expected = confident(rows.text, q)
        np.testing.assert_allclose(logged[f"confident@{q}"], expected, atol=1e-4)
        auroc = results["results"]["mage_tb7"][f"confident@{q}/auroc,none"]
        assert auroc == pytest.approx(roc_auc_score(1 - rows.label, expected))
    needs = [{column.partition("#")[0] for column in columns} for _, columns, *_ in passes]
    assert all(("margin" in names) == ("log_temp_norm@0.8" in names) for names in needs)
    assert any("margin" in names for names in needs)


def test_the_documented_calls_give_the_formulas_value(tiny_model):
    names = {}
    exec(FILES["use.py"].replace("openai-community/gpt2", tiny_model), names)
    expected = pytest.approx(confident(names["texts"], 0.25), abs=1e-4)
    assert names["scores"]["confident"] == expected and names["out"]["scores"] == expected


def test_a_module_or_the_object_names_it_too(tiny_model, project):
    sys.path.insert(0, str(project))
    expected = pytest.approx(confident(tiny.TEXTS, 0.5), abs=1e-4)
    unregistered = runpy.run_path("mine.py")["confident"]
    for name in ("mine:confident", unregistered):
        assert Scorer(tiny_model, detectors=[name]).score(tiny.TEXTS)["confident"] == expected
    metric = evaluate.load("aigt/detector", detector=unregistered)
    assert metric.compute(predictions=tiny.TEXTS, model_id=tiny_model)["scores"] == expected


@pytest.mark.parametrize("name", ["!function mine.confident", '"mine.py:confident"'])
def test_a_task_finds_it_beside_its_yaml(tiny_model, project, monkeypatch, name):
    pd.DataFrame({"text": tiny.TEXTS, "label": ["human", "ai"] * 2}).to_csv("test.csv")
    Path("own.yaml").write_text(TASK % name)
    monkeypatch.chdir(project.parent)
    results = running.evaluate(tiny_model, ["own"], include=project, log_samples=True)
    scores = [row["machine_scores"]["confident"] for row in running.documents(results, "own")]
    assert scores == pytest.approx(confident(tiny.TEXTS, 0.25), abs=1e-4)
    json.dumps(running.provenance(results, "own"))


def test_an_edited_statistic_is_computed_again(tiny_model):
    options = {"detectors": "mine.py:confident", "store": {"enabled": True}}
    before = Scorer(tiny_model, **options).score(tiny.TEXTS)["confident"]
    Path("mine.py").write_text(
        FILES["mine.py"].replace(
            "return top[:, 0] - top[:, 1]", "return 2 * (top[:, 0] - top[:, 1])"
        )
    )
    after = Scorer(tiny_model, **options).score(tiny.TEXTS)["confident"]
    assert after == pytest.approx([2 * score for score in before])


def test_a_statistic_cannot_replace_a_built_in_one():
    with pytest.raises(AigtError, match="entropy"):

        @statistic()
        def entropy(p):
            return p.logits[:, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"detectors": "mine.py:confidant"}, "no 'confidant'. Its detectors: confident"),
        ({"detectors": "mine.py:margin"}, "is not a detector"),
        ({"detectors": "yours.py:confident"}, "no Python file"),
        ({"detectors": "mine.py:confident", "confident": {"p": 1}}, "'p'.*q"),
        ({"detectors": "mine.py:confident", "confident": {"q": "high"}}, "confident.q"),
        ({"detectors": "vendor.csv"}, "serves only a task's rows"),
    ],
)
def test_a_mistake_is_named(tiny_model, settings, message):
    with pytest.raises(AigtError, match=message):
        Scorer(tiny_model, **settings)


def test_two_lists_give_every_pair_and_token_scores_have_offsets(tiny_model):
    def scaled(tokens, slope: float = 1, shift: int = 0):
        return slope * tokens.log_prob + shift

    @detector(machine_is="low", needs=["log_prob"], by_token=scaled)
    def line(tokens, slope: float = 1, shift: int = 0):
        return scaled(tokens, slope, shift).mean()

    sweep = {"slope": [0.5, 2.5], "shift": [0, 3]}
    scorer = Scorer(tiny_model, detectors=[line, "log_likelihood"], line=sweep)
    text = tiny.TEXTS[1]
    scores = {label: score for label, (score,) in scorer.score([text]).items()}
    mean = scores.pop("log_likelihood")
    assert scores == pytest.approx(
        {f"line@{a}@{b}": -(a * mean + b) for a in sweep["slope"] for b in sweep["shift"]}
    )
    (tokens,) = scorer.token_scores([text])["line@2.5@3"]
    assert np.mean(tokens.values) == pytest.approx(2.5 * mean + 3)
    assert [text[a:b] for a, b in tokens.offsets] == [
        tiny.tokenizer().decode(i) for i in tokens.ids
    ]


@pytest.mark.parametrize("name", ["mine.py:confident", "vendor.py:vendor"])
def test_the_commands_calibrate_and_judge_with_it(aigt, tiny_model, name):
    texts = writers.humans(40, 0)
    pd.DataFrame({"text": texts}).to_csv("humans.csv")
    words = ["--detector", name, "--model", tiny_model]
    assert "Wrote" in aigt("calibrate", "humans.csv", "-o", "made.json", "--fpr", 0.2, *words)
    judging = ["detect", "humans.csv", "--calibration", "made.json", "--format", "jsonl"]
    assert "Say where it is" in aigt(*judging)
    verdicts = [json.loads(line) for line in aigt(*judging, *words).splitlines()]
    assert len(verdicts) == 40 and 0 < sum(v["verdict"] == "machine" for v in verdicts) <= 16


def test_a_calibration_imports_no_code_and_refuses_an_edited_detector(tiny_model):
    made = calibrate(writers.humans(40, 0), fpr=0.2, detector="mine.py:confident", model=tiny_model)
    Path("trap.py").write_text("open('imported', 'w').close()")
    for change in ({"detector": "trap.py:x"}, {"settings": {"detectors": ["trap.py:x"]}}):
        with pytest.raises(AigtError):
            Judge(made.model_copy(update=change), detector=change.get("settings") and "rank")
    assert not Path("imported").exists()
    Path("mine.py").write_text(FILES["mine.py"].replace("quantile(q)", "quantile(q) + 1"))
    with pytest.raises(AigtError, match="calibration was made for"):
        Judge(made, detector="mine.py:confident")


@pytest.mark.parametrize(
    "names", [["lengths.py:Length"], ["gltr"], ["ngram"], ["pawn_mpn", "gltr", "lengths.py:Length"]]
)
def test_whatever_was_fitted_is_saved_and_loaded(tiny_model, names):
    texts, labels = tiny_baselines.labelled(40)
    fitted = Scorer(tiny_model, detectors=names, training={"epochs": 1}).fit(texts, labels)
    fitted.save("head")
    loaded = Scorer(tiny_model, detectors=names, head="head")
    assert loaded.score(texts) == fitted.score(texts)
    assert all(len(set(scores)) > 1 for scores in loaded.score(texts).values())
    with pytest.raises(AigtError, match="not empty"):
        fitted.save("head")
    with pytest.raises(AigtError, match="Name its detector"):
        Scorer(tiny_model, detectors="temptest", head="head")


def test_a_damaged_head_is_refused(tiny_model):
    Scorer(detectors="lengths.py:Length").fit(*tiny_baselines.labelled(40)).save("head")
    Path("head/state/mean.json").write_text("3")
    with pytest.raises(AigtError, match="damaged"):
        Scorer(detectors="lengths.py:Length", head="head").score(["A text."])


def test_a_fitted_scorer_goes_to_a_worker_process(tiny_model):
    @statistic()
    def first(p):
        return p.log_probs[:, 0]

    @detector(machine_is="high", needs=["first"])
    def local(tokens, power: int = 1):
        return tokens.first.mean() ** power

    texts, labels = tiny_baselines.labelled(40)
    names = ["mine.py:confident", "lengths.py:Length", local, "pawn_mpn", "ngram", "temptest"]
    scorer = Scorer(tiny_model, detectors=names, local={"power": [1, 2]}, training={"epochs": 1})
    expected = scorer.fit(texts, labels).score(texts)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(scorer.score, texts).result() == expected
