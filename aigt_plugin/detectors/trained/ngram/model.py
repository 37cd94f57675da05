"""A logistic regression on words and word pairs, made to carry over to other sources."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import batched
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, vstack
lazy from sklearn.linear_model import SGDClassifier

from aigt_plugin.detectors.trained.ngram.features import FEATURES, ngrams, tokenize
from aigt_plugin.detectors.training_data import require_both_classes

EPOCHS = 4
_BATCH_TEXTS = 256
_FEWEST_TEXTS = 3
_TYPICAL_NGRAMS = 200
_HARD_SHARE, _HARD_WEIGHT = 0.1, 8.0


def presence(texts: Iterable[str], max_tokens: int | None = None) -> csr_array:
    """`ngrams` of any number of texts, a batch at a time."""
    batches = batched(texts, _BATCH_TEXTS, strict=False)
    parts = [ngrams(tokenize(batch, max_tokens)) for batch in batches]
    return vstack(parts or [ngrams(tokenize([]))], format="csr")


@dataclass(frozen=True, eq=False)
class NgramModel:
    """Wherever it takes texts, it also takes their `presence`, so that they are hashed once."""

    scales: np.ndarray
    """Each feature's squared inverse document frequency, or 0 if too few texts had it."""
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(
        cls,
        texts: Iterable[str] | csr_array,
        labels: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        epochs: int = EPOCHS,
        seed: int = 0,
        start: NgramModel | None = None,
    ) -> Self:
        """A label of 1 is machine. The rows' `weights` count within a class; classes weigh alike.

        The human texts that score highest when they are left out of training get more weight.
        """
        classes = np.asarray(labels, np.intp)
        require_both_classes(classes, "The training set")
        row_weights = np.ones(len(classes)) if weights is None else np.array(weights, float)
        present = _hashed(texts)
        scales = _scales(present)
        if start is not None:
            scales = np.where(start.scales > 0, start.scales, scales)
        features = _scaled(present, scales)

        def regression(rows: np.ndarray | bool, epochs: int) -> SGDClassifier:
            balanced = row_weights * len(classes) / (2 * np.bincount(classes, row_weights)[classes])
            learner = SGDClassifier(
                "log_loss",
                alpha=1e-6,
                learning_rate="constant",
                eta0=3.0,
                average=True,
                max_iter=epochs,
                tol=None,
                random_state=seed % 2**32,
            )
            initial = () if start is None else (start.weights, start.bias)
            return learner.fit(features, classes, *initial, sample_weight=balanced * rows)

        half = np.random.default_rng(seed).permutation(len(classes)) % 2 == 0
        first, second = (regression(rows, 2).decision_function(features) for rows in (half, ~half))
        left_out, human = np.where(half, second, first), classes == 0
        row_weights[human & (left_out > np.quantile(left_out[human], 1 - _HARD_SHARE))] *= (
            _HARD_WEIGHT
        )
        learner = regression(True, epochs)
        return cls(scales, learner.coef_[0].astype(np.float16), learner.intercept_.astype(float))

    def features(self, texts: Iterable[str] | csr_array) -> csr_array:
        """What the regression reads: float32 of shape [texts, FEATURES]."""
        return _scaled(_hashed(texts), self.scales)

    def logits(self, texts: Iterable[str] | csr_array) -> np.ndarray:
        """The log odds that each text is a machine's."""
        features = self.features(texts)
        features.data *= self.weights[features.indices]
        return _row_sums(features.data, features.indptr) + self.bias

    def to_arrays(self) -> dict[str, np.ndarray]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(arrays["scales"], arrays["weights"], arrays["bias"])


def _hashed(texts: Iterable[str] | csr_array) -> csr_array:
    return texts if isinstance(texts, csr_array) else presence(texts)


def _scales(present: csr_array) -> np.ndarray:
    counts = np.zeros(FEATURES)
    np.add.at(counts, present.indices, 1.0)
    inverse_frequency = 1 + np.log((present.shape[0] + 1) / (counts + 1))
    return np.where(counts >= _FEWEST_TEXTS, inverse_frequency**2, 0).astype(np.float16)


def _scaled(present: csr_array, scales: np.ndarray) -> csr_array:
    values = np.empty(present.nnz, np.float32)
    for first in range(0, present.shape[0], _BATCH_TEXTS):
        bounds = present.indptr[first : first + _BATCH_TEXTS + 1]
        span, counts = slice(bounds[0], bounds[-1]), np.diff(bounds)
        values[span] = scales[present.indices[span]]
        norms = np.sqrt(_row_sums(values[span] ** 2, bounds - bounds[0]))
        # With unit norms alone, a score would grow as the root of the text's length.
        norms *= (counts / _TYPICAL_NGRAMS) ** 0.25
        values[span] /= np.repeat(np.where(norms > 0, norms, 1), counts)
    return csr_array((values, present.indices, present.indptr), present.shape)


def _row_sums(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    rows = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    return np.bincount(rows, values, len(bounds) - 1).astype(float)
