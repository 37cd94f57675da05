"""Which tables and charts a report has, and in what order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

from aigt_plugin.errors import AigtError
from aigt_plugin.report import charts, decomposition, leaderboard, slices, sweeps
from aigt_plugin.report.blocks import Block, Cell, Gallery, Note, Report, Section, Table, cells
from aigt_plugin.report.pairs import NamedPair, default_pairs, paired_table
from aigt_plugin.report.runs import Result, System, read_results
from aigt_plugin.report.samples import Rows, read_samples

MOST_ILLUSTRATED = 10
"""Tasks and folds with charts and with slices from their samples."""
MOST_SYSTEMS = 6
"""In those charts and slices."""
MOST_ROWS = 40

_LENGTH_WARNING = "Length alone separates the classes"

Samples = Mapping[Result, Mapping[str | None, Rows]]


def build_report(
    paths: Sequence[Path],
    compare: Sequence[str] = (),
    only: Sequence[str] = (),
    illustrated: bool = True,
) -> Report:
    """`only` names tasks or groups, and lifts the limits that keep a page small."""
    named_pairs = [NamedPair.parse(argument) for argument in compare]
    results = _chosen(read_results(paths), only)
    tasks: dict[str, list[Result]] = {}
    for result in results:
        tasks.setdefault(result.name, []).append(result)
    for named_pair in named_pairs:
        _require_pair(named_pair, tasks)

    parents = {member.name: result.name for result in results for member in result.members}
    tops = {
        name: [f for f in parents if parents[f] == name] for name in tasks if name not in parents
    }
    tops = dict(sorted(tops.items()))
    # Every group's first fold gets its charts before any group's second.
    ran = ([f for f in folds if any(r.folds for r in tasks[f])] for folds in tops.values())
    order = dict.fromkeys([*tops, *filter(None, chain(*zip_longest(*ran))), *parents])
    writer = _Writer(named_pairs, illustrated, limited=not only)
    sections = {name: writer.section(tasks[name], name in parents) for name in order}
    for name, folds in tops.items():
        sections[name].folds = [sections[fold] for fold in folds]
        if warned := [fold for fold in folds if fold in writer.separated]:
            text = f"{_LENGTH_WARNING} in {len(warned)} of its folds: {', '.join(warned)}."
            sections[name].blocks.insert(0, Note(text, True))
    return Report(list(_preface(results)), [sections[name] for name in tops])


def _chosen(results: list[Result], only: Sequence[str]) -> list[Result]:
    names = dict.fromkeys(result.name for result in results)
    if unknown := [name for name in only if name not in names]:
        raise AigtError(f"No result for --task {unknown[0]}. There are: {', '.join(names)}.")
    kept = {result for r in results if r.name in only for result in (r, *r.members)}
    return [result for result in results if not only or result in kept]


def _with_samples(results: Sequence[Result]) -> list[Result]:
    return [r for r in results if r.folds and not r.members and r.samples_path.is_file()]


def _require_pair(named_pair: NamedPair, tasks: Mapping[str, Sequence[Result]]) -> None:
    systems = [leaderboard.ranked(have) for r in tasks.values() if (have := _with_samples(r))]
    if not any(named_pair.pairs(ranked) for ranked in systems):
        names = ", ".join(sorted({system.name for ranked in systems for system in ranked}))
        raise AigtError(
            f"No task has samples of both {named_pair.first} and {named_pair.second}. "
            + (f"There are: {names}." if names else "Run lm-eval with --log_samples.")
        )


def _preface(results: Sequence[Result]) -> Iterator[Block]:
    yield Note("Values are fractions, each with its 95% interval. A run is one results file.")
    rows = []
    for run, result in {result.run: result for result in results}.items():
        day, _, time = run.stamp.partition("T")
        rows.append(
            [
                Cell(str(run.number)),
                Cell(run.model, (result.provenance.revision or "")[:12]),
                Cell(result.provenance.precision or "-"),
                Cell(day or "-", time[:8].replace("-", ":")),
                Cell(run.path.name),
            ]
        )
    yield Table("Runs", cells("Run", "Backbone", "Precision", "Date", "File"), rows)
    tasks = [result for result in results if result.folds and not result.members]
    if lacking := set(tasks).difference(_with_samples(tasks)):
        runs = ", ".join(map(str, sorted({result.run.number for result in lacking})))
        yield Note(
            f"{len(lacking)} of {len(tasks)} task results have no samples file (run {runs}). "
            "Running lm-eval with --log_samples adds paired tests, ROC curves, score "
            "distributions, results by slice and by length, and the check on whether length "
            "alone separates the classes.",
            True,
        )


@dataclass
class _Writer:
    """Holds one task's samples at a time."""

    named_pairs: Sequence[NamedPair]
    illustrated: bool
    limited: bool

    def __post_init__(self) -> None:
        self.separated: set[str] = set()
        self._most_rows = MOST_ROWS if self.limited else None
        self._drawn = 0

    @property
    def _has_room(self) -> bool:
        return not self.limited or self._drawn < MOST_ILLUSTRATED

    def section(self, results: Sequence[Result], is_fold: bool) -> Section:
        blocks = list(leaderboard.leaderboard(results, self._most_rows))
        ran = [result for result in results if result.values]
        if groups := [result for result in ran if result.members]:
            blocks.append(leaderboard.folds_table(groups))
        samples = {result: read_samples(result) for result in _with_samples(ran)}
        blocks[:0] = self._length_warnings(samples)
        paired = list(self._paired(samples)) if samples else []
        # A group's table of folds stands for them, unless they were asked about.
        in_markdown = not (is_fold and self.limited) or bool(self.named_pairs and paired)
        if samples and not ran[-1].provenance.report.measures:
            text = "This task measures only its slices, but paired tests and charts pool all rows."
            blocks.append(Note(text, True))
        blocks += paired
        if self.illustrated and (self._has_room or not is_fold):
            if swept := [chart for result in ran for chart in sweeps.sweep_charts(result)]:
                said = [note.text for note in leaderboard.caveat_notes(ran)]
                caption = " ".join([*said, "Bands are 95% intervals."])
                blocks.append(Gallery("Sweeps", caption, swept))
            if ran and not groups:
                blocks.append(leaderboard.decisions_table(ran).cut_to(self._most_rows))
        if self.illustrated and samples:
            blocks += self._illustrations(samples)
        if not is_fold and (citation := results[-1].provenance.citation):
            blocks.append(Note(f"Source: {citation}"))
        kinds = dict.fromkeys("official" if result.official else "not official" for result in ran)
        return Section(results[0].name, blocks, " and ".join(kinds) or "no results", in_markdown)

    def _length_warnings(self, samples: Samples) -> Iterator[Note]:
        separations = []
        for result, folds in samples.items():
            for fold, rows in folds.items():
                if how := slices.length_separation(rows, result.provenance.report):
                    self.separated.add(result.name)
                    separations.append(
                        f"run {result.run.number}{f', fold {fold}' if fold else ''}: {how}"
                    )
        if separations:
            listed = "; ".join(separations[:3]) + (
                f"; {len(separations) - 3} more" if len(separations) > 3 else ""
            )
            risk = "A detector can do well here by following length."
            yield Note(f"{_LENGTH_WARNING} ({listed}). {risk}", True)

    def _paired(self, samples: Samples) -> Iterator[Table]:
        systems = leaderboard.shortlist(list(samples))
        named = [pair for named_pair in self.named_pairs for pair in named_pair.pairs(systems)]
        if pairs := list(dict.fromkeys(named)) if self.named_pairs else default_pairs(systems):
            table = paired_table(pairs, samples).cut_to(self._most_rows)
            if not self.named_pairs:
                text = "The leader and its nearest rivals; --compare names any pair."
                table.notes.append(Note(f"{text} The p-values do not allow for that choice."))
            table.notes += leaderboard.caveat_notes(list(samples)) if len(samples) > 1 else []
            yield table

    def _illustrations(self, samples: Samples) -> Iterator[Block]:
        systems = leaderboard.shortlist(list(samples))
        named = [
            s for named_pair in self.named_pairs for pair in named_pair.pairs(systems) for s in pair
        ]
        shown = list(dict.fromkeys([*named, *systems]))[:MOST_SYSTEMS]
        folds = dict.fromkeys(fold for by_fold in samples.values() for fold in by_fold)
        for fold in folds:
            if not self._has_room:
                name = systems[0].result.name
                yield Note(f"Charts are left out to keep the page small; --task {name} draws them.")
                return
            self._drawn += 1
            fold_rows = {
                result: by_fold[fold] for result, by_fold in samples.items() if fold in by_fold
            }
            scored = {s: fold_rows[s.result] for s in shown if s.result in fold_rows}
            scored = {s: rows for s, rows in scored.items() if s.label in rows.scores}
            for block in self._of_fold(fold_rows, scored, len(systems)):
                yield replace(block, title=f"{block.title}, fold {fold}") if fold else block

    def _of_fold(
        self, fold_rows: Mapping[Result, Rows], scored: Mapping[System, Rows], systems: int
    ) -> Iterator[Table | Gallery]:
        said = [note.text for note in leaderboard.caveat_notes(list(fold_rows))]
        if len(scored) < systems:
            said.append(f"{len(scored)} of {systems} detectors: those in --compare, then the best.")
        caption = " ".join(said)
        curves = charts.roc_charts(scored)
        for result in dict.fromkeys(system.result for system in scored):
            curves += decomposition.decomposition_charts(result, fold_rows[result])
        if any(result.provenance.report.protocol == "raid" for result in fold_rows):
            caption += " A curve has one threshold for all domains; RAID's recalls have one each."
        if curves:
            yield Gallery("Separation", caption, curves)
        if distributions := charts.distribution_charts(scored):
            tails = "The end bars also hold the outermost 0.5% of scores."
            yield Gallery("Score distributions", tails, distributions, small=True)
        for table in slices.slice_tables(scored):
            table.notes += leaderboard.caveat_notes(list(fold_rows))
            yield table.cut_to(self._most_rows)
