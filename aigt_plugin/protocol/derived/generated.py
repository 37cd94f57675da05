"""What models have written, kept by everything that it depends on."""

import json
import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from aigt_plugin.cache import short_digest
from aigt_plugin.engine.sampling import Continuation, Decoding, continuations
from aigt_plugin.files import atomic_write, locked
from aigt_plugin.store import Features

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


class Generated:
    """One model's outputs, a file each. With no `folder`, they last as long as this object."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._unstored: dict[str, Any] = {}

    def turn(self) -> AbstractContextManager[None]:
        """Processes write in turn, so that all read the same texts and none repeats the work."""
        return locked(self._folder) if self._folder else nullcontext()

    def read(self, key: Any) -> Any:
        """None for an output that is missing or damaged."""
        name = short_digest([FORMAT_VERSION, key])
        if self._folder is None:
            return self._unstored.get(name)
        try:
            record = json.loads((self._folder / f"{name}.json").read_bytes())
            output = record["output"]
            return output if record["digest"] == short_digest([key, output]) else None
        except OSError, ValueError, KeyError, TypeError:
            return None

    def write(self, key: Any, output: Any) -> None:
        name = short_digest([FORMAT_VERSION, key])
        if self._folder is None:
            self._unstored[name] = output
            return
        record = {"version": FORMAT_VERSION, "digest": short_digest([key, output])}
        try:
            with atomic_write(self._folder / f"{name}.json") as file:
                file.write(json.dumps(record | {"output": output}).encode())
        except OSError as error:
            logger.warning("Generated texts cannot be kept: %s. The run goes on without.", error)
            self._folder, self._unstored[name] = None, output


class Writer:
    """A causal model whose continuations are stored. A longer one extends a shorter one."""

    def __init__(self, features: Features, cache: Path | None, decoding: Decoding) -> None:
        self.model, self._network = features.engine.backbone, features.engine.networks[0]
        self.decoding, self.precision = decoding, features.engine.precision
        # The feature store's folder is named for the weights, configuration and precision.
        store = features.store
        folder = cache / "generated" / store.folder.name if cache and store else None
        self._stored = Generated(folder)

    def write(self, requests: Sequence[Continuation]) -> list[list[int]]:
        """Each prompt with its continuation."""
        keys = [[asdict(self.decoding), each.seed, each.ids] for each in requests]
        with self._stored.turn():
            texts = [self._stored.read(k) or r.ids for k, r in zip(keys, requests, strict=True)]
            short = [at for at, each in enumerate(requests) if len(texts[at]) < each.length]
            resumed = [requests[at]._replace(ids=texts[at]) for at in short]
            written = continuations(self.model, self._network, resumed, self.decoding)
            for index, ids in tqdm(written, "Writing", len(short), unit="text", delay=2):
                texts[short[index]] = ids
                self._stored.write(keys[short[index]], ids)
        return [ids[: each.length] for ids, each in zip(texts, requests, strict=True)]
