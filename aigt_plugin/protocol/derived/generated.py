"""A causal model as a generator of text, and the cache of what any model has generated."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from aigt_plugin.cache import CacheEntry, short_digest
from aigt_plugin.engine.sampling import Continuation, Decoding, continuations
from aigt_plugin.store import Features


class OutputCache:
    """One model's outputs by request. What `entry` cannot keep lasts as long as this object."""

    def __init__(self, root: Path | None, title: str, model_key: Any) -> None:
        self.entry = CacheEntry(root, "generated", title, model_key)
        self._unstored: dict[str, Any] = {}

    def read(self, request: Any) -> Any:
        """The output, or None if it is missing or damaged."""
        name = short_digest(request)
        return self._unstored[name] if name in self._unstored else self.entry.read_json(name)

    def write(self, request: Any, output: Any) -> None:
        self.entry.write_json(name := short_digest(request), output)
        if self.entry.folder is None:
            self._unstored[name] = output


class TextGenerator:
    """A causal model whose continuations are cached. A longer one extends a shorter one."""

    def __init__(self, features: Features, cache: Path | None, decoding: Decoding) -> None:
        self.model, self._network = features.engine.backbone, features.engine.networks[0]
        self.decoding, self.precision = decoding, features.engine.precision
        # The feature store's folder is named for the weights, configuration and precision.
        model_key = features.store.folder.name if features.store else None
        self._cache = OutputCache(cache if model_key else None, "continuations", model_key)

    def generate(self, requests: Sequence[Continuation]) -> list[list[int]]:
        """Each prompt with its continuation."""
        keys = [[asdict(self.decoding), request.seed, request.ids] for request in requests]
        # Processes take turns, so that all read the same texts and none repeats the work.
        with self._cache.entry.lock():
            texts = [self._cache.read(k) or r.ids for k, r in zip(keys, requests, strict=True)]
            short = [i for i, request in enumerate(requests) if len(texts[i]) < request.length]
            resumed = [requests[index]._replace(ids=texts[index]) for index in short]
            outputs = continuations(self.model, self._network, resumed, self.decoding)
            for index, ids in tqdm(outputs, "Generating", len(short), unit="text", delay=2):
                texts[short[index]] = ids
                self._cache.write(keys[short[index]], ids)
        return [ids[: request.length] for ids, request in zip(texts, requests, strict=True)]
