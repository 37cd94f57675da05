"""RAID's rule for thresholds, and the map that puts any detector on the scale that it presumes."""

import math

import numpy as np
from numpy.typing import ArrayLike

from aigt_plugin.measures.columns import as_scores
from aigt_plugin.measures.estimate import NoFigure
from aigt_plugin.measures.roc import OperatingPoint, Ranked, allowed_flags, too_few_humans

TOLERANCE = 0.0005
_ROUNDS = 50


def unit_interval(scores: ArrayLike) -> np.ndarray:
    """Map scores into (0, 1), keeping their order. NaN stays NaN.

    A sigmoid gives every score above 37 the same float. This map is linear near zero and
    flattens only with the logarithm of the score, so that scores in the millions stay far enough
    apart for RAID's search.
    """
    return 0.5 + np.arctan(np.arcsinh(as_scores(scores))) / np.pi


def search(humans: Ranked, target: float) -> OperatingPoint:
    """RAID's walk to a threshold, which need not end near the target."""
    # The leaderboard's figures depend on its rounding. It adds the scores one by one in the order
    # of the file, on Python 3.10; from 3.12, `sum` rounds otherwise.
    threshold = float(humans.scores[np.argsort(humans.rows)].cumsum()[-1]) / len(humans)
    step = 0.5
    visited: list[tuple[float, float]] = []
    for _ in range(_ROUNDS):
        gap = target - _rounded_fpr(humans, threshold)
        if abs(gap) <= TOLERANCE:
            return OperatingPoint(humans, target, threshold)
        if visited:
            last_gap = visited[-1][0]
            if (gap < 0) != (last_gap < 0):
                step /= -2
            elif abs(gap) - abs(last_gap) > 0.01:
                step = -step
        visited.append((gap, threshold))
        threshold += step
    under = [visit for visit in visited if 0 <= visit[0] < target]
    over = [visit for visit in visited if visit[0] < 0]
    # RAID fails when no visit flagged a human. Equal scores do that if their mean rounds up.
    _, threshold = min(under) if under else max(over, default=(math.nan, humans.scores[-1]))
    return OperatingPoint(humans, target, float(threshold))


def accepted(point: OperatingPoint | None, domain: str) -> OperatingPoint:
    """The domain's operating point, if RAID reports recall at it."""
    if point is None:
        raise NoFigure(
            f"domain {domain!r} has no unattacked human text with a score to set its threshold on"
        )
    if _rounded_fpr(point.humans, point.threshold) - point.target <= TOLERANCE:
        return point
    if not allowed_flags(len(point.humans), point.target):
        raise NoFigure(f"domain {domain!r}: {too_few_humans(len(point.humans), point.target)}")
    raise NoFigure(
        f"domain {domain!r}: RAID's search ended at {point.fpr:.2%} FPR, "
        f"above the target of {point.target:.0%}"
    )


def _rounded_fpr(humans: Ranked, threshold: float) -> float:
    # One minus accuracy, as RAID has it: the last bit decides a rate at the tolerance's edge.
    return 1 - (len(humans) - humans.count_flagged(threshold)) / len(humans)
