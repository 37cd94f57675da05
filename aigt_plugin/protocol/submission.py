"""Scores RAID's hidden test set, and writes the two files that its leaderboard takes."""

import datetime
import hashlib
import inspect
import json
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from tqdm.auto import tqdm

from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.detectors.base import stage_digest
from aigt_plugin.detectors.panel import Panel, columns_of
from aigt_plugin.errors import AigtError
from aigt_plugin.files import atomic_write
from aigt_plugin.locations import cache_dir
from aigt_plugin.measures import unit_interval
from aigt_plugin.protocol.plan import Plan
from aigt_plugin.protocol.provenance import panel_provenance
from aigt_plugin.protocol.run import World
from aigt_plugin.schema import Schema
from aigt_plugin.store.manifest import short_digest

FORMAT_VERSION = 1
CHUNK_ROWS = 1024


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
    panel: Panel,
    stages: Sequence[Stage],
    metadata: Metadata,
    folder: Path,
    world: World,
) -> int | None:
    """`panel` is one fitted detector. The first process returns the count of unscored rows."""
    chunks = _Chunks(rows, panel, stages)
    mine = [
        start for start in chunks.starts[world.rank :: world.size] if chunks.read(start) is None
    ]
    if mine and world.rank == 0 and (columns := columns_of(panel.members)):
        plan = Plan(panel.resources.features(panel.settings))
        plan.want(rows, columns)
        plan.announce(world.size, advice="A stopped run goes on where it stopped.")
    sizes = {start: min(CHUNK_ROWS, len(rows) - start) for start in mine}
    with tqdm(desc="Scoring", total=sum(sizes.values()), unit="row", disable=world.rank > 0) as bar:
        for start, size in sizes.items():
            chunks.compute(start)
            bar.update(size)
    world.barrier()
    if world.rank > 0:
        return None

    found = ((start, chunks.read(start)) for start in chunks.starts)
    raw = np.concatenate([chunks.compute(at) if kept is None else kept for at, kept in found])
    scores, unscored = unit_interval(raw), np.isnan(raw)
    if unscored.all():
        raise AigtError(f"{panel.members[0].label} gave no text a score.")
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
    """Finished scores in the cache, by the detector that made them and the texts that they are of.

    A file is float64 scores, then their CRC-32.
    """

    def __init__(self, rows: Rows, panel: Panel, stages: Sequence[Stage]) -> None:
        self._rows, self._panel = rows, panel
        self.starts = range(0, len(rows), CHUNK_ROWS)
        made_by = panel_provenance(panel)
        made_by.pop("device", None)
        made_by["rows"] = [stage_digest(stage, 0) for stage in stages]
        with suppress(OSError, TypeError):
            made_by["code"] = inspect.getsource(sys.modules[panel.members[0].detector.__module__])
        del made_by["settings"]["store"]
        if columns_of(panel.members):
            store = panel.resources.features(panel.settings).store
            made_by["features"] = store and store.key
        self._folder = cache_dir() / "submissions" / short_digest([FORMAT_VERSION, made_by])

    def read(self, start: int) -> np.ndarray | None:
        path = self._path(start)
        saved = path.read_bytes() if path.exists() else b""
        if not saved or zlib.crc32(saved[:-4]).to_bytes(4) != saved[-4:]:
            return None
        return np.frombuffer(saved[:-4], "<f8")

    def compute(self, start: int) -> np.ndarray:
        texts = self._rows.texts[start : start + CHUNK_ROWS]
        (scores,) = self._panel.score(texts, progress=False).machine.values()
        content = scores.astype("<f8").tobytes()
        with atomic_write(self._path(start)) as file:
            file.write(content + zlib.crc32(content).to_bytes(4))
        return scores

    def remove(self) -> None:
        for start in self.starts:
            self._path(start).unlink(missing_ok=True)
        with suppress(OSError):
            self._folder.rmdir()

    def _path(self, start: int) -> Path:
        hashes = self._rows.contents[start : start + CHUNK_ROWS].astype("<u8")
        return self._folder / f"{hashlib.sha256(hashes.tobytes()).hexdigest()[:32]}.scores"
