"""Labels and scores as checked arrays."""

import numpy as np
from numpy.typing import ArrayLike

from aigt_plugin.errors import AigtError


def refuse(faulty: np.ndarray, values: np.ndarray, expected: str) -> None:
    """Name the first faulty row, if there is one."""
    if faulty.any():
        row = int(faulty.argmax())
        raise AigtError(f"expected {expected}, but row {row} has {values.item(row)!r}")


def as_scores(scores: ArrayLike) -> np.ndarray:
    """One float64 a text; None becomes NaN."""
    try:
        values = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise AigtError(f"expected scores to be numbers: {error}") from None
    refuse(np.isinf(values), values, "finite scores, or NaN for a text with no score")
    return values


def labelled(labels: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Whether each text is machine-written, and its score. Both have shape (texts,)."""
    given, values = np.asarray(labels), as_scores(scores)
    if given.ndim != 1 or given.shape != values.shape:
        raise AigtError(
            f"expected one label and one score a text, got shapes {given.shape} and {values.shape}"
        )
    refuse((given != 0) & (given != 1), given, "labels of 1 (machine) or 0 (human)")
    return given == 1, values
