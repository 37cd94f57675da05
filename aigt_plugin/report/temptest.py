"""The TempTest paper's figures, for any result that has what they need."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from aigt_plugin.measures import Estimate
from aigt_plugin.report.blocks import Chart, interval
from aigt_plugin.report.charts import CLASS_COLOURS, chart
from aigt_plugin.report.labels import Label
from aigt_plugin.report.leaderboard import ranked
from aigt_plugin.report.runs import Result
from aigt_plugin.report.samples import Rows

_PAPERS_TEMPERATURE = 0.8
_MOST_LINES = 8
_MOST_POINTS = 1000

Axis = Literal["temperature", "length"]


def sweep(result: Result, axis: Axis) -> dict[str, dict[float | None, Estimate]]:
    """AUROC by line, best first, and then by place on the axis. None spans the whole axis."""
    lines: dict[str, dict[float | None, Estimate]] = {}
    for system in ranked([result]):
        area, label = system.figures.get("auroc"), Label.parse(system.detector)
        if area and area.value is not None:
            rest = (
                replace(label, length=None)
                if axis == "length"
                else replace(label, temperature=None)
            )
            lines.setdefault(str(rest), {})[getattr(label, axis)] = area
    return dict(sorted(lines.items(), key=lambda line: len(line[1]) == 1))


def sweep_charts(result: Result) -> Iterator[Chart]:
    for axis in ("temperature", "length"):
        lines = sweep(result, axis)
        if any(len(points) > 1 for points in lines.values()):
            cut = f", {_MOST_LINES} of {len(lines)} detectors" if len(lines) > _MOST_LINES else ""
            title = f"AUROC by {axis}, run {result.run.number}{cut}"
            yield chart(title, partial(_draw_sweep, lines, axis))


def _draw_sweep(
    lines: Mapping[str, Mapping[float | None, Estimate]], axis: Axis, axes: Axes
) -> None:
    for number, (name, points) in enumerate(list(lines.items())[:_MOST_LINES]):
        colour = f"C{number}"
        if None in points:
            axes.axhline(points[None].value or 0, color=colour, linestyle="--", label=name)
            continue
        places = sorted(place for place in points if place is not None)
        areas = [points[place] for place in places]
        values = np.array([area.value for area in areas])
        axes.plot(places, values, "o-", markersize=3, color=colour, label=name)
        low, high = np.array([interval(area) or (area.value,) * 2 for area in areas]).T
        axes.fill_between(places, low, high, color=colour, alpha=0.12, linewidth=0)
    xlabel = "Scoring temperature" if axis == "temperature" else "Text length in tokens, at most"
    axes.set(xlabel=xlabel, ylabel="AUROC")
    axes.locator_params(nbins=6)


@dataclass(frozen=True)
class Plane:
    """Each text's two terms. It is flagged on or below `slope * log_likelihood - threshold`."""

    detector: str
    log_likelihood: np.ndarray
    log_temp_norm: np.ndarray
    slope: float
    threshold: float


def plane(result: Result, rows: Rows) -> Plane | None:
    """Of a sweep, the temperature nearest the paper's, at the greatest length."""
    choices = []
    for detector in rows.scores:
        label = Label.parse(detector)
        likelihood = str(Label("log_likelihood", None, label.length))
        if label.name == "temptest" and likelihood in rows.scores:
            tau = label.temperature or result.provenance.settings["temperature"]
            order = abs(tau - _PAPERS_TEMPERATURE), -(label.length or 0)
            choices.append((order, detector, likelihood, tau))
    if not choices:
        return None
    _, detector, likelihood, tau = min(choices)
    slope, log_likelihood = 1 / tau - 1, rows.scores[likelihood]
    log_temp_norm = slope * log_likelihood - rows.scores[detector]
    return Plane(detector, log_likelihood, log_temp_norm, slope, rows.threshold(detector) or 0)


def plane_charts(result: Result, rows: Rows) -> list[Chart]:
    found = plane(result, rows)
    if found is None or not len(scored := np.flatnonzero(~np.isnan(found.log_temp_norm))):
        return []
    shown = np.random.default_rng(0).permutation(scored)[:_MOST_POINTS]

    def draw(axes: Axes) -> None:
        x, y = found.log_likelihood, found.log_temp_norm
        for label, (name, colour) in enumerate(CLASS_COLOURS.items()):
            own = shown[rows.is_machine[shown] == label]
            axes.scatter(x[own], y[own], 9, colour, alpha=0.55, lw=0, label=name, rasterized=True)
        ends = np.array([x[shown].min(), x[shown].max()])
        line = found.slope * ends - found.threshold
        axes.plot(ends, line, "--", color="#222222", lw=1, label="decision line: flagged below")
        axes.set(xlabel="Mean log-likelihood", ylabel="Mean log TempNorm")
        axes.locator_params(nbins=6)

    title = f"Likelihood and TempNorm: {found.detector}, run {result.run.number}"
    if len(shown) < len(scored):
        title += f", a random {len(shown):,} of {len(scored):,} texts"
    return [chart(title, draw)]
