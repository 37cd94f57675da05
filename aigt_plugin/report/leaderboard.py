"""The tables that need only the results files."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from aigt_plugin.measures import MEASURES
from aigt_plugin.protocol.spec import Published
from aigt_plugin.report.blocks import Block, Cell, Note, Table, cells, figure_cell, title_of
from aigt_plugin.report.labels import Label
from aigt_plugin.report.runs import Result, System

_BLANK = Cell("-")


def lead_measure(results: Sequence[Result]) -> str:
    """The task's first measure that has a value."""
    found = [key for r in results for each in r.figures.values() for key in each.items()]
    valued = {key for key, estimate in found if estimate.value is not None}
    return next((m for m in results[-1].provenance.report.measures if m in valued), "auroc")


def ranked(results: Sequence[Result]) -> list[System]:
    lead = lead_measure(results)
    systems = [System(result, detector) for result in results for detector in result.figures]
    return sorted(systems, key=lambda system: _order(_value(system, lead), lead))


def shortlist(results: Sequence[Result]) -> list[System]:
    """As ranked, but runs on fewer rows, and a detector's other variants, come later."""
    systems = sorted(ranked(results), key=lambda system: -sum(system.result.sizes))
    best: dict[tuple[Result, str], System] = {}
    for system in systems:
        best.setdefault((system.result, Label.parse(system.detector).name), system)
    return list(dict.fromkeys([*best.values(), *systems]))


def heading(system: System) -> Cell:
    run = system.result.run
    return Cell(system.detector, f"run {run.number}: {PurePath(run.model).name or run.model}")


def caveat_notes(results: Sequence[Result]) -> list[Note]:
    """For a table or chart that is read apart from the leaderboard."""
    runs: dict[str, list[str]] = {}
    for result in results:
        if result.caveats:
            runs.setdefault("; ".join(result.caveats), []).append(str(result.run.number))
    return [
        Note(f"Not the benchmark's own figures (run {', '.join(numbers)}): {caveats}.", True)
        for caveats, numbers in runs.items()
    ]


def leaderboard(results: Sequence[Result], most_rows: int | None) -> Iterator[Block]:
    """One task's runs. Only those with the same caveats and row counts are ranked together."""
    if len(results) > 1:
        yield _differences(results)
    alike: dict[object, list[Result]] = {}
    for result in sorted(results, key=lambda result: not result.official):
        if result.figures:
            alike.setdefault((*result.caveats, result.sizes), []).append(result)
        else:
            yield Note(f"Run {result.run.number} has no figures: {_why_skipped(result)}.", True)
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
    lead, systems = lead_measure(groups), ranked(groups)
    members = {(group, each.name): each for group in groups for each in group.members}
    rows = []
    for name in dict.fromkeys(name for _, name in members):
        row = [Cell(name)]
        for system in systems:
            if (member := members.get((system.result, name))) is None:
                row.append(_BLANK)
            elif member.averaged:
                row.append(_cell(System(member, system.detector), lead))
            else:
                row.append(Cell("N/A", note=f"not in the average: {_why_skipped(member)}"))
        rows.append(row)
    header = [Cell("Fold"), *map(heading, systems)]
    notes = caveat_notes(groups) if len(groups) > 1 else []
    return Table(f"{title_of(lead)} by fold", header, rows, notes)


def decisions_table(results: Sequence[Result]) -> Table:
    """A task that measures only its slices has counts for each of them."""
    rows = []
    for system in ranked(results):
        for fold in system.result.folds:
            if not (record := fold.detectors.get(system.detector)):
                continue
            threshold = _BLANK
            if record.threshold is not None:
                threshold = Cell(f"{record.threshold:.4g}", record.threshold_rule or "")
            files = dict.fromkeys(str(each.get("file", "?")) for each in record.fitted_on)
            whole = system.result.provenance.report.measures
            for name, counts in ({"all": record.counts} if whole else record.group_counts).items():
                where = Cell(unquote(name), f"fold {fold.name}" if fold.name else "")
                matrix = (counts.get(kind, "-") for kind in ("tp", "fn", "fp", "tn"))
                rows.append(
                    [heading(system), where, threshold, *cells(*matrix, ", ".join(files) or "-")]
                )
    kinds = ("Machine, flagged", "Machine, missed", "Human, flagged", "Human, passed")
    header = cells("Detector", "Rows", "Threshold", *kinds, "Trained on")
    return Table("Thresholds and confusion counts", header, rows, folded=True, in_markdown=False)


def _why_skipped(result: Result) -> str:
    causes = (f.lacks for each in result.members or [result] for f in each.provenance.folds)
    return "; ".join(dict.fromkeys(filter(None, causes))) or "no measure could be taken"


