"""ROC curves and score distributions. A chart's size does not depend on the number of rows."""

import io
import warnings
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from matplotlib import rcsetup, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from aigt_plugin.measures.roc import Ranked, best_point
from aigt_plugin.report.blocks import Chart
from aigt_plugin.report.runs import System
from aigt_plugin.report.samples import Rows

CLASS_COLOURS = {"human": "#0072b2", "machine": "#d55e00"}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444", "#8c564b")
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "aigt",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.prop_cycle": rcsetup.cycler(color=_COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.fontsize": 8,
}
_ROC_POINTS = 120


def printable(text: str) -> str:
    """`text` without its control characters, which XML has no way to write."""
    return "".join(filter(str.isprintable, text))


def chart(title: str, draw: Callable[[Axes], None], height: float = 3.7) -> Chart:
    """The title stays outside the image, as text of the page."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser's fonts draw the text.
        figure = Figure(figsize=(4.2, height), layout="constrained")
        draw(figure.add_subplot())
        legend = figure.legend(loc="outside lower center", ncols=2 if height > 3 else 3)
        for text in legend.get_texts():
            text.set_text(printable(text.get_text()))
        image = io.BytesIO()
        figure.savefig(image, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return Chart(title, image.getvalue())


def roc_points(is_machine: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Recall at false-positive rates that are evenly spaced on a log axis."""
    machines, humans = Ranked.of(scores, is_machine), Ranked.of(scores, ~is_machine)
    if not machines or len(humans) < 2:
        return np.empty(0), np.empty(0)
    rates = np.unique(np.geomspace(1, len(humans) - 1, _ROC_POINTS).round()) / len(humans)
    hits = [machines.count_flagged(best_point(humans, rate).threshold) for rate in rates]
    return np.append(rates, 1), np.append(np.divide(hits, len(machines)), 1)


def roc_charts(scored: Mapping[System, Rows]) -> list[Chart]:
    several = len({system.result for system in scored}) > 1
    curves = {
        system.name if several else system.label: points
        for system, rows in scored.items()
        if len((points := roc_points(rows.is_machine, rows.scores[system.label]))[0])
    }

    def draw(axes: Axes) -> None:
        for name, (rates, recalls) in curves.items():
            axes.step(rates, recalls, where="post", label=name)
        lowest = min(rates[0] for rates, _ in curves.values())
        chance = np.geomspace(10 ** np.floor(np.log10(lowest)), 1, 30)
        axes.plot(chance, chance, ":", color="#888888", label="chance")
        axes.set(xscale="log", xlim=(chance[0], 1), ylim=(0, 1.02))
        axes.set(xlabel="False-positive rate (log scale)", ylabel="Machine recall")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda rate, _: f"{100 * rate:g}%"))
        axes.xaxis.set_minor_formatter(NullFormatter())

    return [chart("ROC curves", draw)] if curves else []


def distribution_charts(scored: Mapping[System, Rows]) -> list[Chart]:
    return [
        chart(
            f"{system.label}, run {system.result.run.number}",
            partial(_draw_distribution, rows, system.label),
            height=2.4,
        )
        for system, rows in scored.items()
        if not np.isnan(rows.scores[system.label]).all()
    ]


def _draw_distribution(rows: Rows, label: str, axes: Axes) -> None:
    scores = rows.scores[label]
    low, high = np.nanquantile(scores, [0.005, 0.995], method="nearest")
    if np.isclose(low, high, rtol=1e-9, atol=0):
        low, high = low - 0.5, high + 0.5
    edges = np.linspace(low, high, int(np.clip(np.sqrt(len(scores)), 8, 40)) + 1)
    for is_machine, (name, colour) in enumerate(CLASS_COLOURS.items()):
        of_class = scores[(rows.is_machine == is_machine) & ~np.isnan(scores)]
        if len(of_class):
            shares = np.histogram(of_class.clip(low, high), edges)[0] / len(of_class)
            axes.stairs(shares, edges, fill=True, alpha=0.5, color=colour, label=name)
    if (threshold := rows.threshold(label)) is not None:
        axes.axvline(threshold, color="#222222", linestyle="--", linewidth=1, label="threshold")
    axes.set(xlabel="Machine score", ylabel="Share of the class")
    axes.locator_params(nbins=5)
