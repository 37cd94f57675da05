"""What a user of commit 00c93e8 could do by its docs, in a copy of v1/ as the current folder.

write_files.py records what each call returns at that commit, and the tests repeat the call. So
this file must run on Python 3.11, and a change that needs an edit here breaks a user's program.
"""

import copy
import io
import json
import pickle
import shutil
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import evaluate
import lm_eval
from lm_eval.tasks import TaskManager

from aigt_plugin import Judge, Scorer, calibrate, detect
from aigt_plugin.cli import main

BACKBONE, SECOND_BACKBONE = "backbone", "second-backbone"
# What `auto` picks depends on the CPU.
FLOAT32 = {"device": "cpu", "precision": "float32"}

ENTRY_POINTS = {
    "top1_share": "top1_share",
    "tempered": "tempered",
    "state_change": "state_change",
    "word_odds": "WordOdds",
    "variety": "Variety",
}
HEADS = {
    "pawn": ("pawn", "heads/pawn"),
    "pawn_plus": ("pawn_plus", "heads/plus"),
    "two_stages": ("pawn_plus", "heads/two-stages"),
    "init_head": ("pawn_plus", "heads/tuned"),
    "ensemble": ("pawn_plus", ["heads/plus", "heads/second-plus"]),
}
# A calibration names its models and head by their full paths, so these say where they are now.
CALIBRATIONS = {
    "temptest": {"model": BACKBONE},
    "topk_test": {"model": BACKBONE},
    "binoculars": {"model": BACKBONE, "second_model": SECOND_BACKBONE},
    "pawn_plus": {"model": BACKBONE, "head": "heads/plus"},
    "tempered": {"model": BACKBONE},
    "gpt2": {},
}
STORED = {
    "statistics": {"detectors": ["temptest", "log_rank", "entropy"], "temperature": [0.7, 0.8]},
    "hidden": {"detectors": ["pawn"], "head": "heads/pawn"},
    "middle": {"detectors": ["pawn_plus"], "head": "heads/plus"},
    "two_models": {"detectors": ["binoculars"], "second_model": SECOND_BACKBONE},
}
TASKS = ["sweep", "by_domain", "both_domains"]


def install_entry_points(site):
    """Leave outside_detectors.py in the folder `site` as pip would."""
    info = site / "outside_detectors-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: outside_detectors\nVersion: 1.0\n")
    lines = [f"{name} = outside_detectors:{member}" for name, member in ENTRY_POINTS.items()]
    (info / "entry_points.txt").write_text("\n".join(["[aigt_plugin.detectors]", *lines]))
    shutil.copy(Path(__file__).with_name("outside_detectors.py"), site)


def aigt(command):
    """Run the `aigt` command in this process, and return what it printed."""
    with (
        patch.object(sys, "argv", ["aigt", *command.split()]),
        redirect_stdout(io.StringIO()) as out,
    ):
        try:
            main()
        except SystemExit as stop:
            if stop.code:
                raise
    return out.getvalue()


