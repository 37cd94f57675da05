"""Tables of text (CSV, JSON and JSON Lines) as records, in one pass that never seeks.

Nothing here guesses a type: every cell of a CSV file and every JSON number stays as written.
"""

import csv
import io
import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, BinaryIO

from aigt_plugin.errors import AigtError

Record = Mapping[str, Any]
"""Cells by `column_key`."""

Numbered = tuple[int, Record | AigtError]
"""A row's number as an editor or a spreadsheet shows it, and its cells or its own fault."""

HEADER_WITHIN = 20
MAX_ROW = 32_000_000
NOT_UTF8 = 'this is not UTF-8; save the file as UTF-8 (in Excel, "CSV UTF-8")'
_TOO_LONG = f"a row may have {MAX_ROW:,} bytes, and this one has more or never ends"
_DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"
_CODE_FENCE = "```"
_VISIBLE = re.compile(r"\S")
JSON = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda word: "" if word == "NaN" else word
)


def column_key(name: str) -> str:
    return name.strip().casefold()


def row_fault(file: object, row: int, cause: object) -> AigtError:
    return AigtError(f"{file}, row {row}: {cause}")


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no tokenizer accepts.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list | dict):
        raise AigtError(f"expected one value, not a list or an object (got {value!r:.60})")
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Columns:
    """The columns to read. Others may be left out of a record."""

    required: Collection[str]
    optional: Collection[str] = ()

    def __contains__(self, column: str) -> bool:
        return column in self.required or column in self.optional

    def are_in(self, header: Collection[str]) -> bool:
        return all(column in header for column in self.required)

    def missing_from(self, header: Collection[str]) -> str:
        if len(self.required) > 1 and {"human_text", "machine_text"} <= set(header):
            return (
                "human_text and machine_text share a row, as in the first, paired release of M4. "
                "That is not M4GT-Bench, whose files (SubtaskA.jsonl, SubtaskA_multilingual.jsonl) "
                "have one text and one label a row, as every labelled file must"
            )
        missing = " or ".join(repr(name) for name in self.required if name not in header)
        return f"there is no column {missing}; the columns are {str(list(header))[1:-1]:.300}"

    def is_header(self, cells: Sequence[str], above: Iterable[Sequence[str]]) -> bool:
        """Whether `cells` are the header, with nothing but titles `above`."""
        if not self.are_in(cells):
            return False
        # One name alone may be a value, as "text" is in a column of types. Titles are narrower.
        width = max(2, sum(map(bool, cells)))
        return len(self.required) > 1 or all(sum(map(bool, row)) < width for row in above)


class Table(ABC):
    """A table is read once. It yields a fault of one row, and raises one that ends it."""

    def __init__(self, file: BinaryIO, name: str, columns: Columns) -> None:
        self.file, self.name, self.columns = file, name, columns

    @abstractmethod
    def __iter__(self) -> Iterator[Numbered]: ...

    def fault(self, row: int, cause: object) -> AigtError:
        return row_fault(self.name, row, cause)

    def _refuse_repeated_columns(self, row: int, header: Sequence[str]) -> None:
        for column in header:
            if column in self.columns and header.count(column) > 1:
                raise self.fault(row, f"two columns are named {column!r}")


class LineTable(Table):
    _row_bytes = 0
    """The size of the row that is being read. A subclass resets it after each row."""

    def _lines(self) -> Iterator[str]:
        # Bytes that are not UTF-8 pass the decoder and fail `encode`, which knows their line.
        self._text = io.TextIOWrapper(self.file, "utf-8", "surrogateescape", newline="")
        for number in count(1):
            if not (line := self._text.readline(MAX_ROW + 1)):
                return
            try:
                self._row_bytes += len(line) if line.isascii() else len(line.encode())
            except UnicodeEncodeError:
                raise AigtError(f"{self.name}, line {number}: {NOT_UTF8}") from None
            if self._row_bytes > MAX_ROW:
                raise AigtError(f"{self.name}, line {number}: {_TOO_LONG}")
            if number == 1 and "\0" in line:
                raise self.fault(1, NOT_UTF8)
            yield line.removeprefix("\ufeff") if number == 1 else line


