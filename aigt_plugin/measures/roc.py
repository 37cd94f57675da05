"""Figures that come from the order of the scores: AUROC, and recall at a false-positive rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from aigt_plugin.measures.estimate import Measured, NoFigure, influence_on_mean

_QUANTILES = (np.arange(128) + 0.5) / 128


@dataclass(frozen=True)
class Ranked:
    """Some rows and their scores, from the lowest score to the highest."""

    rows: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, chosen: np.ndarray) -> Self:
        """The chosen rows that have a score."""
        rows = np.flatnonzero(chosen & ~np.isnan(scores))
        rows = rows[np.argsort(scores[rows])]
        return cls(rows, scores[rows])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: np.ndarray) -> Self:
        return type(self)(self.rows.take(places), self.scores.take(places))

    def count_flagged(self, threshold: float) -> int:
        return len(self) - int(self.scores.searchsorted(threshold))


def require(**classes: Ranked) -> None:
    for name, texts in classes.items():
        if not texts:
            raise NoFigure(f"no {name} text with a score")


def auroc(machines: Ranked, humans: Ranked) -> Measured:
    """The Mann-Whitney statistic with DeLong's influences. A tie counts a half."""
    require(machine=machines, human=humans)
    # Searching for the smaller class in the larger one and counting the hits places both.
    few, many = sorted((machines, humans), key=len)
    edges = [many.scores.searchsorted(few.scores, side) for side in ("left", "right")]
    few_above = (edges[0] + edges[1]) / (2 * len(many))
    hits = np.bincount(np.concatenate(edges), minlength=len(many) + 1)
    many_below = 1 - hits[:-1].cumsum() / (2 * len(few))
    if few is humans:
        few_above, many_below = 1 - few_above, 1 - many_below
    return Measured(
        float(few_above.mean()),
        [(few.rows, influence_on_mean(few_above)), (many.rows, influence_on_mean(many_below))],
    )


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold that was set on `humans` to reach the false-positive rate `target`."""

    humans: Ranked
    target: float
    threshold: float

    @property
    def fpr(self) -> float:
        return self.humans.count_flagged(self.threshold) / len(self.humans)

    @cached_property
    def resampled_thresholds(self) -> np.ndarray:
        """Evenly spaced quantiles of the threshold's exact bootstrap distribution."""
        from scipy.special import betaincinv

        n, flagged = len(self.humans), self._nominal_flags
        from_top = (n * betaincinv(flagged + 1, n - flagged, _QUANTILES)).astype(int)
        return np.nextafter(self.humans.scores[::-1][from_top], np.inf)

    @cached_property
    def unit_influence(self) -> np.ndarray:
        """A high-scoring human raises the threshold and so lowers recall. Its norm is 1."""
        n = len(self.humans)
        influence = influence_on_mean(np.arange(n) < n - self._nominal_flags)
        return influence / np.linalg.norm(influence)

    @property
    def _nominal_flags(self) -> int:
        return max(1, allowed_flags(len(self.humans), self.target))


def allowed_flags(humans: int, fpr: float) -> int:
    return math.floor(round(humans * fpr, 9))


def too_few_humans(humans: int, target: float) -> str:
    return f"{target:.0%} FPR needs {math.ceil(1 / target)} human texts, and there are {humans}"


def best_point(humans: Ranked, target: float) -> OperatingPoint:
    """The lowest threshold whose false-positive rate is at most `target`."""
    require(human=humans)
    allowed = allowed_flags(len(humans), target)
    if not allowed:
        raise NoFigure(too_few_humans(len(humans), target))
    return OperatingPoint(humans, target, math.nextafter(humans.scores[-allowed - 1], math.inf))


def recall(strata: Sequence[tuple[Ranked, OperatingPoint]]) -> Measured:
    """Pooled recall of sets of machine rows, each judged at its own operating point."""
    flags = np.concatenate([machines.scores >= point.threshold for machines, point in strata])
    rows = np.concatenate([machines.rows for machines, _ in strata])
    influences = [(rows, influence_on_mean(flags))]
    for machines, point in strata:
        misses = machines.scores.searchsorted(point.resampled_thresholds)
        deviations = misses - misses.sum() / len(misses)
        spread = math.sqrt(deviations @ deviations / len(misses)) / len(flags)
        influences.append((point.humans.rows, spread * point.unit_influence))
    return Measured(np.count_nonzero(flags) / len(flags), influences)
