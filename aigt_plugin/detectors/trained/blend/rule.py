"""The rule that makes one score from `blend`'s three."""

from typing import NamedTuple, Self

import numpy as np

from aigt_plugin.measures import fit_threshold

# A soft maximum this sharp is within 0.35 standard deviations of the larger value.
_SHARPNESS = 2.0
_LEAST_SPREAD = 0.1


class Rule(NamedTuple):
    """The larger of style alone and style with likelihood, in standard deviations of human text.

    Likelihood never acts alone, as plain and formulaic human writing is likely too.
    """

    means: np.ndarray
    directions: np.ndarray
    """[3, 2]: the weight of each centred score in the two sums."""
    threshold: np.ndarray

    @classmethod
    def fit(cls, experts: np.ndarray, labels: np.ndarray) -> Self:
        """`experts` is [rows, 3], for rows that trained none of them."""
        humans = experts[labels == 0]

        def standardised(weights: np.ndarray) -> np.ndarray:
            # A few humans may score almost alike by chance.
            spread = max(np.std(humans @ weights), _LEAST_SPREAD * np.std(experts @ weights))
            return weights / (float(spread) or 1.0)

        words, state, likelihood = map(standardised, np.eye(3))
        style = standardised(words + state)
        directions = np.column_stack([style, standardised(style + likelihood)])
        scores = cls(humans.mean(0), directions, np.zeros(1)).score(experts)
        return cls(humans.mean(0), directions, np.array([fit_threshold(labels, scores)]))

    def score(self, experts: np.ndarray) -> np.ndarray:
        sums = (experts - self.means) @ self.directions
        return np.logaddexp.reduce(_SHARPNESS * sums, axis=1) / _SHARPNESS - self.threshold
