"""Reading each file once: labels and facets into memory, and the place of each text."""

import hashlib
from array import array
from collections.abc import Collection
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from tqdm import tqdm

from aigt_plugin.corpora import formats
from aigt_plugin.corpora.formats import Layout, Meaning
from aigt_plugin.corpora.records import Records, open_records, refuse_placeholder
from aigt_plugin.corpora.rows import (
    HUMAN,
    UNLABELLED,
    Rows,
    Stage,
    content_hash,
    digest,
    repeated,
)
from aigt_plugin.corpora.sampling import VALID_SHARE, split_off
from aigt_plugin.corpora.sources import FileSpec, locate
from aigt_plugin.corpora.tables import Columns, Record, cell_text
from aigt_plugin.errors import AigtError
from aigt_plugin.lazy import LazyStrings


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
            try:
                rows = _index(_records(file, path, base, layout), layout, file.name)
                self._opened[key] = rows.noting(**_provenance(file, path, len(rows)))
            except OSError as error:
                raise AigtError(f"could not read {path}: {error}") from error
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
    given = {"path": path.name, "text": text, "label": label, "machine_label": machine_label}
    rows = Library().open(
        FileSpec.parse(given | {"document": document}, str(path)), base=path.parent
    )
    return Stage(*split_off(rows, VALID_SHARE, seed))


def read_unlabelled(file: FileSpec, library: Library) -> Rows:
    """Ids and texts alone; every label is -1."""
    return library.open(file, labelled=False)


def _nothing(_: formats.Cells) -> Meaning:
    return UNLABELLED, {}


def _records(file: FileSpec, path: Path, base: Path | None, layout: Layout) -> Records:
    refuse_placeholder(path, str(path))
    if file.format == "pairs":
        return Records.spooled(enumerate(formats.unpack_pairs(path, file.name), 1), str(path))
    if file.format == "toefl":
        card = locate(file.beside("name.json"), base)
        return Records.spooled(enumerate(formats.unpack_toefl(path, card, file.name), 1), str(path))
    optional = [*layout.optional, *filter(None, [layout.id])]
    return open_records(path, file.name, Columns(_required(layout), optional))


def _required(layout: Layout) -> list[str]:
    identity = [layout.id] if layout.id and layout.ids_are_global else []
    return [layout.text, *layout.required, *layout.document, *identity]


def _document(record: Record, layout: Layout) -> int:
    for column in layout.document:
        if name := cell_text(record[column]).strip():
            return digest(layout.scope + name)
    return digest(" ".join(cell_text(record[layout.text]).split()))


def _index(records: Records, layout: Layout, name: str) -> Rows:
    """One pass, which keeps some tens of bytes a row and no text."""
    required, described = _required(layout), (*layout.required, *layout.optional)
    needed = set(required)
    kinds: dict[tuple[str | None, ...], int] = {}
    meanings: list[Meaning] = []
    kind_of, numbers, starts, ends, keys, documents, contents = (array("Q") for _ in range(7))
    own_values: dict[str, int] = {}
    own_codes = array("i")
    ids, id_ends = bytearray(), array("Q", [0])

    bar = tqdm(desc=f"Reading {name}", total=records.size, unit="B", unit_scale=True, delay=3)
    with bar:
        for row, start, end, record in records:
            try:
                if not needed <= record.keys():
                    raise AigtError(Columns(required).missing_from(record))
                kind = tuple([cell_text(record[c]) if c in record else None for c in described])
                if kind not in kinds:
                    cells = zip(described, kind, strict=True)
                    filled = {c: normalize("NFC", v.strip()) for c, v in cells if v is not None}
                    meanings.append(layout.describe(filled))
                    kinds[kind] = len(kinds)
                own_id = cell_text(record.get(layout.id)).strip() if layout.id else ""
                if layout.ids_are_global and not own_id:
                    raise AigtError("the id is empty")
                documents.append(_document(record, layout))
                contents.append(content_hash(cell_text(record[layout.text])))
                if layout.own_facet:
                    value = cell_text(record[layout.own_facet])
                    own_codes.append(own_values.setdefault(value, len(own_values)))
            except AigtError as error:
                raise records.fault(row, str(error)) from None
            if not layout.ids_are_global:
                own_id = f"{name}#{own_id}" if own_id else f"{name}:{len(numbers) + 1}"
            ids += own_id.encode(errors="replace")
            id_ends.append(len(ids))
            keys.append(digest(own_id))
            kind_of.append(kinds[kind])
            numbers.append(row)
            starts.append(start)
            ends.append(end)
            bar.update(end - start)

    def id_at(position: int) -> str:
        return ids[id_ends[position] : id_ends[position + 1]].decode()

    def text_at(position: int) -> str:
        return cell_text(records.at(starts[position], ends[position])[layout.text])

    if not numbers:
        raise AigtError(f"{records.name} has no rows")
    if (np.asarray(documents) == digest("")).all():
        raise AigtError(f"{records.name}: the column {layout.text!r} is empty in every row")
    if pair := repeated(np.asarray(keys)):
        first, second = pair
        twice = id_at(first).removeprefix(f"{name}#")
        raise records.fault(
            numbers[second], f"duplicate id {twice!r}, which row {numbers[first]} has too"
        )
    codes, everything = np.asarray(kind_of).astype(np.intp), range(len(numbers))
    labels = np.array([label for label, _ in meanings], np.int8)
    by_kind = pd.DataFrame([found for _, found in meanings]).fillna("")
    if "generator" in by_kind:
        by_kind.loc[labels == HUMAN, "generator"] = "human"
    if "attack" in by_kind:
        by_kind["attack"] = by_kind["attack"].replace("", "none")
    facets = {facet: pd.Categorical(column).take(codes) for facet, column in by_kind.items()}
    if layout.own_facet:
        facets[layout.own_facet] = pd.Categorical.from_codes(own_codes, list(own_values))
    return Rows(
        LazyStrings(text_at, everything),
        labels[codes],
        pd.DataFrame(facets, everything),
        LazyStrings(id_at, everything),
        {},
        np.asarray(keys),
        np.asarray(documents),
        np.asarray(contents),
    )


def _provenance(file: FileSpec, path: Path, count: int) -> dict[str, Any]:
    """A file is official unless it differs from a row count or a hash that the task states."""
    official = file.rows in (None, count)
    if official and file.sha256:
        with path.open("rb") as content:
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
