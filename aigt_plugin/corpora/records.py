"""CSV, JSON and Parquet as records that can be read again, one at a time, by their place.

Nothing here guesses a type: every cell of a CSV file and every JSON number stays as written.
"""

import csv
import io
import json
import os
import re
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from aigt_plugin.errors import AigtError
from aigt_plugin.locations import cache_dir

Record = Mapping[str, Any]
"""Cells by `column_key`."""

Placed = tuple[int, int, int, Record]
"""A record's row number as an editor or a spreadsheet shows it, its span in bytes, and itself."""

HEADER_WITHIN = 20
_DELIMITERS = ",\t;|"
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|!--)", re.IGNORECASE)
_decode_json = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "").decode


def column_key(name: str) -> str:
    return name.strip().casefold()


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


def missing_columns(required: Collection[str], found: Collection[str]) -> str:
    if {"human_text", "machine_text"} <= set(found):
        return (
            "human_text and machine_text share a row, as in the first, paired release of M4. "
            "That is not M4GT-Bench, whose files (SubtaskA.jsonl, SubtaskA_multilingual.jsonl) "
            "have one text and one label a row, as every labelled file must"
        )
    missing = " or ".join(repr(name) for name in required if name not in found)
    return f"there is no column {missing}; the columns are {str(list(found))[1:-1]:.300}"


