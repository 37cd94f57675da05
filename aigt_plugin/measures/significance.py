"""Whether two detectors differ on the same texts, and how sure a rate is."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from aigt_plugin.errors import AigtError
from aigt_plugin.measures.columns import labelled, refuse
from aigt_plugin.measures.estimate import NoFigure, influence_on_mean, with_variance
from aigt_plugin.measures.roc import Ranked, auroc


@dataclass(frozen=True)
class Comparison:
    """A's figure minus B's on the `rows` texts that both scored, with a two-sided p-value."""

    difference: float | None
    stderr: float | None
    p_value: float | None
    rows: int
    note: str | None = None


def mcnemar(labels: ArrayLike, flagged_a: ArrayLike, flagged_b: ArrayLike) -> Comparison:
    """McNemar's exact test of accuracy. A flag of NaN or None is a text with no score."""
    from scipy.special import bdtr

    for flags in (labelled(labels, flagged)[1] for flagged in (flagged_a, flagged_b)):
        refuse((flags != 0) & (flags != 1) & ~np.isnan(flags), flags, "flags of 0 or 1")
    is_machine, a, b = _shared(labels, flagged_a, flagged_b)
    if not len(a):
        return Comparison(None, None, None, 0, "no text that both detectors scored")
    gain = (a == is_machine).astype(int) - (b == is_machine)
    wins, losses = np.count_nonzero(gain > 0), np.count_nonzero(gain < 0)
    p_value = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    estimate = with_variance(gain.mean(), np.square(influence_on_mean(gain)).sum())
    return Comparison(estimate.value, estimate.stderr, p_value, len(a))


def paired_auroc(labels: ArrayLike, scores_a: ArrayLike, scores_b: ArrayLike) -> Comparison:
    """DeLong's test for two correlated AUROCs."""
    is_machine, a, b = _shared(labels, scores_a, scores_b)
    difference, influence = 0.0, np.zeros(len(a))
    for sign, scores in ((1, a), (-1, b)):
        try:
            area = auroc(Ranked.of(scores, is_machine), Ranked.of(scores, ~is_machine))
        except NoFigure as cause:
            return Comparison(None, None, None, len(a), str(cause))
        difference += sign * area.value
        for rows, share in area.influences:
            influence[rows] += sign * share
    stderr = float(np.linalg.norm(influence))
    if math.isnan(stderr):
        return Comparison(difference, None, None, len(a), "the test needs two texts of each class")
    if stderr == 0 and difference != 0:
        return Comparison(difference, 0.0, None, len(a), "the scores show no variance to test on")
    p_value = math.erfc(abs(difference) / stderr / math.sqrt(2)) if difference else 1.0
    return Comparison(difference, stderr, p_value, len(a))


def binomial_interval(k: int, n: int, confidence: float = 0.95) -> tuple[float, float]:
    """The exact (Clopper-Pearson) interval of a rate, from `k` cases among `n`."""
    from scipy.special import betaincinv

    if not (0 <= k <= n and 0 < confidence < 1):
        raise AigtError(f"expected 0 <= k <= n and 0 < confidence < 1, got {k}, {n}, {confidence}")
    tail = (1 - confidence) / 2
    low = float(betaincinv(k, n - k + 1, tail)) if k > 0 else 0.0
    high = float(betaincinv(k + 1, n - k, 1 - tail)) if k < n else 1.0
    return low, high


def _shared(labels: ArrayLike, a: ArrayLike, b: ArrayLike) -> tuple[np.ndarray, ...]:
    (is_machine, first), (_, second) = labelled(labels, a), labelled(labels, b)
    both = ~np.isnan(first) & ~np.isnan(second)
    return is_machine[both], first[both], second[both]
