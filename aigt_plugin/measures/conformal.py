"""P-values against human reference scores, for one window and for a document of several."""

import math

import numpy as np
from numpy.typing import ArrayLike

# 1 / 100 must count as at most 0.01, however each was rounded.
_ROUNDING = 1 + 1e-12


def texts_needed(fpr: float) -> int:
    """The fewest references whose smallest p-value, 1 / (n + 1), is at most `fpr`."""
    return math.ceil(1 / (fpr * _ROUNDING)) - 1


def p_value(ascending: np.ndarray, score: float) -> float:
    """The share of the references and the text itself that score at least as high as it does."""
    at_least = len(ascending) - int(np.searchsorted(ascending, score, side="left"))
    return (at_least + 1) / (len(ascending) + 1)


def combined(p_values: ArrayLike, fpr: float) -> tuple[float, np.ndarray]:
    """Simes's p-value that every window is human, and the windows that bring it down to `fpr`.

    It is valid for any number of windows that are independent or positively dependent. Unlike
    Bonferroni's, it can still be small when there are more windows than references.
    """
    values = np.asarray(p_values, np.float64)
    order = np.argsort(values, kind="stable")
    adjusted = values[order] * len(values) / np.arange(1, len(values) + 1)
    flagged = np.flatnonzero(adjusted <= fpr * _ROUNDING)
    return float(adjusted.min()), order[: flagged[-1] + 1 if len(flagged) else 0]


def likely_worst_fpr(references: int, fpr: float) -> float:
    """The rate averages `fpr` over draws of the references. 95% of draws give at most this."""
    from scipy.stats import beta

    above = math.floor(fpr * _ROUNDING * (references + 1))
    return float(beta.ppf(0.95, above, references + 1 - above))
