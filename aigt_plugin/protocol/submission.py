"""Scores RAID's hidden test set, and writes the two files that its leaderboard takes."""

import datetime
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from tqdm.auto import tqdm

from aigt_plugin.cache import CacheEntry
from aigt_plugin.code_version import code_digest
from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.detectors.catalog import is_built_in
from aigt_plugin.detectors.collection import DetectorCollection, columns_of
from aigt_plugin.detectors.training_data import stage_digest
from aigt_plugin.errors import AigtError
from aigt_plugin.files import atomic_write
from aigt_plugin.locations import cache_dir
from aigt_plugin.measures import unit_interval
from aigt_plugin.protocol.plan import Plan
from aigt_plugin.protocol.provenance import scorer_provenance
from aigt_plugin.protocol.run import World
from aigt_plugin.schema import Schema

CHUNK_ROWS = 1024
_ROWS_CHECKED = 4
# How far another batch may move a score, in standard deviations: in half precision, in float32.
_TOLERANCE = (0.1, 1e-3)


class Metadata(Schema):
    """All that the leaderboard accepts."""

    date_released: datetime.date
    detector_name: str = Field(min_length=1)
    contact_info: str
    website: str | None = None
    paper_link: str | None = None
    huggingface_link: str | None = None
    github_link: str | None = None
    additional_metadata: dict[str, Any] | None = None


def submit(
    rows: Rows,
    collection: DetectorCollection,
    stages: Sequence[Stage],
    metadata: Metadata,
    folder: Path,
    world: World,
) -> int | None:
    """`collection` is one fitted detector. The first process returns the count of unscored rows."""
    chunks = _Chunks(rows, collection, stages)
    share = chunks.starts[world.rank :: world.size]
    missing = [start for start in share if not chunks.restore(start)]
    if missing and world.rank == 0 and (columns := columns_of(collection.variants)):
        plan = Plan(collection.resources.features(collection.settings))
        plan.add(rows, columns)
        plan.announce(world.size, advice="A stopped run goes on where it stopped.")
    sizes = {start: min(CHUNK_ROWS, len(rows) - start) for start in missing}
    with tqdm(desc="Scoring", total=sum(sizes.values()), unit="row", disable=world.rank > 0) as bar:
        for start, size in sizes.items():
            chunks.compute(start)
            bar.update(size)
    world.barrier()
    if world.rank > 0:
        return None

    for start in chunks.starts:
        if not chunks.restore(start):
            chunks.compute(start)
    raw = np.concatenate([chunks.scores[start] for start in chunks.starts])
    scores, unscored = unit_interval(raw), np.isnan(raw)
    if unscored.all():
        raise AigtError(f"{collection.variants[0].label} gave no text a score.")
    scores[unscored] = scores[~unscored].min() / 2
    with atomic_write(folder / "predictions.json") as file:
        file.writelines(line.encode() for line in _predictions(rows, scores))
    with atomic_write(folder / "metadata.json") as file:
        file.write(metadata.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")
    chunks.remove()
    return int(unscored.sum())


def _predictions(rows: Rows, scores: np.ndarray) -> Iterator[str]:
    for index, (row, score) in enumerate(zip(rows.ids, scores.tolist(), strict=True)):
        yield ("[" if index == 0 else ",") + json.dumps({"id": row, "score": score})
    yield "]\n"


class _Chunks:
    """Finished scores in the cache, by the scorer that made them and the texts that they are of."""

    def __init__(self, rows: Rows, collection: DetectorCollection, stages: Sequence[Stage]) -> None:
        self._rows, self._collection = rows, collection
        self.starts = range(0, len(rows), CHUNK_ROWS)
        self.scores: dict[int, np.ndarray] = {}
        (self._variant,), settings = collection.variants, collection.settings
        scorer = scorer_provenance(collection).as_dict()
        scorer.pop("device", None)
        del scorer["settings"]["store"]["budget_gb"]
        scorer["rows"] = [stage_digest(stage, 0) for stage in stages]
        (kind,) = settings.detector_classes
        scorer["code"] = None if is_built_in(kind) else code_digest(kind.implementation())
        scorer["columns"] = sorted(self._variant.detector.columns)
        if scorer["columns"]:
            engine = collection.resources.features(settings).engine
            models = [engine, engine.swapped()] if engine.second else [engine]
            identities = [model.identity for model in models]
            scorer["models"] = [[i.weights, i.tokenizer, i.configuration] for i in identities]
        self._tolerance = _TOLERANCE[scorer.get("precision", "float32") == "float32"]
        self._entry = CacheEntry(cache_dir(), "submissions", kind.name, scorer)

    def restore(self, start: int) -> bool:
        """Take a stored chunk, if this scorer gives a few of its rows the same scores.

        No key can cover a training that is not repeatable, or a file that a detector reads.
        """
        if start not in self.scores and (stored := self._entry.read(self._name(start))):
            scores = np.frombuffer(stored, "<f8")
            places = np.unique(np.linspace(0, len(scores) - 1, _ROWS_CHECKED).astype(int))
            scored = scores[~np.isnan(scores)]
            slack = self._tolerance * scored.std() if len(scored) else 0
            if np.allclose(self._score(start + places), scores[places], 1e-9, slack, True):
                self.scores[start] = scores
        return start in self.scores

    def compute(self, start: int) -> None:
        self.scores[start] = self._score(np.arange(start, min(start + CHUNK_ROWS, len(self._rows))))
        self._entry.write(self._name(start), self.scores[start].astype("<f8").tobytes())

    def remove(self) -> None:
        for start in self.starts:
            self._entry.remove(self._name(start))

    def _score(self, rows: np.ndarray) -> np.ndarray:
        texts = [self._rows.texts[row] for row in rows.tolist()]
        return self._collection.score(texts, progress=False).machine[self._variant.label]

    def _name(self, start: int) -> str:
        hashes = self._rows.contents[start : start + CHUNK_ROWS].astype("<u8")
        return f"{hashlib.sha256(hashes.tobytes()).hexdigest()[:32]}.scores"
