"""Reading each file once: labels and facets into memory, and texts into a mapped file."""

import hashlib
from array import array
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aigt_plugin.corpora import formats
from aigt_plugin.corpora.formats import Layout, Meaning
from aigt_plugin.corpora.mapped import memory_mapped
from aigt_plugin.corpora.records import Records, open_data, read_records
from aigt_plugin.corpora.rows import (
    HUMAN,
    UNLABELLED,
    Rows,
    Stage,
    bytes_hash,
    digest,
    repeated,
)
from aigt_plugin.corpora.sampling import VALID_SHARE, split_off
from aigt_plugin.corpora.sources import FileSpec, locate
from aigt_plugin.corpora.tables import Columns, Record, cell_text, row_fault
from aigt_plugin.errors import AigtError


class Library:
    """The files of one run. Each is parsed once, however many tasks use it."""

    def __init__(self) -> None:
        self._opened: dict[tuple[Any, ...], Rows] = {}

    def open(
        self,
        file: FileSpec,
        *,
        base: Path | None = None,
        facets: Collection[str] = (),
        labelled: bool = True,
    ) -> Rows:
        """All rows of `file`. `facets` are further columns to keep from a user's table."""
        path = locate(file, base)
        extra = sorted(set(facets) - set(formats.TABLE_FACETS)) if file.format == "table" else []
        key = (path.resolve(), file, labelled, *extra)
        if key not in self._opened:
            layout = formats.LAYOUTS.get(file.format) or formats.table_layout(file, extra)
            if not labelled:
                layout = Layout(
                    layout.text, (), _nothing, id=layout.id, ids_are_global=layout.ids_are_global
                )
            with closing(_records(file, path, base, layout)) as records:
                rows = _Indexer(layout, path, file.name).rows(records)
            self._opened[key] = rows.noting(**_provenance(file, path, len(rows)))
        return self._opened[key]


