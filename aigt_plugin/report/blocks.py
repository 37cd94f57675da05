"""What a report is made of, in either format. Every string here is plain text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from aigt_plugin.measures import Estimate, binomial_interval
from aigt_plugin.results.provenance import Counts

Z_95 = 1.959964
_CLASS_OF_RATE = {
    "human_recall": attrgetter("human"),
    "false_positive_rate": attrgetter("human"),
    "machine_recall": attrgetter("machine"),
}
_TITLES = {
    "auroc": "AUROC",
    "avg_recall": "Average recall",
    "f1": "F1",
    "macro_f1": "Macro F1",
    "false_positive_rate": "False-positive rate",
    "recall_at_5fpr": "Recall at 5% FPR",
    "recall_at_1fpr": "Recall at 1% FPR",
}


@dataclass(frozen=True)
class Cell:
    text: str
    small: str = ""
    """An interval, or where the row is from."""
    note: str | None = None
    """Becomes a footnote of the table."""


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool = False


@dataclass
class Table:
    title: str
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    notes: list[Note] = field(default_factory=list)
    """Shown between the title and the rows."""
    folded: bool = False
    """Closed at first in the page."""
    in_markdown: bool = True

    def footnotes(self) -> dict[str, int]:
        notes = dict.fromkeys(cell.note for row in self.rows for cell in row if cell.note)
        return {note: number for number, note in enumerate(notes, 1)}

    def cut_to(self, most: int | None) -> Table:
        if most is not None and len(self.rows) > most:
            self.notes.append(
                Note(f"The first {most} of {len(self.rows):,} rows. --task shows them all.")
            )
            self.rows = self.rows[:most]
        return self


@dataclass(frozen=True)
class Chart:
    title: str
    svg: bytes


@dataclass(frozen=True)
class Gallery:
    title: str
    caption: str
    charts: Sequence[Chart]
    small: bool = False


Block = Note | Table | Gallery


@dataclass
class Section:
    title: str
    blocks: list[Block]
    status: str
    in_markdown: bool
    folds: list[Section] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    preface: Sequence[Block]
    sections: Sequence[Section]


def cells(*texts: object) -> list[Cell]:
    return [Cell(str(text)) for text in texts]


def title_of(measure: str) -> str:
    return _TITLES.get(measure) or measure.replace("_", " ").capitalize()


def interval(estimate: Estimate, lowest: float = 0) -> tuple[float, float] | None:
    """An error of 0 comes from rows that all agree, and bounds nothing."""
    if estimate.value is None or not estimate.stderr:
        return None
    reach = Z_95 * estimate.stderr
    return max(lowest, estimate.value - reach), min(1, estimate.value + reach)


def estimate_cell(
    estimate: Estimate,
    measure: str = "",
    counts: Counts | None = None,
    difference: bool = False,
) -> Cell:
    """With `counts`, the class sizes of independent rows, a rate's interval is exact."""
    if estimate.value is None:
        return Cell("N/A", note=estimate.note)
    ends = interval(estimate, -1 if difference else 0)
    if counts and measure in _CLASS_OF_RATE and (size := _CLASS_OF_RATE[measure](counts)):
        ends = binomial_interval(round(estimate.value * size), size)
    text = f"{estimate.value:{'+' if difference else ''}.4f}"
    if ends is None:
        return Cell(text, "no interval")
    low, high = math.floor(ends[0] * 1000) / 1000, math.ceil(ends[1] * 1000) / 1000
    return Cell(text, f"{low:.3f} to {high:.3f}")
