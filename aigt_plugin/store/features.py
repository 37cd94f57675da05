"""`TokenStats` from the store where it has them, and from the engine where it does not."""

import hashlib
import logging
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from aigt_plugin.engine import MIDDLE, Engine, TokenStats
from aigt_plugin.lazy import picked
from aigt_plugin.store.store import Store

logger = logging.getLogger(__name__)

# These add a few percent to a pass, and spare a whole one when a later run wants another detector.
ALWAYS_STORED = frozenset(
    {
        "entropy",
        "log_prob",
        "log_temp_norm@0.8",
        "log_top_mass@50",
        "max_log_prob",
        "rank",
        "rank_quantile",
        "repeat_log_prob",
        "top_p",
        "variance",
    }
)


def worth_storing(columns: Collection[str]) -> Collection[str]:
    """The middle states alone take only the first half of the blocks."""
    return columns if set(columns) == {MIDDLE} else ALWAYS_STORED.union(columns)


def text_key(text: str) -> bytes:
    return _digest(text.encode())


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


class Features:
    """An engine behind a store. With no `root`, nothing is stored."""

    def __init__(self, engine: Engine, root: Path | None = None, budget: float = 0) -> None:
        self.engine = engine
        self.store: Store | None = None
        if root is not None:
            try:
                self.store = Store(root, engine, budget)
            except OSError as error:
                logger.warning("No feature store in %s: %s. The run goes on without.", root, error)

    def key(self, text: str) -> bytes:
        """The cache key of a text's record.

        Under its plain digest, a text that spells a special token may have a record that read
        the spelling as that token. No UTF-8 text has the byte 0xFF, so the keys cannot meet.
        """
        reserved = sorted(self.engine.backbone.plain.reserved_in(text))
        return _digest(b"\xff".join(part.encode() for part in (*reserved, text)))

    def stream(
        self, texts: Sequence[str], columns: Collection[str], progress: bool = True
    ) -> Iterator[tuple[int, TokenStats]]:
        """Each text's index and record, in no fixed order. Equal texts are computed once."""
        store, missing = self.store, dict[bytes, list[int]]()
        for index, text in enumerate(texts):
            key = self.key(text)
            if store and not missing and store.lacks(key, columns):
                store.refresh()
            if store and (tokens := store.read(key, columns)) is not None:
                yield index, tokens
            else:
                missing.setdefault(key, []).append(index)

        keys = list(missing)
        distinct = picked(texts, [indices[0] for indices in missing.values()])
        wanted = worth_storing(columns) if store else columns
        for position, tokens in self.engine.run(distinct, wanted, progress):
            if store:
                tokens = store.write(keys[position], tokens)
            for index in missing[keys[position]]:
                yield index, tokens

    def fill(self, texts: Sequence[str], columns: Collection[str], progress: bool = True) -> None:
        """Store whatever these texts lack, for as long as the store takes more."""
        store = self.store
        if store is None or store.full:
            return
        store.refresh()
        keys = enumerate(map(self.key, texts))
        missing = {key: index for index, key in keys if store.lacks(key, columns)}
        wanted, order = worth_storing(columns), list(missing)
        for at, tokens in self.engine.run(picked(texts, [*missing.values()]), wanted, progress):
            store.write(order[at], tokens)
            if store.full:
                return

    def gather(self, texts: Sequence[str], columns: Collection[str]) -> list[TokenStats]:
        """A few texts' records, in order."""
        records = dict(self.stream(texts, columns, progress=False))
        return [records[index] for index in range(len(texts))]
