"""Parquet files and Excel workbooks as records. Both need a file that can seek."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from openpyxl import load_workbook
lazy from openpyxl.utils.escape import unescape

from aigt_plugin.corpora.tables import HEADER_WITHIN, Columns, Numbered, Table, column_key
from aigt_plugin.errors import AigtError

MAX_WORKBOOK_BYTES = 500_000_000


class Parquet(Table):
    def __iter__(self) -> Iterator[Numbered]:
        for row, cells in enumerate(self._rows(), 1):
            try:
                values = [v.decode() if isinstance(v, bytes) else v for v in cells.values()]
            except UnicodeDecodeError:
                yield row, self.fault(row, "a cell holds bytes that are not UTF-8 text")
            else:
                yield row, dict(zip(map(column_key, cells), values, strict=True))

    def _rows(self) -> Iterator[dict[str, Any]]:
        try:
            file = pq.ParquetFile(self.file, buffer_size=1 << 20, pre_buffer=False)
            names = file.schema_arrow.names
            if not self.columns.are_in(header := [column_key(name) for name in names]):
                raise AigtError(f"{self.name}: {self.columns.missing_from(header)}")
            self._refuse_repeated_columns(1, header)
            wanted = [name for name in names if column_key(name) in self.columns]
            for batch in file.iter_batches(256, columns=wanted, use_threads=False):
                yield from batch.to_pylist()
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise AigtError(
                f"{self.name}: this Parquet file is cut off or damaged ({error})"
            ) from None


@contextmanager
def office_faults(name: str, suffix: str) -> Iterator[None]:
    """Zip, XML and spreadsheet libraries meet damage with exceptions of any type."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except AigtError:
        raise
    except Exception as error:
        locked = "has a password, " if isinstance(error, BadZipFile) else ""
        raise AigtError(
            f"{name}: this file {locked}is damaged or is not really {suffix} ({error}); "
            f"open it and save a plain {suffix} copy"
        ) from None


class Sheet(Table):
    """A worksheet. A formula counts as the value that was last saved for it."""

    def __init__(self, file: BinaryIO, name: str, columns: Columns, sheet: Any) -> None:
        super().__init__(file, name, columns)
        # Some programs state a wrong size, at which the library would stop.
        sheet.reset_dimensions()
        self.title, self._rows = sheet.title, enumerate(sheet.iter_rows(), 1)
        self.top: list[list[str]] = []
        self.has_header = False
        for _, cells in islice(self._rows, HEADER_WITHIN):
            names = [column_key(_written(cell)) for cell in cells]
            self.has_header = columns.is_header(names, self.top)
            self.top.append(names)
            if self.has_header:
                break

    def __iter__(self) -> Iterator[Numbered]:
        header = self.top[-1]
        self._refuse_repeated_columns(len(self.top), header)
        wanted = {name: index for index, name in enumerate(header) if name in self.columns}
        for row, cells in iter(self._next_row, None):
            if any(_written(cell).strip() for cell in cells):
                by_name = {
                    name: cells[index] for name, index in wanted.items() if index < len(cells)
                }
                failed = [c for c in self.columns.required if _is_error(by_name.get(c))]
                if failed:
                    cause = f"the column {failed[0]!r} holds the error {by_name[failed[0]].value}"
                    yield row, self.fault(row, cause)
                else:
                    yield row, {name: _written(by_name.get(name)) for name in wanted}

    def _next_row(self) -> tuple[int, Any] | None:
        with office_faults(self.name, ".xlsx"):
            return next(self._rows, None)


def _is_error(cell: Any) -> bool:
    return cell is not None and cell.data_type == "e"


def _written(cell: Any) -> str:
    if cell is None or cell.value is None:
        return ""
    if isinstance(cell.value, str):
        # Excel stores a carriage return as _x000D_.
        return unescape(cell.value)
    return str(cell.value).lower().removesuffix(" 00:00:00")


def open_sheets(file: BinaryIO, name: str, columns: Columns) -> list[Table]:
    """The visible sheets that have the required columns."""
    with office_faults(name, ".xlsx"):
        if sum(part.file_size for part in ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
            raise AigtError(
                f"{name}: a workbook may unzip to {MAX_WORKBOOK_BYTES:,} bytes; save it as CSV"
            )
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheets = [Sheet(file, name, columns, sheet) for sheet in visible]
    if not (tables := [sheet for sheet in sheets if sheet.has_header]):
        firsts = [next(filter(any, sheet.top), []) for sheet in sheets]
        raise AigtError(f"{name}: {columns.missing_from(max(firsts, key=len, default=[]))}")
    if len(tables) > 1:
        for sheet in tables:
            sheet.name = f"{name}[{sheet.title}]"
    return list(tables)