def read_labelled(
    path: Path | str,
    *,
    text: str | None = None,
    label: str | None = None,
    machine_label: str | Collection[str] | None = None,
    document: str | None = None,
    seed: int = 0,
) -> Stage:
    """A user's table, with a fifth of each class split off for validation."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise AigtError(f"there is no file at {path}")
    # Only the file's name reaches the provenance, which is published on a head's card.
    entry = {"path": path.name, "text": text, "label": label, "machine_label": machine_label}
    rows = Library().open(
        FileSpec.parse(entry | {"document": document}, str(path)), base=path.parent
    )
    return Stage(*split_off(rows, VALID_SHARE, seed))


def read_unlabelled(file: FileSpec, library: Library) -> Rows:
    """Ids and texts alone; every label is -1."""
    return library.open(file, labelled=False)


def _nothing(_: formats.Cells) -> Meaning:
    return UNLABELLED, {}


def _records(file: FileSpec, path: Path, base: Path | None, layout: Layout) -> Records:
    if file.format == "pairs":
        yield from enumerate(formats.unpack_pairs(path, file.name), 1)
    elif file.format == "toefl":
        card = locate(file.beside("name.json"), base)
        yield from enumerate(formats.unpack_toefl(path, card, file.name), 1)
    else:
        id_column = [layout.id] if layout.id else []
        required = [layout.text, *layout.required, *layout.document]
        if layout.ids_are_global:
            required += id_column
        yield from read_records(path, file.name, Columns(required, [*layout.optional, *id_column]))


class _Indexer:
    """Makes a file's rows in one pass, which keeps some tens of bytes a row and no text."""

    def __init__(self, layout: Layout, path: Path, name: str) -> None:
        self._layout, self._path, self._name = layout, path, name
        self._described = (*layout.required, *layout.optional)
        # Rows whose described cells are equal are of one kind, with one label and facets.
        self._kinds: dict[tuple[str | None, ...], int] = {}
        self._meanings: list[Meaning] = []
        self._copied_values: dict[str, int] = {}
        self._kind_codes, self._copied_codes = array("i"), array("i")
        self._numbers, self._keys, self._documents, self._contents = (array("Q") for _ in range(4))

    def rows(self, records: Records) -> Rows:
        ids, texts = memory_mapped(self._ids_and_texts(records), self._name)
        keys, documents = np.asarray(self._keys), np.asarray(self._documents)
        if not len(keys):
            raise AigtError(f"{self._path} has no rows")
        if (documents == digest("")).all():
            raise AigtError(f"{self._path}: the column {self._layout.text!r} is empty in every row")
        if pair := repeated(keys):
            first, second = (self._numbers[position] for position in pair)
            row_id = ids[pair[0]].removeprefix(f"{self._name}#")
            cause = f"duplicate id {row_id!r}, which row {first} has too"
            raise row_fault(self._path, second, cause)
        labels, facets = self._labels_and_facets()
        return Rows(texts, labels, facets, ids, {}, keys, documents, np.asarray(self._contents))

    def _ids_and_texts(self, records: Records) -> Iterator[tuple[str, bytes]]:
        for row, record in records:
            try:
                self._kind_codes.append(self._kind(record))
                row_id = self._id(record)
                text = cell_text(record[self._layout.text])
                self._documents.append(self._document(record, text))
                if self._layout.copied_facet:
                    value, codes = cell_text(record[self._layout.copied_facet]), self._copied_values
                    self._copied_codes.append(codes.setdefault(value, len(codes)))
            except AigtError as error:
                raise row_fault(self._path, row, error) from None
            self._numbers.append(row)
            self._keys.append(digest(row_id))
            self._contents.append(bytes_hash(encoded := text.encode()))
            yield row_id, encoded

    def _kind(self, record: Record) -> int:
        kind = tuple([cell_text(record[c]) if c in record else None for c in self._described])
        if kind not in self._kinds:
            cells = zip(self._described, kind, strict=True)
            filled = {c: normalize("NFC", cell.strip()) for c, cell in cells if cell is not None}
            self._meanings.append(self._layout.describe(filled))
            self._kinds[kind] = len(self._kinds)
        return self._kinds[kind]

    def _id(self, record: Record) -> str:
        stated = cell_text(record.get(self._layout.id)).strip() if self._layout.id else ""
        if not self._layout.ids_are_global:
            return f"{self._name}#{stated}" if stated else f"{self._name}:{len(self._numbers) + 1}"
        if not stated:
            raise AigtError("the id is empty")
        return stated

    def _document(self, record: Record, text: str) -> int:
        for column in self._layout.document:
            if name := cell_text(record[column]).strip():
                return digest(self._layout.scope + name)
        return digest(" ".join(text.split()))

    def _labels_and_facets(self) -> tuple[NDArray[np.int8], pd.DataFrame]:
        codes = np.asarray(self._kind_codes)
        labels = np.array([label for label, _ in self._meanings], np.int8)
        by_kind = pd.DataFrame([facets for _, facets in self._meanings]).fillna("")
        if "generator" in by_kind:
            by_kind.loc[labels == HUMAN, "generator"] = "human"
        if "attack" in by_kind:
            by_kind["attack"] = by_kind["attack"].replace("", "none")
        facets = {facet: pd.Categorical(column).take(codes) for facet, column in by_kind.items()}
        if facet := self._layout.copied_facet:
            facets[facet] = pd.Categorical.from_codes(self._copied_codes, list(self._copied_values))
        return labels[codes], pd.DataFrame(facets, range(len(codes)))


def _provenance(file: FileSpec, path: Path, count: int) -> dict[str, Any]:
    """A file is official unless it differs from a row count or a hash that the task states."""
    official = file.rows in (None, count)
    if official and file.sha256:
        with open_data(path) as content:
            official = hashlib.file_digest(content, "sha256").hexdigest() == file.sha256
    return {
        "file": file.name,
        "rows_in_file": count,
        "rows_selected": count,
        "rows_used": count,
        "official": official,
        "sampled": False,
        "licence": file.licence,
    }
