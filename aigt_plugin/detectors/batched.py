"""Takes a detector that reads texts for itself through a corpus, and keeps its scores."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import tqdm

from aigt_plugin.cache import CacheEntry, short_digest
from aigt_plugin.detectors.base import TextDetector
from aigt_plugin.settings import Settings
from aigt_plugin.store import text_key

_WINDOW_TEXTS = 1024
_CHARACTERS_PER_TOKEN = 64


class TextScore(NamedTuple):
    score: float
    tokens: int
    cut: bool


TextScores = Iterable[tuple[int, TextScore]]
"""Scores with the index of each one's text, in any order."""

NO_SCORE = TextScore(math.nan, 0, False)


def prefix(text: str, max_tokens: int | None) -> str:
    """Far more characters than `max_tokens` tokens spell, so that no more need be looked at."""
    return text if max_tokens is None else text[: _CHARACTERS_PER_TOKEN * max_tokens]


def random_generator(settings: Settings, text: str) -> np.random.Generator:
    """A generator that is the same for a text whichever others are scored with it."""
    return np.random.default_rng([settings.seed, *text_key(text)])


class ScoreCache:
    """One detector's scores by the hash of their text. Each batch is a numbered value."""

    def __init__(self, entry: CacheEntry) -> None:
        self.entry = entry
        self.scores: dict[str, TextScore] = {}
        self._batches = 0

    def refresh(self) -> None:
        """Take in the batches that any process has added since the last look."""
        while str(self._batches) in self.entry:
            batch = self.entry.read_json(str(self._batches)) or {}
            self.scores |= {key: TextScore(*values) for key, values in batch.items()}
            self._batches += 1

    def add(self, batch: dict[str, TextScore]) -> None:
        self.scores |= batch
        if batch:
            with self.entry.lock():
                self.refresh()
                self.entry.write_json(str(self._batches), batch)


def score_in_batches(
    texts: Sequence[str],
    score_batch: Callable[[list[str]], TextScores],
    max_tokens: int | None,
    title: str,
    cache: ScoreCache | None = None,
    batch_size: int = _WINDOW_TEXTS,
    exclusive: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scores, token counts and cuts. `score_batch` gets the distinct texts that `cache` lacks.

    If `exclusive`, processes take turns, so that no two of them score the same text.
    """
    table = np.empty((len(texts), len(TextScore._fields)))
    clipped = np.zeros(len(texts), bool)
    with tqdm(total=len(texts), desc=title, unit="text", delay=2) as bar:
        for window in batched(range(len(texts)), max(_WINDOW_TEXTS, batch_size), strict=False):
            known = cache or ScoreCache(CacheEntry(None, "scores", title, None))
            keys, missing = [], {}
            for index in window:
                text = prefix(whole := texts[index], max_tokens)
                clipped[index] = len(text) < len(whole)
                keys.append(text_key(text).hex())
                if keys[-1] not in known.scores:
                    missing[keys[-1]] = text
            for batch in batched(missing, batch_size, strict=False):
                with known.entry.lock("-turn") if exclusive else nullcontext():
                    known.refresh()
                    asked = [key for key in batch if key not in known.scores]
                    answers = score_batch([missing[key] for key in asked]) if asked else ()
                    finished = {}
                    try:
                        for index, (score, tokens, cut) in answers:
                            finished[asked[index]] = TextScore(float(score), int(tokens), bool(cut))
                            bar.update()
                    finally:
                        known.add(finished)
            table[window[0] : window[-1] + 1] = [known.scores[key] for key in keys]
            bar.update(window[-1] + 1 - bar.n)
    return table[:, 0], table[:, 1].astype(np.int64), table[:, 2].astype(bool) | clipped


class BatchedTextDetector(TextDetector):
    """A text detector that only has to score one batch."""

    batch_size = _WINDOW_TEXTS
    is_black_box = False
    """Whether it gets whole texts, each of which may cost money."""
    cache_key: Any = None
    """JSON with all that a text's score depends on. With none, scores are not kept."""

    @abstractmethod
    def score_batch(self, texts: list[str]) -> TextScores: ...

    def score(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        cache, root = None, self.resources.cache(self.settings)
        # With no store, a model's scores still last for the run, whose folds share their texts.
        if self.cache_key is not None and (root is not None or not self.is_black_box):
            entry = CacheEntry(root, "scores", self.name, self.cache_key)
            key = ("scores", root, self.name, short_digest(self.cache_key))
            cache = self.resources.shared(key, lambda: ScoreCache(entry))
            cache.refresh()
        max_tokens = None if self.is_black_box else self.settings.max_tokens
        return score_in_batches(
            texts,
            self.score_batch,
            max_tokens,
            self.name,
            cache,
            self.batch_size,
            self.is_black_box,
        )
