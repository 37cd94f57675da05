"""Fills the feature store for a whole run at once, after saying what that will cost."""

import sys
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.detectors.collection import DetectorCollection, Variant, columns_of
from aigt_plugin.engine import MIDDLE, STATES
from aigt_plugin.lazy import LazyStrings, picked
from aigt_plugin.store import Features
from aigt_plugin.store.features import ALWAYS_STORED, worth_storing

_TEXTS_TO_COUNT = 256
_SECONDS_TO_MEASURE = 3
_ROWS_WORTH_A_PLAN = 50_000
# Training reads a token forward and back through a head of about a million parameters.
_HEAD_COST = 3 * 1_000_000
_SHORTEN = (
    "To shorten it: --limit N samples the test rows, and the setting train_limit the training "
    "rows (0 trains nothing)."
)


@dataclass
class _Demand:
    """The distinct texts that need the same columns."""

    columns: frozenset[str]
    sources: list[tuple[Sequence[str], int]] = field(default_factory=list)

    def texts(self) -> Sequence[str]:
        return _gathered(self.sources)


def _gathered(sources: Sequence[tuple[Sequence[str], int]]) -> Sequence[str]:
    return LazyStrings(lambda index: sources[index][0][sources[index][1]], range(len(sources)))


class Plan:
    """What one `Features` must deliver. A text that many folds use is counted and run once."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._wanted: dict[bytes, tuple[frozenset[str], Sequence[str], int]] = {}
        self._known_rows: dict[frozenset[str], np.ndarray] = {}
        self._unions: dict[frozenset[str], frozenset[str]] = {}
        self._training_rows = self._reads = 0

    def add(self, rows: Rows, columns: Collection[str], epochs: int = 0) -> None:
        """`epochs` counts the times that a head will be trained through these rows."""
        self._training_rows += epochs * len(rows)
        if not (columns := frozenset(columns)):
            return
        self._reads += max(epochs, 1) * len(rows)
        # Leave-one-out folds repeat most rows, and reading a text costs more than comparing hashes.
        marks, known = rows.contents, self._known_rows.get(columns, rows.contents[:0])
        new = np.flatnonzero(~np.isin(marks, known))
        self._known_rows[columns] = np.concatenate([known, marks[new]])
        for index in new.tolist():
            key = self._features.key(rows.texts[index])
            union = columns | self._wanted[key][0] if key in self._wanted else columns
            self._wanted[key] = (self._unions.setdefault(union, union), rows.texts, index)

    def add_training(self, collection: DetectorCollection, stages: Sequence[Stage]) -> None:
        for detector in collection.detectors.values():
            if detector.learns and detector.columns:
                for read in detector.training_reads([detector.reading(s) for s in stages]):
                    self.add(*read)

    def add_scoring(self, rows: Rows, variants: Sequence[Variant]) -> None:
        for as_read in dict.fromkeys(variant.detector.reading(rows) for variant in variants):
            readers = [variant for variant in variants if variant.detector.reading(rows) is as_read]
            self.add(as_read, columns_of(readers))

    def run(self, rank: int = 0, processes: int = 1, advice: str = _SHORTEN) -> None:
        """Store this process's share of what is missing."""
        if rank == 0:
            self.announce(processes, advice)
        for demand in self._missing(rank, processes):
            self._features.fill(demand.texts(), demand.columns, progress=rank == 0)

    def announce(self, processes: int, advice: str) -> None:
        """Print the cost, from the first process's share."""
        demands = self._missing(0, processes)
        if demands or self._training_rows >= _ROWS_WORTH_A_PLAN:
            print(*self._describe(demands, processes), f"  {advice}", sep="\n", file=sys.stderr)

    def _missing(self, rank: int, processes: int) -> list[_Demand]:
        store = self._features.store
        demands: dict[frozenset[str], _Demand] = {}
        for key, (columns, texts, index) in self._wanted.items():
            mine = int.from_bytes(key[:4]) % processes == rank
            if mine and (store is None or store.lacks(key, columns)):
                demands.setdefault(columns, _Demand(columns)).sources.append((texts, index))
        # If the store fills up, let it hold what training reads again in every epoch.
        return sorted(demands.values(), key=lambda demand: demand.columns.isdisjoint(STATES))

    def _describe(self, demands: list[_Demand], processes: int) -> Iterator[str]:
        engine, store = self._features.engine, self._features.store
        everything = _gathered([(texts, index) for _, texts, index in self._wanted.values()])
        some = _shuffled(everything)[:_TEXTS_TO_COUNT]
        length = np.mean([len(ids) for ids, _ in engine.backbone.encode(some, engine.max_tokens)])
        texts = disk = 0.0
        for demand in demands:
            bytes_a_token = 4 * (1 + len(set(worth_storing(demand.columns)).difference(STATES)))
            bytes_a_token += sum(
                engine.width([name]) + 8 for name in STATES if name in demand.columns
            )
            texts += len(demand.sources) * processes
            disk += len(demand.sources) * processes * length * bytes_a_token
        rate = self._mean_rate(demands, some) * processes

        yield f"aigt: {engine.backbone.name} on {engine.backbone.device} in {engine.precision}"
        yield f"  texts   {texts:,.0f} to score, of {len(self._wanted):,} distinct ones"
        yield f"  tokens  about {texts * length:,.0f}"
        room = store.room() if store else 0
        if store:
            yield f"  disk    about {_size(disk)} in {store.folder.parent}"
        if disk > room and self._reads > len(self._wanted):
            unstored = (1 - room / disk) * texts / len(self._wanted)
            texts += unstored * (self._reads - len(self._wanted))
            cause = f"Only {_size(room)} fits (store.budget_gb)" if store else "There is no store"
            yield f"          {cause}, so {texts:,.0f} texts are run in all, with the repeats."
        seconds = texts * length / rate
        yield f"  time    about {_duration(seconds)} at the measured {rate:,.0f} tokens a second"
        if self._training_rows:
            size = sum(parameter.numel() for parameter in engine.backbone.model.parameters())
            training = self._training_rows * length / rate * _HEAD_COST / size
            yield f"          and roughly {_duration(training)} more when heads are trained"

    def _mean_rate(self, demands: list[_Demand], others: Sequence[str]) -> float:
        """A pass that stops at the middle block is several times as fast as a whole one."""
        halves = [demand for demand in demands if demand.columns == {MIDDLE}]
        wholes = [demand for demand in demands if demand.columns != {MIDDLE}]
        texts = cost = 0.0
        for alike in filter(None, (halves, wholes)):
            count = sum(len(demand.sources) for demand in alike)
            largest = max(alike, key=lambda demand: len(demand.sources))
            texts, cost = texts + count, cost + count / self._measured_rate(largest, others)
        return texts / cost if demands else self._measured_rate(None, others)

    def _measured_rate(self, demand: _Demand | None, others: Sequence[str]) -> float:
        """On ever more of the missing texts, so that the work is kept and warm-up fades."""
        engine, texts = self._features.engine, _shuffled(demand.texts()) if demand else others
        features, columns = (
            (self._features, demand.columns) if demand else (Features(engine), ALWAYS_STORED)
        )
        start, count, best, began = 0, 2, 1e-9, time.perf_counter()
        while start < len(texts) and time.perf_counter() - began < _SECONDS_TO_MEASURE:
            before, clock = engine.tokens_run, time.perf_counter()
            features.gather(texts[start : start + count], columns)
            best = max(best, (engine.tokens_run - before) / (time.perf_counter() - clock))
            start, count = start + count, min(count * 2, _TEXTS_TO_COUNT)
        return best


def _shuffled(texts: Sequence[str]) -> Sequence[str]:
    return picked(texts, np.random.default_rng(0).permutation(len(texts)).tolist())


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.0f} seconds" if seconds >= 1.5 else "a second"
