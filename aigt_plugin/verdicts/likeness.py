"""Whether a window is the kind of writing that a calibration saw, from its tokens alone."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from aigt_plugin.engine import Backbone
from aigt_plugin.schema import Schema
from aigt_plugin.verdicts.windows import Window, scored_tokens

# A token this widespread is a function word, and tells nothing of any one reference.
_COMMON_SHARE, _COMMON_COUNT = 0.1, 10
_LIMIT_QUANTILE, _LIMIT_MARGIN = 0.01, 0.75
_LONGER_TOKENS_ALLOWED = 1.5
_STRAY = 0.35
_SHORTEST_WINDOW = 16


class Range(Schema):
    """Three traits: the share of common words, characters a token, and the share of letters.

    Likelihood is not among them, as that would set machine text apart too.
    """

    common_tokens: tuple[int, ...]
    medians: tuple[float, float, float]
    limit: float

    @classmethod
    def of(cls, references: Sequence[Window], backbone: Backbone) -> Self:
        counts = Counter(token for window in references for token in set(window.ids))
        least = max(_COMMON_SHARE * len(references), _COMMON_COUNT)
        common = {
            token
            for token, count in counts.items()
            if count >= least and backbone.tokenizer.decode([token]).strip().isalpha()
        }
        traits = np.array([_traits(window, common) for window in references])
        medians = np.median(traits, axis=0)
        likeness = np.array([_likeness(each, medians) for each in traits])
        # A few stray files among the references must not widen the range to their own kind.
        lowest = np.quantile(likeness[likeness >= _STRAY * np.median(likeness)], _LIMIT_QUANTILE)
        return cls(
            common_tokens=tuple(sorted(common)),
            medians=medians.tolist(),
            limit=float(lowest * _LIMIT_MARGIN),
        )

    def holds(self, window: Window) -> bool:
        return _likeness(_traits(window, self._common), np.array(self.medians)) >= self.limit

    def judged(self, windows: Sequence[Window]) -> dict[int, Window]:
        """By position, a document's windows that are in range: none, unless they are most of it."""
        own = {
            at: each
            for at, each in enumerate(windows)
            if len(each.ids) >= _SHORTEST_WINDOW and self.holds(each)
        }
        return own if 2 * scored_tokens(own.values()) >= scored_tokens(windows) else {}

    @cached_property
    def _common(self) -> frozenset[int]:
        return frozenset(self.common_tokens)


def _traits(window: Window, common: Collection[int]) -> np.ndarray:
    text, tokens = window.text, len(window.ids)
    letters = sum(map(str.isalpha, text)) / (len(text) - text.count(" "))
    familiar = sum(token in common for token in window.ids) / tokens
    # The offset keeps a trait that the references lack from dividing by zero.
    return np.array([familiar, len(text) / tokens, letters]) + 0.01


def _likeness(traits: np.ndarray, medians: np.ndarray) -> float:
    """1 for a text that is typical in each trait, and less for each in which it falls short."""
    ratios = traits / medians
    return float(np.minimum([*ratios, _LONGER_TOKENS_ALLOWED / ratios[1]], 1).prod())
