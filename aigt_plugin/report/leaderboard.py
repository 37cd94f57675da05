"""The tables that need only the results files."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from aigt_plugin.measures import MEASURES
from aigt_plugin.report.blocks import Block, Cell, Note, Table, cells, estimate_cell, title_of
from aigt_plugin.report.runs import Result, System
from aigt_plugin.results.metrics import COVERAGE, Metric
from aigt_plugin.results.published import Published

_BLANK = Cell("-")


def lead_metric(results: Sequence[Result]) -> Metric:
    """The task's first measure that has a value over all rows."""
    valued = {
        metric
        for result in results
        for estimates in result.values.values()
        for metric, estimate in estimates.items()
        if estimate.value is not None
    }
    declared = map(Metric, results[-1].provenance.report.measures)
    return next((metric for metric in declared if metric in valued), Metric("auroc"))


def ranked(results: Sequence[Result]) -> list[System]:
    lead = lead_metric(results)
    systems = [System(result, label) for result in results for label in result.values]
    return sorted(systems, key=lambda system: _order(_value(system, lead), lead))


def shortlist(results: Sequence[Result]) -> list[System]:
    """As ranked, but runs on fewer rows, and a detector's other variants, come later."""
    systems = sorted(ranked(results), key=lambda system: -sum(system.result.sizes))
    best: dict[tuple[Result, str], System] = {}
    for system in systems:
        best.setdefault((system.result, system.variant.name), system)
    return list(dict.fromkeys([*best.values(), *systems]))


def heading(system: System) -> Cell:
    run = system.result.run
    return Cell(system.label, f"run {run.number}: {PurePath(run.model).name or run.model}")


def caveat_notes(results: Sequence[Result]) -> list[Note]:
    """For a table or chart that is read apart from the leaderboard."""
    runs: dict[str, list[str]] = {}
    for result in results:
        if result.caveats:
            runs.setdefault("; ".join(result.caveats), []).append(str(result.run.number))
    return [
        Note(f"Not the benchmark's own results (run {', '.join(numbers)}): {caveats}.", True)
        for caveats, numbers in runs.items()
    ]


def leaderboard(results: Sequence[Result], most_rows: int | None) -> Iterator[Block]:
    """One task's runs. Only those with the same caveats and row counts are ranked together."""
    if len(results) > 1:
        yield _differences(results)
    alike: dict[object, list[Result]] = {}
    for result in sorted(results, key=lambda result: not result.official):
        if result.values:
            alike.setdefault((*result.caveats, result.sizes), []).append(result)
        else:
            yield Note(f"Run {result.run.number} has no results: {_why_skipped(result)}.", True)
    for same in alike.values():
        published = same[-1].published if same[-1].official else ()
        main = _main_table(same, published)
        only_slices = len(main.header) == 1
        yield from main.notes if only_slices else [main]
        for table in _slice_tables(ranked(same), published):
            table.notes += caveat_notes(same) if len(alike) > 1 or not only_slices else []
            table.folded &= not only_slices
            yield table.cut_to(most_rows)
    if alike and not any(result.official for result in results):
        for table in _published_apart(results[-1].published):
            yield replace(table, folded=True)


def folds_table(groups: Sequence[Result]) -> Table:
    """The lead measure of each fold that a group averages."""
    lead, systems = lead_metric(groups), ranked(groups)
    members = {(group, task.name): task for group in groups for task in group.members}
    rows = []
    for name in dict.fromkeys(name for _, name in members):
        row = [Cell(name)]
        for system in systems:
            if (member := members.get((system.result, name))) is None:
                row.append(_BLANK)
            elif member.averaged:
                row.append(_cell(System(member, system.label), lead))
            else:
                row.append(Cell("N/A", note=f"not in the average: {_why_skipped(member)}"))
        rows.append(row)
    header = [Cell("Fold"), *map(heading, systems)]
    notes = caveat_notes(groups) if len(groups) > 1 else []
    return Table(f"{title_of(lead.measure)} by fold", header, rows, notes)


def decisions_table(results: Sequence[Result]) -> Table:
    """A task that measures only its slices has counts for each of them."""
    rows = []
    for system in ranked(results):
        for fold in system.result.folds:
            if not (record := fold.detectors.get(system.label)):
                continue
            threshold = _BLANK
            if record.threshold is not None:
                threshold = Cell(f"{record.threshold:.4g}", record.threshold_rule or "")
            files = dict.fromkeys(origin.file or "?" for origin in record.fitted_on)
            whole = system.result.provenance.report.measures
            for name, counts in ({"all": record.counts} if whole else record.group_counts).items():
                where = Cell(unquote(name), f"fold {fold.name}" if fold.name else "")
                matrix = [
                    "-" if n is None else n for n in (counts.tp, counts.fn, counts.fp, counts.tn)
                ]
                rows.append(
                    [heading(system), where, threshold, *cells(*matrix, ", ".join(files) or "-")]
                )
    kinds = ("Machine, flagged", "Machine, missed", "Human, flagged", "Human, passed")
    header = cells("Detector", "Rows", "Threshold", *kinds, "Trained on")
    return Table("Thresholds and confusion counts", header, rows, folded=True, in_markdown=False)


def _why_skipped(result: Result) -> str:
    causes = (f.lacks for task in result.tasks for f in task.provenance.folds)
    return "; ".join(dict.fromkeys(filter(None, causes))) or "no measure could be taken"


def _value(system: System, metric: Metric) -> float | None:
    return system.values[metric].value if metric in system.values else None


def _order(value: float | None, metric: Metric) -> tuple[bool, float]:
    lower_wins = metric.measure in MEASURES and not MEASURES[metric.measure].higher_is_better
    return value is None, (value or 0) * (1 if lower_wins else -1)


