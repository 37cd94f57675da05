"""The plain baseline: a logistic regression on words and word pairs exactly as they are written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, Self

import numpy as np
from tqdm.auto import tqdm
lazy from sklearn.feature_extraction.text import HashingVectorizer
lazy from sklearn.linear_model import SGDClassifier

from aigt_plugin.detectors.batched import prefix
from aigt_plugin.detectors.training_data import Stage, class_weights, require_both_classes

# Chinese and Japanese put no spaces between words, so each of their characters is one.
_WORD = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\S")
_EPOCHS, _CHUNK_ROWS = 5, 1024


@dataclass(frozen=True, eq=False)
class BaselineModel:
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, stages: Sequence[Stage], max_tokens: int, seed: int) -> Self:
        model = SGDClassifier(
            "log_loss", alpha=1e-7, learning_rate="constant", eta0=1.0, shuffle=False
        )
        random = np.random.default_rng(seed)
        for stage in stages:
            texts, labels = stage.train.texts, stage.train.labels
            usable = np.flatnonzero([len(_words(prefix(t, max_tokens), 2)) == 2 for t in texts])
            require_both_classes(labels[usable], "The training set")
            weights, epochs = class_weights(labels[usable]), stage.epochs or _EPOCHS
            with tqdm(total=epochs * len(usable), desc="ngram", unit="text", delay=2) as bar:
                for order in (random.permutation(usable) for _ in range(epochs)):
                    for rows in np.split(order, range(_CHUNK_ROWS, len(order), _CHUNK_ROWS)):
                        chunk = [prefix(texts[row], max_tokens) for row in rows.tolist()]
                        features = _features([_words(text, max_tokens) for text in chunk])
                        model.partial_fit(features, labels[rows], [0, 1], weights[labels[rows]])
                        bar.update(len(rows))
        return cls(model.coef_[0], model.intercept_)

    def score(self, texts: Sequence[str], max_tokens: int) -> tuple[np.ndarray, np.ndarray]:
        """Each text's logit, and its count of words up to one more than `max_tokens`."""
        words = [_words(text, max_tokens + 1) for text in texts]
        logits = _features([text[:max_tokens] for text in words]) @ self.weights + self.bias
        return logits, np.array([*map(len, words)])


def _words(text: str, most: int) -> list[str]:
    return [match[0] for match in islice(_WORD.finditer(text), most)]


def _ngrams(words: list[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


def _features(texts: list[list[str]]) -> Any:
    return HashingVectorizer(analyzer=_ngrams, binary=True, alternate_sign=False).transform(texts)
