"""Takes a detector that reads texts for itself through a corpus, a window at a time."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from tqdm.auto import tqdm

from aigt_plugin.detectors.base import TextDetector
from aigt_plugin.settings import Settings
from aigt_plugin.store import text_key

_WINDOW_TEXTS = 1024
_CHARACTERS_PER_TOKEN = 64


class Reading(NamedTuple):
    score: float
    tokens: int
    cut: bool


Readings = Iterable[tuple[int, Reading]]
"""With each text's index, in any order."""

NO_SCORE = Reading(math.nan, 0, False)


def opening(text: str, max_tokens: int) -> str:
    """Far more characters than `max_tokens` tokens spell, so that no more need be looked at."""
    return text[: _CHARACTERS_PER_TOKEN * max_tokens]


def randomness(settings: Settings, text: str) -> np.random.Generator:
    """The same for a text whichever others are scored with it."""
    return np.random.default_rng([settings.seed, *text_key(text)])


def read_all(
    texts: Sequence[str],
    read: Callable[[list[str]], Readings],
    max_tokens: int,
    title: str,
    known: dict[bytes, Reading] | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scores, token counts and cuts. `read` gets only texts that `known` lacks, and adds to it."""
    table = np.empty((len(texts), len(Reading._fields)))
    clipped = np.zeros(len(texts), bool)
    with tqdm(total=len(texts), desc=title, unit="text", delay=2) as bar:
        for start in range(0, len(texts), _WINDOW_TEXTS):
            found, keys, new = {} if known is None else known, [], {}
            for index in range(start, min(start + _WINDOW_TEXTS, len(texts))):
                text = opening(whole := texts[index], max_tokens)
                clipped[index] = len(text) < len(whole)
                keys.append(text_key(text))
                if keys[-1] not in found:
                    new[keys[-1]] = text
            bar.update(len(keys) - len(new))
            missing = list(new)
            for index, reading in read(list(new.values())) if new else ():
                found[missing[index]] = reading
                bar.update()
            table[start : start + len(keys)] = [found[key] for key in keys]
    return table[:, 0], table[:, 1].astype(np.int64), table[:, 2].astype(bool) | clipped


class Reader(TextDetector):
    """A subclass gives `read` for one window of texts."""

    _known: dict[bytes, Reading] | None = None

    @abstractmethod
    def read(self, texts: list[str]) -> Readings: ...

    def remember_under(self, *key: Any) -> None:
        """Share scores among the folds of a run. `key` is all else that they depend on."""
        settings = self.settings
        key = ("readings", self.name, settings.max_tokens, settings.seed, *key)
        self._known = self.resources.shared(key, dict)

    def score(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return read_all(texts, self.read, self.settings.max_tokens, self.name, self._known)