class Delimited(LineTable):
    """The header is the first line that names every required column, and sets the delimiter."""

    def _find_header(self, lines: Iterator[str]) -> int:
        above: dict[str, list[list[str]]] = {delimiter: [] for delimiter in _DELIMITERS}
        for row, line in enumerate(islice(lines, HEADER_WITHIN), 1):
            for delimiter, rows in above.items():
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                header = [column_key(cell) for cell in cells]
                if self.columns.is_header(header, rows):
                    self._refuse_repeated_columns(row, header)
                    self._header = header
                    self._dialect: dict[str, Any] = {
                        # One column does not show its delimiter, so any of them may be unquoted.
                        "delimiter": delimiter if len(header) > 1 else _NO_DELIMITER,
                        "skipinitialspace": line.count(f"{delimiter} ") == len(header) - 1 > 0,
                    }
                    return row
                rows.append(header)
        if not (firsts := [next(filter(any, rows), []) for rows in above.values()])[0]:
            raise AigtError(f"{self.name} has no rows")
        raise self.fault(1, self.columns.missing_from(max(firsts, key=len)))

    def __iter__(self) -> Iterator[Numbered]:
        csv.field_size_limit(2**31 - 1)
        lines = self._lines()
        row = self._find_header(lines)
        width, self._row_bytes = len(self._header), 0
        try:
            for cells in csv.reader(lines, strict=True, **self._dialect):
                row += 1
                is_empty = not any(map(str.strip, cells)) or cells == [_CODE_FENCE]
                # With one column, "" is how writers tell an empty cell from an empty line.
                if not is_empty or (cells == [""] and width == 1):
                    if any(cells[width:]) or any(self._header[len(cells) :]):
                        cause = (
                            f"{len(cells)} cells under a header of {width}: the file is cut off, "
                            "or a text with a delimiter or a line break in it is not in quotes"
                        )
                        yield row, self.fault(row, cause)
                    else:
                        yield row, dict(zip(self._header, cells, strict=False))
                self._row_bytes = 0
        except csv.Error as error:
            cause = f"a quotation mark inside a quoted cell must be doubled ({error})"
            if "end of data" in str(error):
                cause = "the file ends inside a quoted cell: it is cut off, or a quote is missing"
            raise self.fault(row + 1, cause) from None


def _record(parsed: Any) -> Record:
    if not isinstance(parsed, dict):
        raise ValueError(f"a row must be one JSON object (got {parsed!r:.40})")
    record = {column_key(name): value for name, value in parsed.items()}
    if len(record) < len(parsed):
        raise ValueError(f"two of the columns {list(parsed)} differ only in case or spaces")
    return record


class JsonLines(LineTable):
    def __iter__(self) -> Iterator[Numbered]:
        for row, line in enumerate(self._lines(), 1):
            if line.strip():
                try:
                    yield row, _record(JSON.decode(line))
                except json.JSONDecodeError as error:
                    cause = (
                        f"expected one whole JSON object, got {line.strip()!r:.40} ({error.msg}). "
                        "The file is cut off, or is not JSON Lines and must be named .json"
                    )
                    yield row, self.fault(row, cause)
                except (ValueError, RecursionError) as error:
                    yield row, self.fault(row, error)
            self._row_bytes = 0


class Json(Table):
    """A list of objects, or objects one after another, as `datasets` writes under this suffix.

    Streaming parsers refuse the NaN that Python writes for an empty cell, so this feeds `json`.
    """

    def __iter__(self) -> Iterator[Numbered]:
        self._text = io.TextIOWrapper(self.file, "utf-8-sig")
        self._buffer, self._position, row = "", 0, 1
        try:
            for value in self._values():
                try:
                    yield row, _record(value)
                except ValueError as error:
                    yield row, self.fault(row, error)
                row += 1
        except UnicodeError:
            raise AigtError(f"{self.name}: {NOT_UTF8}") from None
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise self.fault(row, f"the file is cut off, or is not JSON ({cause})") from None

    def _values(self) -> Iterator[Any]:
        if not self._take("["):
            while self._peek():
                yield self._value()
            return
        while self._peek() != "]":
            yield self._value()
            if not self._take(","):
                break
        if not self._take("]") or self._peek():
            raise ValueError("expected a comma, or one closing bracket at the end")

    def _read_more(self) -> bool:
        self._buffer, self._position = self._buffer[self._position :], 0
        if len(self._buffer) > MAX_ROW:
            raise ValueError(_TOO_LONG)
        more = self._text.read(max(len(self._buffer), 1 << 16))
        if "\0" in more[:2] and not self._buffer:
            raise UnicodeError
        self._buffer += more
        return bool(more)

    def _peek(self) -> str:
        while not (visible := _VISIBLE.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._read_more():
                return ""
        self._position = visible.start()
        return visible[0]

    def _take(self, mark: str) -> bool:
        taken = self._peek() == mark
        self._position += taken
        return taken

    def _value(self) -> Any:
        while True:
            try:
                value, self._position = JSON.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError:
                if not self._read_more():
                    raise
            else:
                return value