def column(table, name="text"):
    lines = Path(f"texts/{table}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)[name] for line in lines]


def labelled(table):
    return column(table), [int(label == "machine") for label in column(table, "label")]


def head_scores(name):
    detector, head = HEADS[name]
    scorer = Scorer(BACKBONE, detectors=[detector], head=head, **FLOAT32)
    scores = scorer.score(column("documents"))
    provenance = scorer.provenance["detectors"][detector]
    return {"scores": scores, "heads": provenance["heads"], "fitted_on": provenance["fitted_on"]}


def verdicts(name):
    judge = Judge(f"calibrations/{name}.json", device="cpu", **CALIBRATIONS[name])
    return [_fields(verdict) for verdict in judge.judge(column("documents"))]


def _fields(verdict):
    names = ["verdict", "p_value", "score", "n_tokens", "unjudged_tokens"]
    return {name: getattr(verdict, name) for name in names}


def stored_scores(name, texts):
    return Scorer(BACKBONE, store={"enabled": True}, **STORED[name], **FLOAT32).score(texts)


def run_tasks(tasks, settings=None, **options):
    metadata = {"aigt": {"precision": "float32", **(settings or {})}}
    return lm_eval.simple_evaluate(
        model="hf",
        model_args={"pretrained": BACKBONE},
        device="cpu",
        tasks=tasks,
        task_manager=TaskManager(include_path="tasks", include_defaults=False, metadata=metadata),
        **options,
    )


def metric_values(results):
    """By task or group, each `<detector>/<measure>` and its standard error."""
    return {
        task: {key: value for key, value in row.items() if "/" in key}
        for task, row in results["results"].items()
    }


def _fitted_scores(detector, **settings):
    scorer = Scorer(BACKBONE, detectors=[detector], **settings, **FLOAT32)
    scorer.fit(*labelled("train"))
    return scorer.score(column("documents"))


def _without_provenance(output):
    return {key: value for key, value in output.items() if key != "provenance"}


def _compute(metric, **options):
    texts, labels = labelled("test")
    return _without_provenance(metric.compute(predictions=texts, references=labels, **options))


def every_one_pass_detector():
    scorer = Scorer(BACKBONE, detectors="all", topk={"k": 300, "min_run": 3}, **FLOAT32)
    return scorer.score(column("documents"))


def fit_ngram():
    return _fitted_scores("ngram")


def fit_gltr():
    return _fitted_scores("gltr")


def fit_pawn_plus():
    return _fitted_scores("pawn_plus")


def settings_of_detectors_outside_the_run():
    settings = {"detectors": ["temptest"], "training": {"epochs": 3}}
    scorer = Scorer(BACKBONE, **settings, topk={"k": 7}, **FLOAT32)
    return {
        "scorer": scorer.score(column("documents")),
        "task": metric_values(run_tasks(["harbour"], settings)),
    }


def token_weights():
    scorer = Scorer(BACKBONE, detectors="pawn", head="heads/pawn", **FLOAT32)
    weights = scorer.token_weights(column("documents")[:2])
    return {
        "texts": weights.texts,
        "by_position": list(weights.by_position()),
        "by_token": dict(weights.by_token(min_count=1)),
    }


def pickled_metric():
    metric = evaluate.load("aigt/temptest", model_id=BACKBONE, temperature=[0.6, 0.7], **FLOAT32)
    return [_compute(pickle.loads(pickle.dumps(metric))), _compute(copy.deepcopy(metric))]


def provenance():
    """All of it but the package's version and the settings that were left at their defaults."""
    settings = {"temperature": 0.7, "max_tokens": 48, "topk": {"k": 7, "min_run": 3}}
    metric = evaluate.load("aigt/temptest")
    output = metric.compute(predictions=column("test"), model_id=BACKBONE, **settings, **FLOAT32)
    scorer = Scorer(BACKBONE, detectors=["topk_test"], **settings, **FLOAT32)
    metric_record, scorer_record = dict(output["provenance"]), dict(scorer.provenance)
    for record, names in [(metric_record, ["temperature"]), (scorer_record, ["topk"])]:
        record["settings"] = {name: record["settings"][name] for name in [*names, "max_tokens"]}
        record["aigt_plugin"] = type(record["aigt_plugin"]).__name__
    return {"metric": metric_record, "scorer": scorer_record}


def detect_command():
    options = f"--calibration calibrations/pawn_plus.json --model {BACKBONE} --head heads/plus"
    printed = aigt(f"detect texts/documents.jsonl {options} --device cpu --format jsonl")
    return [json.loads(line) for line in printed.splitlines()]


def function_detectors_in_a_scorer():
    detectors = ["top1_share", "tempered", "state_change", "temptest"]
    scorer = Scorer(BACKBONE, detectors=detectors, temperature=0.6, topk={"k": 20}, **FLOAT32)
    return scorer.score(column("documents"))


def function_detector_in_a_temperature_sweep():
    settings = {"temperature": [0.6, 0.9], "topk": {"k": 100}}
    return {
        "metric": _compute(
            evaluate.load("aigt/tempered"), model_id=BACKBONE, **settings, **FLOAT32
        ),
        "task": metric_values(run_tasks(["harbour"], {"detectors": ["tempered"], **settings})),
    }


def function_detector_in_a_new_calibration():
    options = {"fpr": 0.05, "detector": "tempered", "model": BACKBONE, "temperature": 0.6}
    calibrate(column("references"), **options, **FLOAT32).save("new.json")
    return [_fields(verdict) for verdict in detect(column("documents"), calibration="new.json")]


def token_detector_class_in_python():
    train_texts, train_labels = labelled("train")
    metric = evaluate.load("aigt/word_odds", model_id=BACKBONE, **FLOAT32)
    return {
        "scorer": _fitted_scores("word_odds", temperature=0.5),
        "metric": _compute(metric, train_texts=train_texts, train_labels=train_labels),
    }


def token_detector_class_in_folds():
    loads = import_module("outside_detectors").LOADS
    loads.clear()
    results = run_tasks(["by_domain"], {"detectors": ["word_odds"]})
    return {
        "metrics": metric_values(results),
        "provenance": values_under(
            "word_odds", results["configs"]["by_domain"]["metadata"]["aigt"]
        ),
        "loads": len(loads),
    }


def values_under(key, tree):
    """The values of `key`, at any depth of nested dicts and lists."""
    if isinstance(tree, dict):
        return [tree[key]] if key in tree else values_under(key, list(tree.values()))
    return [v for item in tree for v in values_under(key, item)] if isinstance(tree, list) else []


def text_detector_class():
    scorer = Scorer(BACKBONE, detectors=["variety"], max_tokens=60, **FLOAT32)
    measured = scorer.measure(column("documents"))
    return {
        "scores": scorer.score(column("documents")),
        "n_tokens": measured.n_tokens.tolist(),
        "cut": measured.cut.tolist(),
        "metric": _compute(evaluate.load("aigt/variety"), model_id=BACKBONE, **FLOAT32),
        "task": metric_values(run_tasks(["harbour"], {"detectors": ["variety", "temptest"]})),
    }


PROGRAMS = [
    every_one_pass_detector,
    fit_ngram,
    fit_gltr,
    fit_pawn_plus,
    settings_of_detectors_outside_the_run,
    token_weights,
    pickled_metric,
    provenance,
    detect_command,
    function_detectors_in_a_scorer,
    function_detector_in_a_temperature_sweep,
    function_detector_in_a_new_calibration,
    token_detector_class_in_python,
    token_detector_class_in_folds,
    text_detector_class,
]
