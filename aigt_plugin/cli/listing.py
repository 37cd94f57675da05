"""Prints verdicts as they come: a table for people, JSON Lines or CSV."""

import csv
import io
import json
import os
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
_HEADER = _ROW.format("verdict", "p_value", "score", "tokens", "id")


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


def printed(
    verdicts: Iterable[Verdict], form: Format, to_the_end: bool = False
) -> Iterator[Verdict]:
    """Each verdict again, once it is printed. `to_the_end` outlasts a reader that has left."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if form != Format.jsonl:
        print(",".join(FIELDS) if form == Format.csv else _HEADER)
    for verdict in verdicts:
        try:
            _print(verdict, form)
        except BrokenPipeError:
            if not to_the_end:
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        yield verdict


def _print(verdict: Verdict, form: Format) -> None:
    record: dict[str, Any] = {name: getattr(verdict, name) for name in FIELDS}
    if form == Format.jsonl:
        more = {"unjudged_tokens": verdict.unjudged_tokens, "passages": _driving(verdict)}
        print(json.dumps(record | more))
    elif form == Format.csv:
        row = record | {"id": _inert(verdict.id)}
        csv.writer(sys.stdout, lineterminator="\n").writerow(row.values())
    else:
        print(*_lines(verdict), sep="\n")
    sys.stdout.flush()


def visible(text: str) -> str:
    """With no character that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _inert(cell: str) -> str:
    """A spreadsheet shows it as text, and runs nothing."""
    cell = visible(cell)
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _driving(verdict: Verdict) -> list[dict[str, Any]]:
    return [
        {"number": number, "p_value": each.p_value, "score": each.score, "text": each.text}
        for number, each in enumerate(verdict.passages, 1)
        if each.flagged
    ]


def _lines(verdict: Verdict) -> Iterator[str]:
    figures = ("", "")
    if verdict.score is not None:
        figures = (f"{verdict.p_value:.2g}", f"{verdict.score:.2f}")
    yield _ROW.format(verdict.verdict, *figures, verdict.n_tokens, visible(verdict.id))
    if verdict.unjudged_tokens:
        yield f"    {verdict.unjudged_tokens:,} more tokens are out of range, and were not judged"
    driving, count = _driving(verdict), len(verdict.passages)
    if count > 1:
        for each in sorted(driving, key=lambda each: -each["score"])[:_PASSAGES_SHOWN]:
            opening = textwrap.shorten(visible(each["text"]), 60, placeholder="...")
            yield f"    passage {each['number']} of {count}: {opening}"
        if len(driving) > _PASSAGES_SHOWN:
            yield f"    and {len(driving) - _PASSAGES_SHOWN} more passages"
