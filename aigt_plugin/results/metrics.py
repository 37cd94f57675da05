"""Metric values by variant and metric, and the row of lm-eval's results that stores them."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import FiniteFloat, TypeAdapter

from aigt_plugin.measures import Estimate, average

NO_VALUE = "N/A"
FILTER = ",none"
"""lm-eval ends a key with the name of the filter that the answers went through."""
_STDERR = "_stderr"
_CELLS = TypeAdapter(dict[str, FiniteFloat | Literal["N/A"]])


class Metric(NamedTuple):
    """A measure of all test rows, or of one slice, cell, summary or fold of them."""

    measure: str
    slice: str = ""

    @classmethod
    def parse(cls, key: str) -> Metric:
        """The inverse of `str`. A slice may hold slashes, and a measure may not."""
        measure, _, slice_ = key.partition("/")
        return cls(measure, slice_)

    def __str__(self) -> str:
        return f"{self.measure}/{self.slice}" if self.slice else self.measure

    def within(self, outer_slice: str) -> Metric:
        """This metric of one fold, as the task with all the folds reports it."""
        return Metric(self.measure, f"{self.slice}/{outer_slice}" if self.slice else outer_slice)


COVERAGE = Metric("coverage")

MetricValues = dict[str, dict[Metric, Estimate]]
"""By the variant's label, and then by metric."""


def by_metric[T](by_key: Mapping[str, T]) -> dict[Metric, T]:
    """For the `measure` and `measure/slice` keys of `measures` and of a task's YAML."""
    return {Metric.parse(key): value for key, value in by_key.items()}


def metric_key(label: str, metric: Metric) -> str:
    """`<label>/<measure>` or `<label>/<measure>/<slice>`, which is what users read."""
    return f"{label}/{metric}"


def as_row(values: MetricValues) -> dict[str, float | str]:
    row: dict[str, float | str] = {}
    for label, estimates in values.items():
        for metric, estimate in estimates.items():
            for suffix, number in (("", estimate.value), (_STDERR, estimate.stderr)):
                key = metric_key(label, metric) + suffix + FILTER
                row[key] = NO_VALUE if number is None else float(number)
    return row


def from_row(row: Mapping[str, Any]) -> MetricValues:
    """The inverse of `as_row`, but for the notes. lm-eval's own entries are passed over."""
    ours = {key: cell for key, cell in row.items() if "/" in key and key.endswith(FILTER)}
    numbers = {
        key.removesuffix(FILTER): None if isinstance(cell, str) else cell
        for key, cell in _CELLS.validate_python(ours).items()
    }
    values: MetricValues = {}
    for key, number in numbers.items():
        if not key.endswith(_STDERR):
            label, _, metric = key.partition("/")
            estimate = Estimate(number, numbers.get(key + _STDERR))
            values.setdefault(label, {})[Metric.parse(metric)] = estimate
    return values


def averaged(folds: Sequence[MetricValues], weights: Sequence[float] | None) -> MetricValues:
    """The mean of each metric that every fold has. A fold reports no coverage when it is full."""
    if len(folds) == 1:
        return {label: dict(estimates) for label, estimates in folds[0].items()}
    means: MetricValues = {}
    for label in dict.fromkeys(label for fold in folds for label in fold):
        if any(label not in fold for fold in folds):
            continue
        for metric in dict.fromkeys(metric for fold in folds for metric in fold[label]):
            unstated = Estimate(1.0, 0.0) if metric == COVERAGE else None
            parts = [estimate for fold in folds if (estimate := fold[label].get(metric, unstated))]
            if len(parts) == len(folds):
                means.setdefault(label, {})[metric] = average(parts, weights)
    return means
