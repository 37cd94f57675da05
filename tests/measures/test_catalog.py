import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from aigt_plugin.errors import AigtError
from aigt_plugin.measures import MEASURES, ReportSpec, figures

EVERYTHING = ReportSpec(measures=tuple(MEASURES))


def measure(labels, scores, threshold=0.5):
    return figures(labels, scores, pd.DataFrame(), threshold, EVERYTHING)


def best_recall(labels, scores, target):
    fpr, tpr, _ = metrics.roc_curve(labels, scores, drop_intermediate=False)
    return tpr[fpr <= target].max()


@given(st.integers(0, 999), st.integers(100, 400), st.integers(1, 400), st.sampled_from([0, 1, 9]))
def test_every_measure_equals_scikit_learns(seed, humans, machines, digits):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat([0, 1], [humans, machines]))
    scores = random.normal(labels).round(digits)
    flags = scores >= 1
    expected = {
        "auroc": metrics.roc_auc_score(labels, scores),
        "avg_recall": metrics.balanced_accuracy_score(labels, flags),
        "human_recall": metrics.recall_score(labels, flags, pos_label=0),
        "machine_recall": metrics.recall_score(labels, flags),
        "accuracy": metrics.accuracy_score(labels, flags),
        "f1": metrics.f1_score(labels, flags),
        "macro_f1": metrics.f1_score(labels, flags, average="macro"),
        "false_positive_rate": flags[labels == 0].mean(),
        "recall_at_5fpr": best_recall(labels, scores, 0.05),
        "recall_at_1fpr": best_recall(labels, scores, 0.01),
        "coverage": len(labels) / (len(labels) + 2),
    }
    found = measure([*labels, 0, 1], [*scores, np.nan, None], threshold=1)
    assert {name: e.value for name, e in found.estimates.items()} == pytest.approx(expected)
    counts = [found.details["counts"][name] for name in ("tn", "fp", "fn", "tp")]
    assert counts == metrics.confusion_matrix(labels, flags).ravel().tolist()


@pytest.mark.parametrize("machines", [30, 70])
def test_the_error_of_auroc_is_delongs(machines):
    labels = np.arange(100) < machines
    scores = np.random.default_rng(0).normal(labels).round(1)
    wins = (np.sign(scores[labels, None] - scores[~labels]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    assert measure(labels, scores).estimates["auroc"].stderr == pytest.approx(variance**0.5)


def test_standard_errors_match_the_spread_over_repeated_samples():
    random, labels = np.random.default_rng(0), np.repeat([0, 1], [600, 1500])
    samples = random.normal(1.5 * labels, size=(600, len(labels)))
    samples[random.random(samples.shape) < 0.02] = np.nan
    runs = [measure(labels, scores).estimates for scores in samples]
    for name in MEASURES:
        values, errors = np.array([(run[name].value, run[name].stderr) for run in runs]).T
        assert errors.mean() == pytest.approx(values.std(), rel=0.12), name


def test_one_class_gives_notes_for_the_measures_that_need_both():
    estimates = measure([0, 0, 0, 0], [0.1, 0.2, 0.3, 0.9]).estimates
    values = {name: e.value for name, e in estimates.items() if e.note is None}
    assert values == {
        "human_recall": 0.75,
        "accuracy": 0.75,
        "false_positive_rate": 0.25,
        "coverage": 1,
    }
    assert estimates["auroc"].value is None
    assert estimates["auroc"].note == "no machine text with a score"


def test_equal_scores_recall_nothing_at_a_fixed_rate():
    found = measure([0, 1] * 100, [0.3] * 200)
    assert found.estimates["recall_at_1fpr"].value == 0
    assert found.details["operating_points"]["recall_at_1fpr"]["fpr"] == 0


@pytest.mark.parametrize(("name", "needed"), [("recall_at_5fpr", 20), ("recall_at_1fpr", 100)])
def test_recall_at_a_rate_needs_enough_humans_for_one_false_alarm(name, needed):
    labels, scores = [0] * needed + [1], range(needed + 1)
    assert measure(labels, scores).estimates[name].value == 1
    assert f"needs {needed} human texts" in measure(labels[1:], scores[1:]).estimates[name].note


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([np.nan, 0.0, 1.0])), max_size=4))
def test_the_smallest_inputs_give_a_value_or_a_note_and_never_nan(rows):
    found = measure([row[0] for row in rows], [row[1] for row in rows])
    assert all((e.value is None) == (e.note is not None) for e in found.estimates.values())
    json.dumps([found.details, *map(vars, found.estimates.values())], allow_nan=False)


def test_measures_that_need_a_threshold_are_left_out_without_one():
    estimates = measure([0, 1], [0, 1], threshold=None).estimates
    assert set(estimates) == {"auroc", "recall_at_5fpr", "recall_at_1fpr", "coverage"}


@pytest.mark.parametrize(
    ("labels", "scores", "threshold", "message"),
    [
        ([0, 0.7], [0, 1], 0, r"row 1 has 0\.7"),
        (["0", "1"], [0, 1], 0, "row 0 has '0'"),
        ([0, None], [0, 1], 0, "row 1 has None"),
        ([0, 1], [0], 0, "one label and one score a text"),
        ([0, 1], [0, -np.inf], 0, "row 1 has -inf"),
        ([0, 1], [0, "high"], 0, "scores to be numbers"),
        ([0, 1], [0, 1], np.nan, "finite threshold"),
    ],
)
def test_faulty_input_is_refused_with_its_cause(labels, scores, threshold, message):
    with pytest.raises(AigtError, match=message):
        measure(labels, scores, threshold)


def test_importing_the_measures_loads_no_heavy_library():
    code = "import sys, aigt_plugin.measures; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "sklearn", "scipy", "pandas", "lm_eval"} & set(loaded)
