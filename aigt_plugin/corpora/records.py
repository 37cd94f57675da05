"""Opening a table of any kind, and reading its records again, one at a time, by their place."""

import json
import os
import re
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from aigt_plugin.corpora.binary_tables import Parquet, open_sheets
from aigt_plugin.corpora.tables import (
    JSON,
    NOT_UTF8,
    Columns,
    Delimited,
    Json,
    JsonLines,
    LineTable,
    Record,
    Table,
)
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import cache_dir

Placed = tuple[int, int, int, Record]
"""A record's row number, its span in bytes, and itself."""

_TABLES: dict[str, type[Table]] = {
    "csv": Delimited,
    "tsv": Delimited,
    "jsonl": JsonLines,
    "ndjson": JsonLines,
    "json": Json,
    "parquet": Parquet,
}
TABLE_KINDS = (*_TABLES, "xlsx")
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|!--)", re.IGNORECASE)


def kind_of(name: str) -> str:
    return PurePath(name).suffix.lower().removeprefix(".")


def open_tables(file: BinaryIO, name: str, kind: str, columns: Columns) -> list[Table]:
    """One table, unless `file` is a workbook with several."""
    if kind == "xlsx":
        return open_sheets(file, name, columns)
    return [_TABLES[kind](file, name, columns)]


def refuse_placeholder(path: Path, name: str) -> None:
    """Refuse what a failed download leaves where the data should be."""
    with path.open("rb") as file:
        head = file.read(1024)
    if _WEB_PAGE.match(head):
        raise AigtError(f"{name} is an HTML page, not the data; download the raw file")
    if head.startswith(b"version https://git-lfs"):
        raise AigtError(f"{name} is a Git LFS pointer, not the data; run `git lfs pull`")
    if not head:
        raise AigtError(f"{name} is empty")


def _sound(table: Table) -> Iterator[tuple[int, Record]]:
    for row, record in table:
        if isinstance(record, AigtError):
            raise record
        yield row, record


class Records:
    """An open file, which is streamed once and then read by span. Any bad row is an error."""

    def __init__(self, table: LineTable) -> None:
        self._table, self.name, self.fault = table, table.name, table.fault
        self._stamp = self._current_stamp()
        weakref.finalize(self, table.file.close)

    @classmethod
    def spooled(cls, rows: Iterable[tuple[int, Any]], name: str) -> Records:
        """Numbered records that have no span in their own file, copied to a file with no name."""
        # Not the system's temporary folder, which is often held in memory.
        cache_dir().mkdir(parents=True, exist_ok=True)
        file = tempfile.TemporaryFile(dir=cache_dir())  # noqa: SIM115
        last = 0
        for row, record in rows:
            # Empty lines keep each record at its own row number.
            file.write(b"\n" * (row - last - 1) + f"{json.dumps(record, default=str)}\n".encode())
            last = row
        file.seek(0)
        return cls(JsonLines(file, name, Columns(())))

    def __iter__(self) -> Iterator[Placed]:
        for row, record in _sound(self._table):
            yield row, self._table.start, self._table.end, record

    def at(self, start: int, end: int) -> Record:
        written = os.pread(self._table.file.fileno(), end - start, start)
        if self._current_stamp() != self._stamp:
            raise AigtError(f"{self.name} was changed while it was in use; run again")
        return self._table.parse(written.decode("utf-8-sig" if start == 0 else "utf-8"))

    @property
    def size(self) -> int:
        return self._stamp[0]

    def _current_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._table.file.fileno())
        return status.st_size, status.st_mtime_ns


def load_json(path: Path) -> Any:
    try:
        return JSON.decode(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise AigtError(f"{path}: {NOT_UTF8}") from None
    except (ValueError, RecursionError) as error:
        raise AigtError(f"{path}: this is cut off, or is not one JSON value ({error})") from None


def open_records(path: Path, name: str, columns: Columns) -> Records:
    """Open `path` as the suffix of `name` says."""
    if (kind := kind_of(name)) not in TABLE_KINDS:
        raise AigtError(f"{name}: a table's name must end in .{', .'.join(TABLE_KINDS)}")
    table, *others = open_tables(path.open("rb"), str(path), kind, columns)
    if isinstance(table, LineTable):
        return Records(table)
    with table.file:
        if others:
            raise AigtError(
                f"{table.name} and {others[0].name} are both tables of texts; "
                "save the sheet that you mean as a file of its own"
            )
        return Records.spooled(_sound(table), str(path))


def read_records(path: Path, name: str, columns: Columns) -> Iterator[tuple[int, Record]]:
    """The numbered records of `path`, read as the suffix of `name` says. A bad row is an error."""
    if (kind := kind_of(name)) not in TABLE_KINDS:
        raise AigtError(f"{name}: a table's name must end in .{', .'.join(TABLE_KINDS)}")
    required, row = set(columns.required), 0
    try:
        refuse_placeholder(path, str(path))
        with path.open("rb") as file:
            table, *others = open_tables(file, str(path), kind, columns)
            if others:
                raise AigtError(
                    f"{table.name} and {others[0].name} are both tables of texts; "
                    "save the sheet that you mean as a file of its own"
                )
            for row, record in _sound(table):
                if not required <= record.keys():
                    raise table.fault(row, columns.missing_from(record))
                yield row, record
    except OSError as error:
        raise AigtError(f"could not read {path}: {error}") from error
    if not row:
        raise AigtError(f"{path} has no rows")
