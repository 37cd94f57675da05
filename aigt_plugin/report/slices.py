"""Metric values by facet and by length, measured from the samples."""

from collections.abc import Iterator, Mapping
from urllib.parse import unquote

import numpy as np
import pandas as pd

from aigt_plugin.measures import Estimate, ReportSpec, figures
from aigt_plugin.report.blocks import Cell, Note, Table, estimate_cell, interval, title_of
from aigt_plugin.report.leaderboard import heading
from aigt_plugin.report.runs import System
from aigt_plugin.report.samples import Rows
from aigt_plugin.results.metrics import by_metric
from aigt_plugin.results.provenance import Counts

_MOST_VALUES = 50
"""A facet with more values names documents rather than kinds of text."""
_LENGTHS = (0, 25, 50, 100, 200, 400, 800)
_SEPARATES = 0.6
_PLAIN = ("auroc", "machine_recall", "false_positive_rate")

Column = dict[str, dict[str, Cell]]
"""One system's cells, by measure and then by slice."""


def length_separation(rows: Rows, spec: ReportSpec) -> str | None:
    """How well the count of scored tokens tells the classes apart, if it clearly does."""
    only_auroc = ReportSpec(measures=("auroc",), cluster=spec.cluster)
    area = figures(rows.is_machine, rows.n_tokens, rows.facets, None, only_auroc).estimates["auroc"]
    if area.value is None or area.stderr is None:
        return None
    turned = Estimate(max(area.value, 1 - area.value), area.stderr)
    lowest, _ = interval(turned) or (turned.value or 0, 1)
    if (turned.value or 0) < _SEPARATES or lowest <= 0.5:
        return None
    direction = "longer" if area.value > 0.5 else "shorter"
    return f"AUROC {turned.value:.3f}, machine texts are {direction}"


def slice_tables(scored: Mapping[System, Rows]) -> Iterator[Table]:
    by_facet = Note(
        "A slice with no human text, such as one generator's, is set against all humans."
    )
    by_length = Note("Tokens that the run's backbone scored. A band is measured on its own rows.")
    for what, column_of, note in (
        ("Slice", _by_facet, by_facet),
        ("Length", _by_length, by_length),
    ):
        columns = [column_of(system, rows) for system, rows in scored.items()]
        for measure in dict.fromkeys(measure for column in columns for measure in column):
            by_system = [column.get(measure, {}) for column in columns]
            names = dict.fromkeys(
                name for cells in by_system for name, cell in cells.items() if cell.text != "N/A"
            )
            if names:
                yield Table(
                    f"{title_of(measure)} by {what.lower()}",
                    [Cell(what), *map(heading, scored)],
                    [
                        [Cell(name), *(cells.get(name, Cell("-")) for cells in by_system)]
                        for name in names
                    ],
                    [note] if measure == "auroc" or what == "Length" else [],
                    folded=True,
                    in_markdown=False,
                )


def _by_facet(system: System, rows: Rows) -> Column:
    declared = system.result.provenance.report
    facets = [
        name
        for name, values in rows.facets.items()
        if 1 < values.nunique() <= _MOST_VALUES and name != declared.cluster
    ]
    spec = ReportSpec(
        measures=(),
        slice_measures=("recall_at_5fpr", "auroc") if declared.protocol == "raid" else _PLAIN,
        slices=tuple(facets),
        protocol=declared.protocol,
        cluster=declared.cluster,
    )
    scores, threshold = rows.scores[system.label], rows.threshold(system.label)
    measured = figures(rows.is_machine, scores, rows.facets, threshold, spec)
    column: Column = {}
    for (measure, name), estimate in by_metric(measured.estimates).items():
        if name:
            counts = None if declared.cluster else Counts(**measured.details["group_counts"][name])
            column.setdefault(measure, {})[unquote(name)] = estimate_cell(estimate, measure, counts)
    return column


def _by_length(system: System, rows: Rows) -> Column:
    if not rows.n_tokens.any():  # A file of scores or a black box counts no tokens.
        return {}
    # As a facet, a band with no humans would be set against humans of other lengths.
    cluster = system.result.provenance.report.cluster
    spec = ReportSpec(measures=_PLAIN, cluster=cluster)
    facets = rows.facets[[cluster]] if cluster else pd.DataFrame(index=rows.facets.index)
    scores, threshold = rows.scores[system.label], rows.threshold(system.label)
    bands = np.digitize(rows.n_tokens, _LENGTHS[1:])
    column: Column = {}
    for band in np.unique(bands):
        inside = bands == band
        measured = figures(rows.is_machine[inside], scores[inside], facets[inside], threshold, spec)
        end = f"to {_LENGTHS[band + 1] - 1}" if band + 1 < len(_LENGTHS) else "or more"
        counts = None if cluster else Counts(**measured.details["counts"])
        for measure, estimate in measured.estimates.items():
            if measure in _PLAIN:
                cell = estimate_cell(estimate, measure, counts)
                column.setdefault(measure, {})[f"{_LENGTHS[band]} {end} tokens"] = cell
    return column
