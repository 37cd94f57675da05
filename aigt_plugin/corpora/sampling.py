"""Seeded samples and splits.

Chance comes from hashing each row, not from a stream of random numbers. A row therefore gets
the same draw in every fold, and folds over one file share most of their features.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from aigt_plugin.corpora.rows import HUMAN, MACHINE, Hashes, Mask, Rows, digest
from aigt_plugin.errors import AigtError

Codes = NDArray[np.int64]
Places = NDArray[np.float64]

VALID_SHARE = 0.2


def uniform(hashes: Hashes, seed: int, purpose: str) -> Places:
    """A number in [0, 1) for each hash, by SplitMix64's finaliser."""
    mixed = hashes ^ np.uint64(digest(f"{purpose} {seed}"))
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return ((mixed ^ (mixed >> 31)) >> 11) / 2.0**53


def sample(rows: Rows, limit: float | None, seed: int, *, humans_per_domain: int = 1) -> Rows:
    """`limit` rows, or that share of them if it is under 1, in their own order.

    Labels keep their proportions, and so do domains within a label, and attacks and generators
    within those. Each domain in the sample has both classes if the data has, which makes two
    rows the least. It also has `humans_per_domain` clean humans, as far as half the sample allows.
    """
    if limit is None:
        return rows
    if limit <= 0:
        raise AigtError(f"a limit must be above 0 (got {limit})")
    count = math.ceil(limit * len(rows)) if limit < 1 else int(limit)
    if count >= len(rows):
        return rows
    place = _places(rows, rows.keys, seed, "sample")
    domain = _strata(rows, ["domain"], by_label=False)
    clean = rows.labels == HUMAN
    if "attack" in rows.facets:
        clean &= rows.facets["attack"].isin(["none", ""]).to_numpy()

    # The first machine row and the first human of each domain; clean humans come first.
    rank = _ranks(domain * 2 + (rows.labels == MACHINE), np.where(clean, place - 1, place))
    needed = np.bincount(domain[rank == 0])
    permutation = np.random.default_rng(digest(f"domains {seed}")).permutation(len(needed))
    permutation = permutation[needed[permutation] > 0]
    covered = permutation[: max(1, int((np.cumsum(needed[permutation]) <= count).sum()))]
    floor = min(humans_per_domain, count // (2 * len(covered)))

    eligible = np.flatnonzero(np.isin(domain, covered))
    reserved = ((rank == 0) | (clean & (rank < floor)))[eligible]
    order = np.lexsort((place[eligible], ~reserved))
    chosen = eligible[order[: max(count, int(reserved.sum()))]]
    return rows.take(np.sort(chosen)).noting(sampled=True)


def split_off(rows: Rows, share: float, seed: int) -> tuple[Rows, Rows]:
    """Training and validation rows: `share` of each class's documents validate.

    A class with two documents or more is on both sides.
    """
    firsts = rows.take(np.unique(rows.documents, return_index=True)[1])
    label = _strata(firsts, [])
    sizes = np.bincount(label)[label]
    quota = np.minimum(np.maximum(np.rint(sizes * share), 1), sizes - 1)
    chosen = _ranks(label, _places(firsts, firsts.documents, seed, "valid")) < quota
    valid = among(rows.documents, firsts.documents[chosen])
    return rows.select(~valid), rows.select(valid)


def among(hashes: Hashes, others: Hashes) -> Mask:
    """`np.isin` by a hash table, in linear time."""
    return pd.Index(hashes).isin(others)


def _places(rows: Rows, hashes: Hashes, seed: int, purpose: str) -> Places:
    """A place in [0, 1) for each row, such that the rows below any cut are a stratified sample."""
    place = uniform(hashes, seed, purpose)
    for facets in (["domain", "attack", "generator"], ["domain", "attack"], ["domain"], []):
        strata = _strata(rows, facets)
        # Without the jitter, a stratum too small for its share would never be drawn.
        jitter = uniform(hashes, seed, f"{purpose} {len(facets)}")
        place = (_ranks(strata, place) + jitter) / np.bincount(strata)[strata]
    return place


def _strata(rows: Rows, facets: Sequence[str], *, by_label: bool = True) -> Codes:
    codes = ((rows.labels == MACHINE) & by_label).astype(np.int64)
    for name in facets:
        if name in rows.facets:
            column = rows.facets[name].cat
            combined = codes * len(column.categories) + column.codes.to_numpy()
            codes = pd.factorize(combined, sort=True)[0]
    return codes


def _ranks(strata: Codes, place: Places) -> Codes:
    """Each row's rank, from 0, within its stratum."""
    order = np.lexsort((place, strata))
    sizes = np.bincount(strata)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks
