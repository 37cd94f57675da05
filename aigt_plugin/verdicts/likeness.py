"""Whether a window is the kind of writing that a calibration saw, from its tokens alone."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from aigt_plugin.schema import Schema
from aigt_plugin.verdicts.tokens import Tokenizer
from aigt_plugin.verdicts.windows import LENGTHS, Window, scored_tokens

# A token this widespread is a function word, and tells nothing of any one reference.
_COMMON_SHARE, _COMMON_COUNT = 0.1, 10
_LIMIT_QUANTILE, _LIMIT_MARGIN = 0.01, 0.75
_LONGER_TOKENS_ALLOWED = 1.5
_STRAY = 0.35


class OutOfDistributionFilter(Schema):
    """Three features: the share of common words, characters a token, and the share of letters.

    Likelihood is not among them, as that would set machine text apart too.
    """

    common_tokens: tuple[int, ...]
    medians: tuple[float, float, float]
    limit: float

    @classmethod
    def of(cls, references: Sequence[Window], tokenizer: Tokenizer) -> Self:
        counts = Counter(token for window in references for token in set(window.ids))
        least = max(_COMMON_SHARE * len(references), _COMMON_COUNT)
        common = {
            token for token, count in counts.items() if count >= least and tokenizer.is_word(token)
        }
        features = [_features(window, common) for window in references]
        medians: Any = np.median(features, axis=0).tolist()
        likeness = np.array([_likeness(values, medians) for values in features])
        # A few stray files among the references must not widen the range to their own kind.
        lowest = np.quantile(likeness[likeness >= _STRAY * np.median(likeness)], _LIMIT_QUANTILE)
        return cls(
            common_tokens=tuple(sorted(common)),
            medians=medians,
            limit=float(lowest * _LIMIT_MARGIN),
        )

    def holds(self, window: Window) -> bool:
        return _likeness(_features(window, self._common), self.medians) >= self.limit

    def judged(self, windows: Sequence[Window]) -> dict[int, Window]:
        """By position, a document's windows that are in range: none, unless they are most of it."""
        in_range = {
            at: window
            for at, window in enumerate(windows)
            if len(window.ids) >= LENGTHS[0] and self.holds(window)
        }
        return in_range if 2 * scored_tokens(in_range.values()) >= scored_tokens(windows) else {}

    @cached_property
    def _common(self) -> frozenset[int]:
        return frozenset(self.common_tokens)


def _features(window: Window, common: Collection[int]) -> list[float]:
    text, tokens = window.text, len(window.ids)
    letters = sum(map(str.isalpha, text)) / (len(text) - text.count(" "))
    familiar = sum(map(common.__contains__, window.ids)) / tokens
    # The offset keeps a feature that the references lack from dividing by zero.
    return [feature + 0.01 for feature in (familiar, len(text) / tokens, letters)]


def _likeness(features: Sequence[float], medians: Sequence[float]) -> float:
    """1 for a text that is typical in each feature, and less for each in which it falls short."""
    ratios = [feature / median for feature, median in zip(features, medians, strict=True)]
    return math.prod(min(ratio, 1.0) for ratio in (*ratios, _LONGER_TOKENS_ALLOWED / ratios[1]))
