"""Opening a table of any kind, and reading it as records."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from tqdm import tqdm

from aigt_plugin.corpora.binary_tables import Parquet, open_sheets
from aigt_plugin.corpora.tables import (
    JSON,
    NOT_UTF8,
    Columns,
    Delimited,
    Json,
    JsonLines,
    Record,
    Table,
)
from aigt_plugin.errors import AigtError

Records = Generator[tuple[int, Record]]
"""Records with their row numbers. Close it, or after an error Windows keeps the file locked."""

_TABLES: dict[str, type[Table]] = {
    "csv": Delimited,
    "tsv": Delimited,
    "jsonl": JsonLines,
    "ndjson": JsonLines,
    "json": Json,
    "parquet": Parquet,
}
TABLE_KINDS = (*_TABLES, "xlsx")
_ROWS_PER_UPDATE = 1000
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


@contextmanager
def open_data(path: Path) -> Iterator[BufferedReader]:
    """Open a file of data. A failure to read it is an `AigtError`."""
    try:
        refuse_placeholder(path, str(path))
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise AigtError(f"could not read {path}: {error}") from error


def load_json(path: Path) -> Any:
    try:
        with open_data(path) as file:
            return JSON.decode(file.read().decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise AigtError(f"{path}: {NOT_UTF8}") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise AigtError(f"{path}: this is cut off, or is not one JSON value ({error})") from None


def read_records(path: Path, name: str, columns: Columns) -> Records:
    """The numbered records of `path`, read as the suffix of `name` says. A bad row is an error."""
    required = set(columns.required)
    with open_data(path) as file:
        if (kind := kind_of(name)) not in TABLE_KINDS:
            raise AigtError(f"{name}: a table's name must end in .{', .'.join(TABLE_KINDS)}")
        table, *others = open_tables(file, str(path), kind, columns)
        if others:
            raise AigtError(
                f"{table.name} and {others[0].name} are both tables of texts; "
                "save the sheet that you mean as a file of its own"
            )
        size = path.stat().st_size
        with tqdm(desc=f"Reading {name}", total=size, unit="B", unit_scale=True, delay=3) as bar:
            for row, record in table:
                if isinstance(record, AigtError):
                    raise record
                if not required <= record.keys():
                    raise table.fault(row, columns.missing_from(record))
                if row % _ROWS_PER_UPDATE == 0:
                    bar.update(file.tell() - bar.n)
                yield row, record
            bar.update(size - bar.n)