class Records(ABC):
    """An open file, which is streamed once and then read by span."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file, self.name = file, name
        self._stamp = self._current_stamp()
        self._position = 0
        weakref.finalize(self, file.close)

    @abstractmethod
    def __iter__(self) -> Iterator[Placed]: ...

    @abstractmethod
    def _parse(self, written: str) -> Record: ...

    def at(self, start: int, end: int) -> Record:
        written = os.pread(self.file.fileno(), end - start, start)
        if self._current_stamp() != self._stamp:
            raise AigtError(f"{self.name} was changed while it was in use; run again")
        return self._parse(written.decode("utf-8-sig" if start == 0 else "utf-8"))

    def fault(self, row: int, cause: str) -> AigtError:
        return AigtError(f"{self.name}, row {row}: {cause}")

    @property
    def size(self) -> int:
        return self._stamp[0]

    def _current_stamp(self) -> tuple[int, int]:
        status = os.fstat(self.file.fileno())
        return status.st_size, status.st_mtime_ns

    def _lines(self) -> Iterator[str]:
        """Lines from the top, with `_position` at the end of the last one given."""
        self._position = 0
        os.lseek(self.file.fileno(), 0, os.SEEK_SET)
        # Bytes that are not UTF-8 pass the decoder and fail `encode`, which knows their line.
        with open(
            self.file.fileno(),
            encoding="utf-8",
            errors="surrogateescape",
            newline="",
            closefd=False,
        ) as lines:
            for number, line in enumerate(lines, 1):
                try:
                    self._position += len(line) if line.isascii() else len(line.encode())
                except UnicodeEncodeError:
                    raise AigtError(
                        f"{self.name}, line {number}: this is not UTF-8; save the file as UTF-8"
                    ) from None
                yield line.removeprefix("\ufeff") if number == 1 else line


class Delimited(Records):
    """The header is the first line that names every required column, and sets the delimiter."""

    def __init__(
        self, file: BinaryIO, name: str, required: Collection[str], wanted: Collection[str]
    ) -> None:
        super().__init__(file, name)
        csv.field_size_limit(2**31 - 1)
        self._header_row, self._dialect, self._columns = self._find_header(required)
        for column in wanted:
            if self._columns.count(column) > 1:
                raise self.fault(self._header_row, f"two columns are named {column!r}")

    def _find_header(self, required: Collection[str]) -> tuple[int, dict[str, Any], list[str]]:
        nearest: list[str] = []
        for row, line in enumerate(islice(self._lines(), HEADER_WITHIN), 1):
            if "\0" in line and row == 1:
                raise self.fault(row, "this is not UTF-8; save the file as UTF-8")
            splits = {
                delimiter: [
                    column_key(cell)
                    for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                ]
                for delimiter in _DELIMITERS
            }
            for delimiter, columns in splits.items():
                if set(required) <= set(columns):
                    padded = line.count(f"{delimiter} ") == len(columns) - 1 > 0
                    return row, {"delimiter": delimiter, "skipinitialspace": padded}, columns
            nearest = nearest or max(splits.values(), key=len)
        raise self.fault(1, missing_columns(required, nearest))

    def __iter__(self) -> Iterator[Placed]:
        lines, row, width = self._lines(), self._header_row, len(self._columns)
        list(islice(lines, row))
        start = self._position
        try:
            for cells in csv.reader(lines, strict=True, **self._dialect):
                row += 1
                if any(map(str.strip, cells)):
                    if len(cells) != width:
                        self._check_width(row, cells)
                    yield row, start, self._position, dict(zip(self._columns, cells, strict=False))
                start = self._position
        except csv.Error as error:
            cause = f"a quotation mark inside a quoted cell must be doubled ({error})"
            if "end of data" in str(error):
                cause = "the file ends inside a quoted cell: it is cut off, or a quote is missing"
            raise self.fault(row + 1, cause) from None

    def _check_width(self, row: int, cells: list[str]) -> None:
        width = len(self._columns)
        if any(cells[width:]) or any(self._columns[len(cells) :]):
            raise self.fault(
                row,
                f"{len(cells)} cells under a header of {width}: the file is cut off, "
                "or a text with a delimiter or a line break in it is not in quotes",
            )

    def _parse(self, written: str) -> Record:
        cells = next(csv.reader(io.StringIO(written, newline=""), **self._dialect))
        return dict(zip(self._columns, cells, strict=False))


class JsonLines(Records):
    @classmethod
    def spooled(cls, records: Iterable[Any], name: str) -> "JsonLines":
        """Records that have no span in their own file, copied to a file that has no name."""
        # Not the system's temporary folder, which is often held in memory.
        cache_dir().mkdir(parents=True, exist_ok=True)
        file = tempfile.TemporaryFile(dir=cache_dir())  # noqa: SIM115
        file.writelines(f"{json.dumps(record, default=str)}\n".encode() for record in records)
        file.flush()
        return cls(file, name)

    def __iter__(self) -> Iterator[Placed]:
        start = 0
        for row, line in enumerate(self._lines(), 1):
            if line.strip():
                try:
                    record = self._parse(line)
                except json.JSONDecodeError as error:
                    raise self.fault(
                        row,
                        f"expected one whole JSON object, got {line.strip()!r:.40} ({error.msg}). "
                        "The file is cut off, or is not JSON Lines",
                    ) from None
                except (ValueError, RecursionError) as error:
                    raise self.fault(row, str(error)) from None
                yield row, start, self._position, record
            start = self._position

    def _parse(self, written: str) -> Record:
        given = _decode_json(written)
        if not isinstance(given, dict):
            raise ValueError(f"a row must be one JSON object (got {written.strip():.40})")
        record = {column_key(name): value for name, value in given.items()}
        if len(record) < len(given):
            raise ValueError(f"two of the columns {list(given)} differ only in case or spaces")
        return record


def load_json(path: Path) -> Any:
    try:
        return _decode_json(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise AigtError(f"{path}: this is not UTF-8; save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise AigtError(
            f"{path}: this is not one whole JSON value ({error}). "
            "It is cut off, or it has one object a line and must be named .jsonl"
        ) from None


def open_records(
    path: Path, name: str, required: Collection[str], wanted: Collection[str]
) -> Records:
    """Open `path` as the suffix of `name` says. Columns that are not `wanted` may be left out."""
    match PurePath(name).suffix.lower():
        case ".csv" | ".tsv":
            return Delimited(path.open("rb"), str(path), required, wanted)
        case ".jsonl" | ".ndjson":
            return JsonLines(path.open("rb"), str(path))
        case ".json":
            if not isinstance(objects := load_json(path), list):
                raise AigtError(f"{path}: a .json file must hold a list with an object a row")
            return JsonLines.spooled(objects, str(path))
        case ".parquet":
            return JsonLines.spooled(_parquet_records(path, required, wanted), str(path))
    raise AigtError(f"{name}: a table's name must end in .csv, .tsv, .jsonl, .json or .parquet")


def _parquet_records(
    path: Path, required: Collection[str], wanted: Collection[str]
) -> Iterator[dict[str, Any]]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            if not set(required) <= set(found := [column_key(name) for name in names]):
                raise AigtError(f"{path}: {missing_columns(required, found)}")
            columns = [name for name in names if column_key(name) in wanted]
            for batch in file.iter_batches(1024, columns=columns):
                for record in batch.to_pylist():
                    yield {
                        name: value.decode() if isinstance(value, bytes) else value
                        for name, value in record.items()
                    }
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise AigtError(f"{path}: this Parquet file is cut off or damaged ({error})") from None
