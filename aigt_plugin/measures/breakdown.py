"""All the figures that a task reports for one detector."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from aigt_plugin.errors import AigtError
from aigt_plugin.measures.catalog import MEASURES, recall_name
from aigt_plugin.measures.columns import labelled
from aigt_plugin.measures.estimate import Estimate, Measured, NoFigure, with_variance
from aigt_plugin.measures.groups import Facet, Group, PlainTable, RaidTable, Where, slice_name
from aigt_plugin.measures.raid import unit_interval
from aigt_plugin.measures.spec import ReportSpec, Summary

if TYPE_CHECKING:
    from pandas import DataFrame

_DRAWS = 20_000


@dataclass(frozen=True)
class Figures:
    """Estimates by `measure` or `measure/group`, and what lies behind them as plain JSON."""

    estimates: dict[str, Estimate]
    details: dict[str, Any]


def figures(
    labels: ArrayLike,
    scores: ArrayLike,
    facets: DataFrame,
    threshold: float | None,
    spec: ReportSpec,
) -> Figures:
    """Measure one detector. `facets` has a row a text, in the order of `labels` and `scores`."""
    spec.check(facets.columns)
    is_machine, values = labelled(labels, scores)
    if len(facets.columns) and len(facets) != len(values):
        raise AigtError(f"expected facets for {len(values)} texts, got {len(facets)} rows")
    if threshold is not None and not math.isfinite(threshold):
        raise AigtError(f"expected a finite threshold or None, got {threshold}")
    columns = {name: Facet(facets[name]) for name in spec.selecting_facets}
    if spec.protocol == "raid":
        table: PlainTable = RaidTable(is_machine, unit_interval(values), columns)
    else:
        table = PlainTable(is_machine, values, columns)
    flagged = values >= (math.inf if threshold is None else threshold)
    errors = _Errors(len(values), None if spec.cluster is None else Facet(facets[spec.cluster]))

    def usable(names: tuple[str, ...]) -> list[str]:
        return [
            name
            for name in dict.fromkeys(names)
            if threshold is not None or not MEASURES[name].needs_threshold
        ]

    overall = usable((*spec.measures, "coverage") if table.unscored.all else spec.measures)
    summarised = {cell for each in spec.summaries.values() for cell in each.of + each.minus}
    estimates: dict[str, Estimate] = {}
    kept: dict[str, Measured] = {}
    counts = {}
    for name, where in _groups(spec, columns):
        group = Group(table, name, where, flagged)
        counts[name] = _counts(group, with_confusion=threshold is not None)
        for measure in usable(spec.group_measures) if name else overall:
            key = _key(measure, name)
            try:
                measured = _measure(measure, group)
            except NoFigure as cause:
                estimates[key] = Estimate(None, None, str(cause))
                continue
            estimates[key] = errors.estimate(measured)
            if name in summarised:
                kept[key] = measured
    for name, summary in spec.summaries.items():
        for measure in usable(spec.group_measures):
            keys = [_key(measure, cell) for cell in summary.of + summary.minus]
            if lacking := [key for key in keys if key not in kept]:
                note = f"{lacking[0]} has no value: {estimates[lacking[0]].note}"
                estimates[_key(measure, name)] = Estimate(None, None, note)
            else:
                estimates[_key(measure, name)] = errors.summarise(summary, [kept[k] for k in keys])

    details = {
        "protocol": spec.protocol,
        "threshold": None if threshold is None else float(threshold),
        "counts": counts.pop(""),
        "group_counts": counts,
        "operating_points": {
            _key(recall_name(target), name): {
                "threshold": point.threshold,
                "fpr": point.fpr,
                "humans": len(point.humans),
            }
            for (name, target), point in table.operating_points.items()
        },
        "notes": {key: estimate.note for key, estimate in estimates.items() if estimate.note},
    }
    return Figures(estimates, details)


def _groups(spec: ReportSpec, facets: Mapping[str, Facet]) -> Iterator[tuple[str, Where]]:
    yield "", {}
    for facet in dict.fromkeys(spec.slices):
        for value in facets[facet].values:
            if value and (facet, value) != ("generator", "human"):
                yield slice_name(facet, value), {facet: (value,)}
    yield from spec.cells.items()


def _key(measure: str, group: str) -> str:
    return f"{measure}/{group}" if group else measure


def _measure(name: str, group: Group) -> Measured:
    if not (group.machines or group.humans or group.unscored):
        raise NoFigure("no rows")
    return MEASURES[name].compute(group)


def _counts(group: Group, with_confusion: bool) -> dict[str, int]:
    sizes = {
        "machine": group.machines,
        "human": group.humans,
        "unscored": group.unscored,
        "negatives": group.negatives,
    }
    confusion = group.confusion if with_confusion else {}
    return {name: len(texts) for name, texts in sizes.items()} | confusion


class _Errors:
    """Standard errors from influences, where the rows of one cluster are not independent."""

    def __init__(self, rows: int, cluster: Facet | None) -> None:
        self._independent = cluster is None
        self._clusters = np.arange(rows)
        if cluster is not None:
            alone = cluster.has([""], self._clusters)
            self._clusters = np.where(alone, len(cluster.values) + alone.cumsum(), cluster.codes)
        self._count = int(self._clusters.max(initial=0)) + 1

    def estimate(self, measured: Measured) -> Estimate:
        if self._independent:
            return with_variance(measured.value, measured.variance())
        influence = measured.by_cluster(self._clusters, self._count)
        return with_variance(measured.value, influence @ influence)

    def summarise(self, summary: Summary, cells: list[Measured]) -> Estimate:
        """A median has no derivative, so the cells' joint normal error is simulated."""
        centre = getattr(np, summary.by)

        def statistic(values: np.ndarray) -> np.ndarray:
            of, minus = np.split(values, [len(summary.of)], axis=-1)
            return centre(of, axis=-1) - (centre(minus, axis=-1) if summary.minus else 0)

        values = np.array([cell.value for cell in cells])
        influences = np.stack([cell.by_cluster(self._clusters, self._count) for cell in cells])
        covariance, variance = influences @ influences.T, math.nan
        if np.isfinite(covariance).all():
            draws = np.random.default_rng(0).multivariate_normal(values, covariance, _DRAWS)
            variance = statistic(draws).var()
        return with_variance(float(statistic(values)), variance)