def _cell(system: System, metric: Metric) -> Cell:
    result, measure = system.result, metric.measure
    records = [f.detectors[system.label] for f in result.folds if system.label in f.detectors]
    if (estimate := system.values.get(metric)) is None:
        if metric == COVERAGE:
            return Cell("1.0000")
        needed = measure in MEASURES and MEASURES[measure].needs_threshold
        if needed and any(record.threshold is None for record in records):
            return Cell("N/A", note="the detector has no natural threshold, and none was fitted")
        return _BLANK
    if estimate.value is None:
        estimate = replace(estimate, note=result.why_missing(system.label, metric))
    spec, counts = result.provenance.report, None
    if len(records) == 1 and spec.cluster is None:
        counts = records[0].group_counts.get(metric.slice) if metric.slice else records[0].counts
    difference = metric.slice in spec.summaries and bool(spec.summaries[metric.slice].minus)
    return estimate_cell(estimate, measure, counts, difference)


def _quoted(entry: Published, metric: Metric) -> Cell:
    return Cell(f"{entry.values[metric]:g}") if metric in entry.values else _BLANK


def _source(entry: Published) -> Cell:
    return Cell(entry.system, f"published: {entry.source}")


def _of_all_rows(metrics: Iterable[Metric]) -> list[Metric]:
    return [metric for metric in dict.fromkeys(metrics) if not metric.slice]


def _titles(metrics: Sequence[Metric]) -> list[str]:
    return [title_of(metric.measure) for metric in metrics]


def _main_table(results: Sequence[Result], published: Sequence[Published]) -> Table:
    lead, systems = lead_metric(results), ranked(results)
    measured = _of_all_rows(metric for system in systems for metric in system.values)
    declared = map(Metric, results[-1].provenance.report.measures)
    metrics = list(dict.fromkeys([*(m for m in declared if m in measured), *measured]))
    entries = [
        (_value(system, lead), [heading(system), *(_cell(system, metric) for metric in metrics)])
        for system in systems
    ] + [
        (entry.values.get(lead), [_source(entry), *(_quoted(entry, metric) for metric in metrics)])
        for entry in published
        if entry.values.keys() & metrics
    ]
    entries.sort(key=lambda entry: _order(entry[0], lead))
    first, (human, machine) = results[0], results[0].sizes
    title = f"{human:,} human and {machine:,} machine test rows"
    notes = caveat_notes(results)
    if len(first.averaged) > 1:
        title = f"the average of {len(first.averaged)} folds, with {title}"
        notes.append(Note("An average's interval is too narrow where folds share human texts."))
    for result in results:
        said = [note for task in result.tasks for note in task.provenance.notes]
        if cut := sum(fold.texts_cut for fold in result.folds):
            said.append(f"{cut:,} texts were longer than the token limit, and were cut.")
        notes += [Note(f"Run {result.run.number}: {note}") for note in dict.fromkeys(said)]
    if COVERAGE in metrics:
        notes.append(Note("A detector is measured only on the texts that it scored.", True))
    header = cells("Detector", *_titles(metrics))
    return Table(f"Leaderboard: {title}", header, [row for _, row in entries], notes)


def _slice_tables(systems: Sequence[System], published: Sequence[Published]) -> Iterator[Table]:
    """A table for each measure of the slices, cells and folds that the task itself reports."""
    columns = [list(column.values) for column in systems or published]
    by_measure: dict[str, list[Metric]] = {}
    for metric in dict.fromkeys(metric for column in columns for metric in column if metric.slice):
        by_measure.setdefault(metric.measure, []).append(metric)
    for place, (measure, metrics) in enumerate(by_measure.items()):
        quoted = [entry for entry in published if entry.values.keys() & metrics]
        rows = [
            [Cell(unquote(metric.slice))]
            + [_cell(system, metric) for system in systems]
            + [_quoted(entry, metric) for entry in quoted]
            for metric in metrics
        ]
        header = [Cell("Slice"), *map(heading, systems), *map(_source, quoted)]
        yield Table(f"{title_of(measure)} by the task's slices", header, rows, folded=place > 0)


def _published_apart(published: Sequence[Published]) -> Iterator[Table]:
    tables = list(_slice_tables((), published))
    if metrics := _of_all_rows(metric for entry in published for metric in entry.values):
        rows = [
            [_source(entry), *(_quoted(entry, metric) for metric in metrics)]
            for entry in published
            if entry.values.keys() & metrics
        ]
        tables.insert(0, Table("", cells("System", *_titles(metrics)), rows))
    for table in tables:
        title = ": ".join(filter(None, ["Published results, not comparable", table.title]))
        why = Note("No run here has the official data and protocol that these come from.", True)
        yield replace(table, title=title, notes=[why])


def _differences(results: Sequence[Result]) -> Block:
    """What sets one task's runs apart."""
    fields = {"backbone", "revision", "weights_sha256", "precision", "aigt_plugin"}
    described = [
        dict(_flat(result.provenance.settings)) | result.provenance.model_dump(include=fields)
        for result in results
    ]
    rows = []
    for name in dict.fromkeys(name for facts in described for name in facts):
        values = [facts.get(name) for facts in described]
        if any(value != values[0] for value in values):
            shown = [v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values]
            hashed = name in ("revision", "weights_sha256")
            rows.append(cells(name, *(text[:12] if hashed else text for text in shown)))
    if not rows:
        return Note(f"{len(results)} runs of this task have the same backbone and settings.")
    header = cells("Differs", *(f"Run {result.run.number}" for result in results))
    return Table(f"This task has {len(results)} runs", header, rows)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
