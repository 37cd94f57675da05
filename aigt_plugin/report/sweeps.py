"""Charts of AUROC against each parameter that a run sweeps over, and against length."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from aigt_plugin.measures import Estimate
from aigt_plugin.report.blocks import Chart, interval
from aigt_plugin.report.charts import chart, printable
from aigt_plugin.report.leaderboard import ranked
from aigt_plugin.report.runs import Result
from aigt_plugin.results.labels import variant_label
from aigt_plugin.results.metrics import Metric

LENGTH = "length"
"""The axis of the setting `lengths`. Any other axis is the path of a parameter."""
_AXIS_TITLES = {"temperature": "Scoring temperature", LENGTH: "Text length in tokens, at most"}
_MOST_LINES = 8

Line = dict[float | str | None, Estimate]
"""AUROC by place on the axis. A variant that does not depend on the axis has only None."""


def sweep(result: Result, axis: str) -> dict[str, Line]:
    """By the label that its variants have apart from `axis`, each line. The best come first."""
    lines: dict[str, Line] = {}
    for system in ranked([result]):
        auroc, variant = system.values.get(Metric("auroc")), system.variant
        if auroc is None or auroc.value is None:
            continue
        parameters, length = dict(variant.parameters), variant.length
        place: float | str | None = None
        if axis == LENGTH:
            place, length = length, None
        elif axis in parameters:
            place = _place(parameters.pop(axis))
        lines.setdefault(variant_label(variant.name, parameters, length), {})[place] = auroc
    return dict(sorted(lines.items(), key=lambda line: len(line[1]) == 1))


def sweep_charts(result: Result) -> Iterator[Chart]:
    paths = dict.fromkeys(path for v in result.variants.values() for path in v.parameters)
    for axis in (*paths, LENGTH):
        lines = sweep(result, axis)
        if any(len(line) > 1 for line in lines.values()):
            cut = f", {_MOST_LINES} of {len(lines)} detectors" if len(lines) > _MOST_LINES else ""
            title = f"AUROC by {axis}, run {result.run.number}{cut}"
            yield chart(title, partial(_draw, dict(list(lines.items())[:_MOST_LINES]), axis))


def _place(value: Any) -> float | str:
    """A number as it is, and any other value as the name of a category."""
    return value if type(value) in (int, float, str) else json.dumps(value, ensure_ascii=False)


def _draw(lines: Mapping[str, Line], axis: str, axes: Axes) -> None:
    places = {place for line in lines.values() for place in line if place is not None}
    numbers: Sequence[Any] = sorted(place for place in places if not isinstance(place, str))
    names = sorted(place for place in places if isinstance(place, str))
    positions = {place: at if names else place for at, place in enumerate([*numbers, *names])}
    for number, (name, line) in enumerate(lines.items()):
        colour = f"C{number}"
        if None in line:
            axes.axhline(line[None].value or 0, color=colour, linestyle="--", label=name)
            continue
        xs = [position for place, position in positions.items() if place in line]
        aurocs = [line[place] for place in positions if place in line]
        values = np.array([auroc.value for auroc in aurocs])
        axes.plot(xs, values, "o-", markersize=3, color=colour, label=name)
        low, high = np.array([interval(auroc) or (auroc.value,) * 2 for auroc in aurocs]).T
        axes.fill_between(xs, low, high, color=colour, alpha=0.12, linewidth=0)
    axes.set(xlabel=printable(_AXIS_TITLES.get(axis, axis)), ylabel="AUROC")
    axes.locator_params(nbins=6)
    if names:
        axes.set_xticks(range(len(positions)), [printable(str(place)) for place in positions])