def _value(system: System, key: str) -> float | None:
    return system.figures[key].value if key in system.figures else None


def _order(value: float | None, measure: str) -> tuple[bool, float]:
    lower_wins = measure in MEASURES and not MEASURES[measure].higher_is_better
    return value is None, (value or 0) * (1 if lower_wins else -1)


def _cell(system: System, key: str) -> Cell:
    result, (measure, _, group) = system.result, key.partition("/")
    records = [f.detectors[system.detector] for f in result.folds if system.detector in f.detectors]
    if (estimate := system.figures.get(key)) is None:
        if key == "coverage":
            return Cell("1.0000")
        needed = measure in MEASURES and MEASURES[measure].needs_threshold
        if needed and any(record.threshold is None for record in records):
            return Cell("N/A", note="the detector has no natural threshold, and none was fitted")
        return _BLANK
    if estimate.value is None:
        estimate = replace(estimate, note=result.why_missing(system.detector, key))
    spec, counts = result.provenance.report, None
    if len(records) == 1 and spec.cluster is None:
        counts = records[0].group_counts.get(group) if group else records[0].counts
    difference = group in spec.summaries and bool(spec.summaries[group].minus)
    return figure_cell(estimate, measure, counts, difference)


def _quoted(entry: Published, key: str) -> Cell:
    return Cell(f"{entry.figures[key]:g}") if key in entry.figures else _BLANK


def _source(entry: Published) -> Cell:
    return Cell(entry.system, f"published: {entry.source}")


def _whole(keys: Iterator[str]) -> list[str]:
    return [key for key in dict.fromkeys(keys) if "/" not in key]


def _main_table(results: Sequence[Result], published: Sequence[Published]) -> Table:
    lead, systems = lead_measure(results), ranked(results)
    found = _whole(key for system in systems for key in system.figures)
    declared = results[-1].provenance.report.measures
    keys = list(dict.fromkeys([*(key for key in declared if key in found), *found]))
    entries = [
        (_value(system, lead), [heading(system), *(_cell(system, key) for key in keys)])
        for system in systems
    ] + [
        (entry.figures.get(lead), [_source(entry), *(_quoted(entry, key) for key in keys)])
        for entry in published
        if entry.figures.keys() & keys
    ]
    entries.sort(key=lambda entry: _order(entry[0], lead))
    first, (human, machine) = results[0], results[0].sizes
    title = f"{human:,} human and {machine:,} machine test rows"
    notes = caveat_notes(results)
    if len(first.averaged) > 1:
        title = f"the average of {len(first.averaged)} folds, with {title}"
        notes.append(Note("An average's interval is too narrow where folds share human texts."))
    for result in results:
        said = [note for each in result.members or [result] for note in each.provenance.notes]
        if cut := sum(fold.texts_cut for fold in result.folds):
            said.append(f"{cut:,} texts were longer than the token limit, and were cut.")
        notes += [Note(f"Run {result.run.number}: {note}") for note in dict.fromkeys(said)]
    if "coverage" in keys:
        notes.append(Note("A detector is measured only on the texts that it scored.", True))
    header = cells("Detector", *map(title_of, keys))
    return Table(f"Leaderboard: {title}", header, [row for _, row in entries], notes)


def _slice_tables(systems: Sequence[System], published: Sequence[Published]) -> Iterator[Table]:
    """A table for each measure of the slices, cells and folds that the task itself reports."""
    found = [list(each.figures) for each in systems or published]
    by_measure: dict[str, list[str]] = {}
    for key in dict.fromkeys(key for figures in found for key in figures if "/" in key):
        by_measure.setdefault(key.partition("/")[0], []).append(key)
    for place, (measure, keys) in enumerate(by_measure.items()):
        quoted = [entry for entry in published if entry.figures.keys() & keys]
        rows = [
            [Cell(unquote(key.partition("/")[2]))]
            + [_cell(system, key) for system in systems]
            + [_quoted(entry, key) for entry in quoted]
            for key in keys
        ]
        header = [Cell("Slice"), *map(heading, systems), *map(_source, quoted)]
        yield Table(f"{title_of(measure)} by the task's slices", header, rows, folded=place > 0)


def _published_apart(published: Sequence[Published]) -> Iterator[Table]:
    tables = list(_slice_tables((), published))
    if keys := _whole(key for entry in published for key in entry.figures):
        rows = [
            [_source(entry), *(_quoted(entry, key) for key in keys)]
            for entry in published
            if entry.figures.keys() & keys
        ]
        tables.insert(0, Table("", cells("System", *map(title_of, keys)), rows))
    for table in tables:
        title = ": ".join(filter(None, ["Published figures, not comparable", table.title]))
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
    for name in dict.fromkeys(name for each in described for name in each):
        values = [each.get(name) for each in described]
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
