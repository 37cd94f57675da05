"""A figure with its standard error, and where that error comes from.

Each measure gives every row an *influence*: the row's first-order share of the figure's sampling
error. The variance is the sum of their squares. Adding influences before squaring gives the error
of figures that share rows, and of rows that share a source document.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aigt_plugin.errors import AigtError


@dataclass(frozen=True)
class Estimate:
    """A fraction and its standard error. `note` says why there is no value."""

    value: float | None
    stderr: float | None
    note: str | None = None


class NoFigure(Exception):
    """These rows cannot give the figure. The message becomes the estimate's note."""


@dataclass(frozen=True)
class Measured:
    """A value with its influences, as pairs of row numbers and each such row's influence."""

    value: float
    influences: Sequence[tuple[np.ndarray, np.ndarray]]

    def by_cluster(self, clusters: np.ndarray, count: int) -> np.ndarray:
        """Influences summed in each of `count` clusters. `clusters` numbers every row's."""
        rows, influence = (np.concatenate(part) for part in zip(*self.influences, strict=True))
        members = clusters[rows]
        present = np.count_nonzero(np.bincount(members))
        correction = math.sqrt(present / (present - 1)) if present > 1 else math.nan
        return np.bincount(members, influence, count) * correction

    def variance(self) -> float:
        """The variance when all rows are independent."""
        return sum(influence @ influence for _, influence in self.influences)


def with_variance(value: float, variance: float) -> Estimate:
    """A variance of NaN, which one row gives, leaves the estimate without an error."""
    return Estimate(float(value), None if math.isnan(variance) else math.sqrt(variance))


def influence_on_mean(values: np.ndarray) -> np.ndarray:
    """Scaled so that the squares add up to the unbiased variance of the mean."""
    n = len(values)
    return (values - values.sum() / n) * (1 / math.sqrt(n * (n - 1)) if n > 1 else math.nan)


def average(estimates: Sequence[Estimate], weights: Sequence[float] | None = None) -> Estimate:
    """The weighted mean over independent folds. It has no value unless every fold has one."""
    if not estimates:
        return Estimate(None, None, "no folds")
    if missing := [fold for fold in estimates if fold.value is None]:
        cause = f": {missing[0].note}" if missing[0].note else ""
        return Estimate(None, None, f"no value in {len(missing)} of {len(estimates)} folds{cause}")
    shares = np.ones(len(estimates)) if weights is None else np.array(weights, dtype=np.float64)
    if len(shares) != len(estimates) or (shares < 0).any() or not 0 < shares.sum() < math.inf:
        raise AigtError(
            f"expected {len(estimates)} weights, none negative and not all zero, got {weights}"
        )
    values, errors = np.array([(fold.value, fold.stderr) for fold in estimates], np.float64).T
    variance = np.square(errors * shares / shares.sum()).sum()
    return with_variance(np.average(values, weights=shares), variance)
