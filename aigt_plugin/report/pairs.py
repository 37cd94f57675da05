"""Paired tests between two detectors, in one run or in two, on the rows that they share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from aigt_plugin.errors import AigtError
from aigt_plugin.measures import Comparison, Estimate, mcnemar, paired_auroc
from aigt_plugin.report.blocks import Cell, Note, Table, cells, estimate_cell
from aigt_plugin.report.leaderboard import heading
from aigt_plugin.report.runs import Result, System
from aigt_plugin.report.samples import Rows

_RIVALS = 3

Pair = tuple[System, System]


@dataclass(frozen=True)
class NamedPair:
    """`--compare A,B`. A side is a detector, after a run's number or backbone and a slash."""

    first: str
    second: str

    @classmethod
    def parse(cls, argument: str) -> NamedPair:
        sides = [side.strip() for side in argument.split(",")]
        if len(sides) != 2 or not all(sides):
            raise AigtError(
                "--compare takes two names, such as pawn,temptest or 1/pawn,2/pawn, "
                f"not {argument!r}."
            )
        return cls(*sides)

    def pairs(self, systems: Sequence[System]) -> list[Pair]:
        """Two bare names are compared inside each run that has both, and else across runs."""
        sides = ([s for s in systems if _is_named(s, side)] for side in (self.first, self.second))
        pairs = [(a, b) for a, b in product(*sides) if a != b]
        if self.first == self.second:
            return [(a, b) for a, b in pairs if a.result.run.number < b.result.run.number]
        return [(a, b) for a, b in pairs if a.result is b.result] or pairs


def _is_named(system: System, name: str) -> bool:
    return name in (system.label, system.name, f"{system.result.run.model}/{system.label}")


def default_pairs(ranked: Sequence[System]) -> list[Pair]:
    """The leader against the next few, and against itself in a few other runs."""
    leader, *others = ranked
    reruns = [other for other in others if other.label == leader.label]
    return [(leader, other) for other in dict.fromkeys(others[:_RIVALS] + reruns[:_RIVALS])]


def paired_table(
    pairs: Sequence[Pair], samples: Mapping[Result, Mapping[str | None, Rows]]
) -> Table:
    rows = []
    for a, b in pairs:
        first, second = samples[a.result], samples[b.result]
        for fold in (fold for fold in first if fold in second):
            if a.label in first[fold].scores and b.label in second[fold].scores:
                tests = _tests(first[fold], a.label, second[fold], b.label)
                rows.append([heading(a), heading(b), *tests])
    header = cells("A", "B", "Shared rows", "AUROC, A - B", "p (DeLong)")
    header += cells("Accuracy, A - B", "p (McNemar)")
    table = Table("Paired tests", header, rows)
    if cluster := pairs[0][0].result.provenance.report.cluster:
        text = f"These tests take rows as independent, but rows that share a {cluster} are not."
        table.notes.append(Note(f"{text} The p-values may be too small.", True))
    return table


def _tests(a: Rows, first: str, b: Rows, second: str) -> Iterator[Cell]:
    _, in_a, in_b = np.intersect1d(a.keys, b.keys, return_indices=True)
    labels = a.is_machine[in_a]
    areas = paired_auroc(labels, a.scores[first][in_a], b.scores[second][in_b])
    flags_a, flags_b = a.flags(first), b.flags(second)
    if flags_a is None or flags_b is None:
        decisions = Comparison(None, None, None, 0, "one of the two has no threshold")
    else:
        decisions = mcnemar(labels, flags_a[in_a], flags_b[in_b])
    where = [f"fold {a.record.name}"] if a.record.name else []
    if areas.rows < max(len(a.keys), len(b.keys)):
        where.insert(0, f"of {len(a.keys):,} and {len(b.keys):,}")
    yield Cell(f"{areas.rows:,}", ", ".join(where))
    for test in (areas, decisions):
        yield estimate_cell(Estimate(test.difference, test.stderr, test.note), difference=True)
        if test.p_value is None:
            yield Cell("N/A", note=test.note)
        else:
            yield Cell("< 0.0001" if test.p_value < 1e-4 else f"{test.p_value:.4f}")
