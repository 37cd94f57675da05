"""Each file to its documents, or to the reason why it has none."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from aigt_plugin.corpora.records import TABLE_KINDS, kind_of, open_tables
from aigt_plugin.corpora.tables import HEADER_WITHIN, Columns, Record, Table, cell_text, column_key
from aigt_plugin.documents.limits import MAX_CHARACTERS, MAX_FILE_BYTES, MAX_TEXT_BYTES, refuse_over
from aigt_plugin.documents.pdf import read_pdf
from aigt_plugin.documents.plain import read_markdown, read_text
from aigt_plugin.documents.walking import STDIN, InputFile, find_files
from aigt_plugin.documents.word import read_word
from aigt_plugin.documents.wrapping import unwrap
from aigt_plugin.errors import AigtError

_PROSE = {
    "txt": (read_text, MAX_TEXT_BYTES),
    "md": (read_markdown, MAX_TEXT_BYTES),
    "docx": (read_word, MAX_FILE_BYTES),
    "pdf": (read_pdf, MAX_FILE_BYTES),
}
KINDS = (*_PROSE, *TABLE_KINDS)
_ALIASES = {"": "txt", "text": "txt", "markdown": "md"}
_ADVICE = {
    "doc docm dot dotx odt rtf pages wpd gdoc": "save it as .docx",
    "xls xlsm xlsb ods numbers gsheet": "save it as .xlsx or .csv",
    "png jpg jpeg gif tif tiff bmp heic webp": "it is a picture, so ask for the typed document",
    "zip gz bz2 xz zst tar tgz 7z rar": "unpack it first",
}


@dataclass(frozen=True)
class Document:
    id: str
    text: str


@dataclass(frozen=True)
class Unreadable:
    id: str
    cause: str
    """A whole message, which names the file, the row and the fix."""


def read_documents(
    sources: Sequence[str | Path],
    *,
    text: str | None = None,
    id: str | None = None,
    kind: str | None = None,
) -> Iterator[Document | Unreadable]:
    """The documents in files, folders and "-" (standard input), in order and one at a time.

    `text` and `id` name a table's columns. `kind`, one of `KINDS`, overrides every suffix.
    A missing source or an empty folder is an error of this call, not of the iteration.
    """
    if kind and _kind(kind) not in KINDS:
        raise AigtError(f"unknown kind {kind!r}; the kinds are {', '.join(KINDS)}")
    files = find_files([sources] if isinstance(sources, str | Path) else sources)
    kinds = [_kind(kind or kind_of(file.path)) for file in files]
    reader = _Reader(text, id, several_tables=sum(name in TABLE_KINDS for name in kinds) > 1)
    return (item for pair in zip(files, kinds, strict=True) for item in reader.file(*pair))


def _kind(suffix: str) -> str:
    suffix = suffix.lower().removeprefix(".")
    return _ALIASES.get(suffix, suffix)


def _open(path: str) -> BinaryIO:
    if path != STDIN:
        return Path(path).open("rb")
    if sys.stdin is None:
        raise AigtError("standard input is closed")
    return io.BufferedReader(_Borrowed(sys.stdin.buffer))


class _Borrowed(io.RawIOBase):
    """A stream whose closing leaves its source open."""

    def __init__(self, source: BinaryIO) -> None:
        self.readinto = source.readinto1  # type: ignore[attr-defined, method-assign]

    def readable(self) -> bool:
        return True


def _whole(file: BinaryIO, limit: int, name: str) -> bytes:
    if file.seekable():
        refuse_over(limit, os.fstat(file.fileno()).st_size, "bytes", name)
    content = file.read(limit + 1)
    refuse_over(limit, len(content), "bytes", name)
    return content


class _Reader:
    def __init__(self, text: str | None, id: str | None, *, several_tables: bool) -> None:
        self._text, self._id = column_key(text or "text"), column_key(id or "id")
        self._columns = Columns([self._text, self._id] if id else [self._text], [self._id])
        self._several_tables = several_tables

    def file(self, source: InputFile, kind: str) -> Iterator[Document | Unreadable]:
        # A name from another system's archive may not be UTF-8, and could then not be printed.
        name = os.fsencode(source.path).decode(errors="backslashreplace")
        try:
            if source.fault:
                raise AigtError(f"{name}: {source.fault}")
            if kind not in KINDS:
                advice = (fix for suffixes, fix in _ADVICE.items() if kind in suffixes.split())
                fix = next(advice, "save it as .txt, .md, .docx or .pdf")
                raise AigtError(f"{name}: .{kind} files cannot be read; {fix}")
            with _open(source.path) as file:
                yield from self._content(file, name, kind)
        except AigtError as error:
            yield Unreadable(name, str(error))
        except OSError as error:
            yield Unreadable(name, f"{name}: this cannot be read ({error.strerror or error})")

    def _content(self, file: BinaryIO, name: str, kind: str) -> Iterator[Document | Unreadable]:
        if kind in _PROSE:
            read, limit = _PROSE[kind]
            text = unwrap(read(content, name)) if (content := _whole(file, limit, name)) else ""
            refuse_over(MAX_CHARACTERS, len(text), "characters", name)
            yield Document(name, text)
            return
        if kind in ("parquet", "xlsx") and not file.seekable():
            file = io.BytesIO(_whole(file, MAX_FILE_BYTES, name))
        tables, rows = open_tables(file, name, kind, self._columns), 0
        for table in tables:
            for item in self._rows(table, self._several_tables or len(tables) > 1):
                rows += 1
                yield item
        if not rows:
            raise AigtError(f"{name} has no rows")

    def _rows(self, table: Table, qualified: bool) -> Iterator[Document | Unreadable]:
        has_record = False
        for count, (row, record) in enumerate(table, 1):
            if not isinstance(record, AigtError) and not self._columns.are_in(record):
                record = table.fault(row, self._columns.missing_from(record))
            if not isinstance(record, AigtError):
                has_record = True
                yield self._document(table, row, record, qualified)
            elif has_record or count < HEADER_WITHIN:
                yield Unreadable(f"{table.name}:{row}", str(record))
            else:
                raise AigtError(f"{record}. No row before it could be read, so the rest is left")

    def _document(
        self, table: Table, row: int, record: Record, qualified: bool
    ) -> Document | Unreadable:
        name = f"{table.name}:{row}"
        try:
            if row_id := cell_text(record.get(self._id)).strip():
                name = f"{table.name}#{row_id}" if qualified else row_id
            text = cell_text(record[self._text])
            refuse_over(MAX_CHARACTERS, len(text), "characters", f"the column {self._text!r}")
        except AigtError as error:
            return Unreadable(name, str(table.fault(row, error)))
        return Document(name, text)
