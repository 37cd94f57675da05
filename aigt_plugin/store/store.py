"""One backbone's `TokenStats` on disk, by the digest of their text."""

import logging
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from aigt_plugin.cache import short_digest
from aigt_plugin.engine import HIDDEN, STATES, Engine, TokenStats
from aigt_plugin.engine.statistics import is_pair
from aigt_plugin.files import folder_bytes
from aigt_plugin.store.manifest import open_folder
from aigt_plugin.store.quantizer import pack_alone, unpack_alone
from aigt_plugin.store.shards import Shards

logger = logging.getLogger(__name__)

_LEFT_FREE = 1 << 30
_RECOUNT_EVERY = 1 << 28


class Store:
    """A record's payload is int32 token ids, then either float32 columns or one kind of state."""

    def __init__(self, root: Path, engine: Engine, budget: float) -> None:
        self.folder, self._quantizer = open_folder(root, engine)
        self._root, self._budget = root, budget
        self._shards = Shards(self.folder)
        self._allowance, self.full = 0.0, False
        self._second = ""
        if engine.second is not None:
            # The second model is told apart as a first one would be: by the folder it is given.
            self._second = "~" + short_digest(open_folder(root, engine.swapped())[0].name)

    @property
    def key(self) -> str:
        """The cache key: it names everything that the features depend on, but the text."""
        return self.folder.name + self._second

    def room(self) -> float:
        """The bytes that may still be written."""
        free = shutil.disk_usage(self._root).free - _LEFT_FREE
        return max(min(self._budget - folder_bytes(self._root), free), 0)

    def refresh(self) -> None:
        self._shards.refresh()

    def lacks(self, key: bytes, columns: Collection[str]) -> set[str]:
        held = {name for entry in self._shards.entries(key) for name in entry.columns}
        return {column for column in columns if self._stored_name(column) not in held}

    def read(self, key: bytes, columns: Collection[str]) -> TokenStats | None:
        """The record with these columns, or None if one of them is missing or damaged."""
        wanted = {self._stored_name(column): column for column in columns}
        held = {}
        for entry in self._shards.entries(key):
            if wanted.keys().isdisjoint(entry.columns):
                continue
            if (payload := self._shards.read(key, entry)) is None:
                continue
            ids = torch.from_numpy(np.frombuffer(payload, np.int32, entry.tokens)).long()
            body = payload[4 * entry.tokens :]
            if entry.columns[0] in STATES:
                values = [self._unpacked(entry.columns[0], body, entry.tokens)]
            else:
                table = torch.from_numpy(np.frombuffer(body, np.float32))
                values = list(table.view(len(entry.columns), entry.tokens))
            for name, value in zip(entry.columns, values, strict=True):
                if name in wanted:
                    held[wanted.pop(name)] = value
            if not wanted:
                return TokenStats(ids, held, entry.cut)
        return None

    def write(self, key: bytes, tokens: TokenStats) -> TokenStats:
        """Store what is new and fits. The result is what `read` gives, stored or not."""
        new = self.lacks(key, tokens.columns)
        if statistics := sorted(new.difference(STATES)):
            table = torch.stack([tokens.columns[name] for name in statistics])
            self._append(key, tokens, statistics, table.numpy().tobytes())
        columns = dict(tokens.columns)
        for name in (name for name in STATES if name in columns):
            packed = (self._quantizer.pack if name == HIDDEN else pack_alone)(columns[name])
            if name in new:
                self._append(key, tokens, [name], packed)
            columns[name] = self._unpacked(name, bytearray(packed), len(tokens.ids))
        return replace(tokens, columns=columns)

    def _unpacked(self, name: str, body: bytearray, tokens: int) -> torch.Tensor:
        if name == HIDDEN:
            return self._quantizer.unpack(body, tokens)
        return unpack_alone(body, tokens, self._quantizer.mean.device)

    def _append(self, key: bytes, tokens: TokenStats, columns: list[str], body: bytes) -> None:
        if self.full:
            return
        payload = tokens.ids.int().numpy().tobytes() + body
        names = tuple(map(self._stored_name, columns))
        size = len(payload) + sum(map(len, names)) + 128
        try:
            if size > self._allowance:  # Other processes write too, so look again now and then.
                self._allowance = min(self.room(), max(_RECOUNT_EVERY, size))
            if size > self._allowance:
                raise OSError("its budget (store.budget_gb) or its disk is used up")
            self._shards.append(key, len(tokens.ids), tokens.cut, names, payload)
            self._allowance -= size
        except OSError as error:
            self.full = True
            logger.warning(
                "The feature store in %s takes no more: %s. The run goes on, and recomputes "
                "what is not stored.",
                self._root,
                error,
            )

    def _stored_name(self, column: str) -> str:
        return column + self._second if self._second and is_pair(column) else column
