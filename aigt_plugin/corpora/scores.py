"""Scores made elsewhere: a table with the columns `id` and `score`."""

import math
import re
from contextlib import closing
from pathlib import Path

from aigt_plugin.corpora.records import read_records
from aigt_plugin.corpora.tables import Columns, cell_text, row_fault
from aigt_plugin.errors import AigtError

_MISSING = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none")
_NUMBER = re.compile(r"([+-]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?|inf|infinity))\s*(%?)")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}\s*%?")
_ID_AS_FLOAT = re.compile(r"(\d+)[.,]0+")
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")


def read_scores(path: Path) -> dict[str, float]:
    """The score of each id, in the file's order. An empty score is NaN."""
    if not path.is_file():
        raise AigtError(f"there is no file at {path}")
    scores: dict[str, float] = {}
    first_rows: dict[str, int] = {}
    marks = _DecimalMarks()
    with closing(read_records(path, path.name, Columns(("id", "score")))) as records:
        for row, record in records:
            try:
                row_id, written = _id(cell_text(record["id"])), cell_text(record["score"]).strip()
                score = _score(written)
                marks.add(row, written)
                earlier = scores.setdefault(row_id, score)
                first_row = first_rows.setdefault(row_id, row)
                if earlier != score and not (math.isnan(earlier) and math.isnan(score)):
                    raise AigtError(
                        f"the id {row_id!r} has the score {score}, but {earlier} in row {first_row}"
                    )
            except AigtError as error:
                raise row_fault(path, row, error) from None
    if not scores:
        raise AigtError(f"{path} has no rows")
    marks.refuse_ambiguous(path)
    return scores


def _id(written: str) -> str:
    if not (row_id := written.strip()):
        raise AigtError("the id is empty")
    if _ROUNDED_ID.fullmatch(row_id):
        raise AigtError(
            f"a spreadsheet has rounded the id {row_id!r}; fill the column again, as text"
        )
    # Data frames and spreadsheets write the id 17 as 17.0.
    return whole[1] if (whole := _ID_AS_FLOAT.fullmatch(row_id)) else row_id


def _score(written: str) -> float:
    spelling = written.lower().replace("\N{MINUS SIGN}", "-")
    if spelling in _MISSING:
        return math.nan
    if not (number := _NUMBER.fullmatch(spelling)):
        raise AigtError(
            f"the score {written!r:.60} is not a number; write it as -1234.5 or 1e-5, "
            "or leave it empty"
        )
    score = float(number[1].replace(",", "."))
    if math.isinf(score):
        raise AigtError(f"the score {written!r} is infinite; give a finite one, or leave it empty")
    return score / 100 if number[2] else score


class _DecimalMarks:
    """A comma is read as a decimal mark, which only the whole column can confirm."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[int, str]] = {}
        self._comma_is_decimal = False

    def add(self, row: int, written: str) -> None:
        for mark in ".,":
            if mark in written:
                self._first.setdefault(mark, (row, written))
        if "," in written and not _MAYBE_THOUSANDS.fullmatch(
            written.replace("\N{MINUS SIGN}", "-")
        ):
            self._comma_is_decimal = True

    def refuse_ambiguous(self, path: Path) -> None:
        if "," not in self._first:
            return
        row, written = self._first[","]
        if "." in self._first:
            cause = "has a comma, and row {} has a point ({!r})".format(*self._first["."])
        elif not self._comma_is_decimal:
            cause = "has a comma that may mark decimals or thousands"
        else:
            return
        raise row_fault(path, row, f"the score {written!r} {cause}; write each score as 1234.5")
