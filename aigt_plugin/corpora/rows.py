"""Labelled rows whose texts stay on disk until they are asked for."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from aigt_plugin.errors import AigtError
from aigt_plugin.lazy import LazyStrings, picked
from aigt_plugin.normalize import normalize

HUMAN, MACHINE, UNLABELLED = 0, 1, -1

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]


def content_hash(text: str) -> int:
    """64 bits that are the same on every machine."""
    return bytes_hash(text.encode(errors="surrogatepass"))


def bytes_hash(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest())


def digest(text: str) -> int:
    """A hash that ignores white space at the ends."""
    return content_hash(text.strip())


def _chained(parts: Sequence[Sequence[str]]) -> LazyStrings:
    starts = [0, *accumulate(map(len, parts))]

    def fetch(position: int) -> str:
        part = bisect_right(starts, position) - 1
        return parts[part][position - starts[part]]

    return LazyStrings(fetch, range(starts[-1]))


@dataclass(frozen=True, eq=False, repr=False)
class Rows:
    """Texts with their labels, ids and facets, all in one order."""

    texts: Sequence[str]
    labels: NDArray[np.int8]
    facets: pd.DataFrame
    ids: Sequence[str]
    provenance: dict[str, Any]
    keys: Hashes
    """The hash of each id."""
    documents: Hashes
    """A hash that is equal for rows that no split may part: copies, or texts of one source."""
    contents: Hashes
    """The hash of each text, exactly as it is."""

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        labels: ArrayLike,
        facets: pd.DataFrame | Mapping[str, Sequence[str]] | None = None,
        ids: Sequence[str] | None = None,
        provenance: Mapping[str, Any] | None = None,
    ) -> Rows:
        """Rows whose texts are already in memory."""
        count = len(texts)
        ids = [str(number) for number in range(count)] if ids is None else ids
        columns = {} if facets is None else {name: list(facets[name]) for name in facets}
        classes = np.asarray(labels)
        if {len(classes), len(ids), *map(len, columns.values())} != {count}:
            raise AigtError(f"{count} texts need as many labels, ids and values of each facet")
        if not np.isin(classes, (HUMAN, MACHINE)).all():
            raise AigtError("a label must be 0 (human) or 1 (machine)")
        counts = dict.fromkeys(("rows_in_file", "rows_selected", "rows_used"), count)
        unstated = {"file": None, "official": False, "sampled": False, "licence": None}
        return cls(
            texts,
            classes.astype(np.int8),
            _categorical(pd.DataFrame(columns, index=range(count), dtype=object)),
            ids,
            unstated | counts | dict(provenance or {}),
            keys=np.fromiter(map(digest, ids), np.uint64, count),
            documents=np.fromiter(map(digest, texts), np.uint64, count),
            contents=np.fromiter(map(content_hash, texts), np.uint64, count),
        )

    @classmethod
    def join(cls, parts: Sequence[Rows]) -> Rows:
        """The parts, one after the other. A facet that a part lacks is empty there."""
        if len(parts) == 1:
            return parts[0]
        records = pd.DataFrame([part.provenance for part in parts])
        provenance = {
            **{name: ", ".join(records[name].dropna().unique()) or None for name in _WORDS},
            **{name: int(records[name].sum()) for name in _COUNTS},
            "official": bool(records["official"].all()),
            "sampled": bool(records["sampled"].any()),
        }
        joined = cls(
            _chained([part.texts for part in parts]),
            np.concatenate([part.labels for part in parts]),
            _categorical(pd.concat([part.facets for part in parts], ignore_index=True)),
            _chained([part.ids for part in parts]),
            provenance,
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.documents for part in parts]),
            np.concatenate([part.contents for part in parts]),
        )
        if pair := repeated(joined.keys):
            raise AigtError(f"{provenance['file']}: the id {joined.ids[pair[0]]!r} occurs twice")
        return joined

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<{len(self)} rows of {self.provenance['file']}>"

    def take(self, indices: ArrayLike) -> Rows:
        """The rows at these positions, or where this mask is true."""
        chosen = np.asarray(indices)
        positions = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.intp)
        # A head's card lists the categories as what it has seen, so unused ones must go.
        facets = {
            name: column.array.take(positions).remove_unused_categories()
            for name, column in self.facets.items()
        }
        return Rows(
            picked(self.texts, positions),
            self.labels[positions],
            pd.DataFrame(facets, index=range(len(positions))),
            picked(self.ids, positions),
            self.provenance | {"rows_used": len(positions)},
            self.keys[positions],
            self.documents[positions],
            self.contents[positions],
        )

    def select(self, mask: Mask) -> Rows:
        """`take`, for a choice that is part of the protocol and so is no sample."""
        return self.take(mask).noting(rows_selected=int(mask.sum()))

    def rewritten(self, change: Callable[[str], str]) -> Rows:
        """The same rows, whose texts pass through `change` when they are read."""
        texts = LazyStrings(lambda row: change(self.texts[row]), range(len(self)))
        return replace(self, texts=texts, contents=np.fromiter(map(content_hash, texts), np.uint64))

    @cached_property
    def normalized(self) -> Rows:
        return self.rewritten(normalize)

    def noting(self, **provenance: Any) -> Rows:
        return replace(self, provenance=self.provenance | provenance)

    def facet(self, name: str) -> pd.Series:
        if name not in self.facets:
            known = ", ".join(self.facets) or "none"
            raise AigtError(f"{self.provenance['file']} has no facet {name!r}; it has: {known}")
        return self.facets[name]


_WORDS = ("file", "licence")
_COUNTS = ("rows_in_file", "rows_selected", "rows_used")


@dataclass(frozen=True)
class Stage:
    """One round of training. With `epochs` None, the training settings decide."""

    train: Rows
    valid: Rows
    epochs: int | None = None

    @property
    def normalized(self) -> Stage:
        return Stage(self.train.normalized, self.valid.normalized, self.epochs)


def repeated(keys: Hashes) -> tuple[int, int] | None:
    """Two positions that hold the same key, if there are any."""
    ordered = np.sort(keys)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(twice):
        return None
    first, second = np.flatnonzero(keys == twice[0])[:2]
    return int(first), int(second)


def _categorical(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).fillna("").astype(str).astype("category")
