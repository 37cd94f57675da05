"""A scatter plot of the two terms of a score, for each detector whose result records them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from aigt_plugin.report.blocks import Chart
from aigt_plugin.report.charts import CLASS_COLOURS, chart, printable
from aigt_plugin.report.runs import Result
from aigt_plugin.report.samples import Rows
from aigt_plugin.results.provenance import DecompositionRecord, MeasuredVariant

_MOST_POINTS = 1000


@dataclass(frozen=True)
class Terms:
    """Each text's two terms. Its published score is `term - slope * base`."""

    label: str
    record: DecompositionRecord
    base: np.ndarray
    term: np.ndarray
    intercept: float | None
    """That of the decision line, if there is a threshold."""


def terms_of(rows: Rows) -> list[Terms]:
    """One for each detector. Of a sweep, the variant nearest the defaults, at the most tokens."""
    by_detector: dict[str, Terms] = {}
    variants = rows.record.detectors
    for label in sorted(variants, key=lambda label: _preference(variants[label])):
        variant = variants[label]
        record = variant.decomposition
        if record and record.base in rows.scores and variant.name not in by_detector:
            base = record.base_sign * rows.scores[record.base]
            term = record.sign * rows.scores[label] + record.slope * base
            intercept = None if variant.threshold is None else record.sign * variant.threshold
            by_detector[variant.name] = Terms(label, record, base, term, intercept)
    return list(by_detector.values())


def decomposition_charts(result: Result, rows: Rows) -> Iterator[Chart]:
    for terms in terms_of(rows):
        if len(scored := np.flatnonzero(~np.isnan(terms.term))):
            shown = np.random.default_rng(0).permutation(scored)[:_MOST_POINTS]
            title = f"{terms.record.title}: {terms.label}, run {result.run.number}"
            if len(shown) < len(scored):
                title += f", a random {len(shown):,} of {len(scored):,} texts"
            yield chart(title, partial(_draw, terms, rows.is_machine, shown))


def _preference(variant: MeasuredVariant) -> tuple[float, int]:
    defaults = variant.decomposition.defaults if variant.decomposition else {}
    distance = sum(_distance(variant.parameters.get(path), defaults[path]) for path in defaults)
    return distance, -(variant.length or 0)


def _distance(value: Any, default: Any) -> float:
    if isinstance(value, int | float) and isinstance(default, int | float):
        return abs(value - default)
    return float(value != default)


def _draw(terms: Terms, is_machine: np.ndarray, shown: np.ndarray, axes: Axes) -> None:
    x, y, record = terms.base, terms.term, terms.record
    for label, (name, colour) in enumerate(CLASS_COLOURS.items()):
        texts = shown[is_machine[shown] == label]
        axes.scatter(x[texts], y[texts], 9, colour, alpha=0.55, lw=0, label=name, rasterized=True)
    if terms.intercept is not None:
        ends = np.array([x[shown].min(), x[shown].max()])
        name = f"decision line: flagged {'above' if record.sign > 0 else 'below'}"
        line = record.slope * ends + terms.intercept
        axes.plot(ends, line, "--", color="#222222", lw=1, label=name)
    axes.set(xlabel=printable(record.base_title), ylabel=printable(record.term_title))
    axes.locator_params(nbins=6)
