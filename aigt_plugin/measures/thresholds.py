"""Thresholds that are fitted on labelled scores."""

import numpy as np
from numpy.typing import ArrayLike

from aigt_plugin.errors import AigtError
from aigt_plugin.measures.columns import labelled
from aigt_plugin.measures.roc import Ranked


def fit_threshold(labels: ArrayLike, scores: ArrayLike) -> float:
    """The midpoint between scores with the best average recall; of equals, the highest.

    Where every midpoint does worse than chance, the threshold lies just above all the scores.
    """
    thresholds, false_alarms, misses = _error_rates(labels, scores)
    return float(thresholds[np.argmin(false_alarms + misses)])


def equal_error_threshold(labels: ArrayLike, scores: ArrayLike) -> float:
    """The midpoint between scores where the two error rates are closest."""
    thresholds, false_alarms, misses = _error_rates(labels, scores)
    return float(thresholds[np.lexsort((false_alarms + misses, abs(false_alarms - misses)))[0]])


def _error_rates(labels: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Candidates in order of preference, and both error rates times humans x machines.

    Integers keep equally good candidates exactly equal.
    """
    is_machine, values = labelled(labels, scores)
    machines, humans = Ranked.of(values, is_machine), Ranked.of(values, ~is_machine)
    if not machines or not humans:
        raise AigtError(
            "fitting a threshold needs scored texts of both classes, "
            f"got {len(humans)} human and {len(machines)} machine"
        )
    levels = np.union1d(machines.scores, humans.scores)[::-1]
    just_above = np.nextafter(levels, np.inf)
    # The midpoint of two neighbouring floats can round down to the lower one.
    midpoints = np.maximum(levels[:-1] / 2 + levels[1:] / 2, just_above[1:])
    thresholds = np.append(midpoints, just_above[0])
    false_alarms = len(humans) - humans.scores.searchsorted(thresholds)
    misses = machines.scores.searchsorted(thresholds)
    return thresholds, false_alarms * len(machines), misses * len(humans)
