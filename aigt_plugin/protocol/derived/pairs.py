"""Rows as pairs of a human text and its machine twin, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aigt_plugin.corpora import Rows
from aigt_plugin.corpora.rows import HUMAN, MACHINE
from aigt_plugin.corpora.sampling import uniform
from aigt_plugin.errors import AigtError


class Side(NamedTuple):
    text: str
    facets: Mapping[str, str]
    prompt: str = ""

    def having(self, **facets: str) -> Side:
        return self._replace(facets={**self.facets, **facets})


@dataclass(frozen=True)
class Pair:
    """A row with no twin is a pair of one side."""

    id: str
    document: int
    sides: Mapping[int, Side]
    """By label."""
    shortened: bool = False

    def with_side(self, label: int, side: Side) -> Pair:
        return replace(self, sides={**self.sides, label: side})


def paired(rows: Rows) -> list[Pair]:
    """Twins share their `source` and `pair`."""
    pairs: dict[Any, Pair] = {}
    for row, label in enumerate(rows.labels.tolist()):
        facets = {name: column.iat[row] for name, column in rows.facets.items()}
        key = (facets.get("source"), facets["pair"]) if facets.get("pair") else row
        pair = pairs.get(key) or Pair(rows.ids[row], int(rows.documents[row]), {})
        if label in pair.sides:
            raise AigtError(
                f"{rows.ids[row]} has the label and the pair of another row, as {pair.id} shows. "
                "A pair is one human text and one machine text."
            )
        pairs[key] = pair.with_side(label, Side(rows.texts[row], facets))
    return list(pairs.values())


def distinct_humans(pairs: Sequence[Pair]) -> list[Pair]:
    """The human sides alone. Of copies that were trimmed to different lengths, the longest."""
    humans = [replace(p, sides={HUMAN: p.sides[HUMAN]}) for p in pairs if HUMAN in p.sides]
    ordered = sorted(humans, key=lambda pair: pair.sides[HUMAN].text)
    copies = {
        first.id
        for first, second in pairwise(ordered)
        if first.document == second.document
        and second.sides[HUMAN].text.startswith(first.sides[HUMAN].text)
    }
    return [pair for pair in humans if pair.id not in copies]


def shuffled(pairs: Sequence[Pair], seed: int) -> list[Pair]:
    """Any number of the first pairs are a sample in which each source has its share."""
    draws = pd.Series(uniform(np.array([p.document for p in pairs], np.uint64), seed, "pairs"))
    sides = [next(iter(pair.sides.values())).facets for pair in pairs]
    strata = [
        f"{facets.get('source')} {facets.get('domain')} {list(pair.sides)}"
        for pair, facets in zip(pairs, sides, strict=True)
    ]
    grouped = draws.groupby(np.array(strata))
    place = (grouped.rank(method="first") - 1) / grouped.transform("size")
    return [pairs[index] for index in np.lexsort((draws, place))]


def rows_of(pairs: Sequence[Pair], provenance: Mapping[str, Any]) -> Rows:
    texts, labels, ids, facets, documents = [], [], [], [], []
    for pair in pairs:
        shared = {"pair": pair.id, "document": f"{pair.document:016x}"}
        if MACHINE in pair.sides:
            shared["writer"] = pair.sides[MACHINE].facets.get("generator", "")
        for label, side in sorted(pair.sides.items()):
            texts.append(side.text)
            labels.append(label)
            ids.append(f"{pair.id}/{'human' if label == HUMAN else 'machine'}")
            facets.append({**side.facets, **shared})
            documents.append(pair.document)
    table = pd.DataFrame(facets).drop(columns="source", errors="ignore")
    rows = Rows.of(texts, labels, table, ids, provenance)
    return replace(rows, documents=np.array(documents, np.uint64))
