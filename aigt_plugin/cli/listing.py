"""Prints verdicts as they come: a table for people, JSON Lines or CSV."""

import csv
import json
import sys
import textwrap
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aigt_plugin.verdicts import Verdict

FIELDS = ("id", "verdict", "p_value", "score", "n_tokens")
_PASSAGES_SHOWN = 3
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")
_ROW = "{:<13}{:>8}{:>8}{:>8}  {}"


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def printed(verdicts: Iterable["Verdict"], form: Format) -> Iterator["Verdict"]:
    """Each verdict again, once it is on standard output."""
    rows = csv.writer(sys.stdout, lineterminator="\n")
    if form == Format.csv:
        rows.writerow(FIELDS)
    elif form == Format.table:
        print(_ROW.format(*FIELDS[1:3], "score", "tokens", "id"))
    for verdict in verdicts:
        record: dict[str, Any] = {name: getattr(verdict, name) for name in FIELDS}
        if form == Format.jsonl:
            print(json.dumps(record | {"passages": _driving(verdict)}))
        elif form == Format.csv:
            rows.writerow((record | {"id": _inert(verdict.id)}).values())
        else:
            print(*_lines(verdict), sep="\n")
        sys.stdout.flush()
        yield verdict


def visible(text: str) -> str:
    """With no character that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _inert(cell: str) -> str:
    """A spreadsheet shows it as text, and runs nothing."""
    cell = visible(cell)
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _driving(verdict: "Verdict") -> list[dict[str, Any]]:
    return [
        {"number": number, "p_value": each.p_value, "score": each.score, "text": each.text}
        for number, each in enumerate(verdict.passages, 1)
        if each.flagged
    ]


def _lines(verdict: "Verdict") -> Iterator[str]:
    figures = ("", "")
    if verdict.score is not None:
        figures = (f"{verdict.p_value:.2g}", f"{verdict.score:.2f}")
    yield _ROW.format(verdict.verdict, *figures, verdict.n_tokens, visible(verdict.id))
    driving, count = _driving(verdict), len(verdict.passages)
    if count > 1:
        for each in sorted(driving, key=lambda each: -each["score"])[:_PASSAGES_SHOWN]:
            opening = textwrap.shorten(visible(each["text"]), 60, placeholder="...")
            yield f"    passage {each['number']} of {count}: {opening}"
        if len(driving) > _PASSAGES_SHOWN:
            yield f"    and {len(driving) - _PASSAGES_SHOWN} more passages"
