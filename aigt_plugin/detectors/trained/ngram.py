"""A linear model on hashed word n-grams, trained a chunk of rows at a time."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from tqdm.auto import tqdm
lazy from sklearn.feature_extraction.text import HashingVectorizer
lazy from sklearn.linear_model import SGDClassifier

from aigt_plugin.detectors.batched import (
    NO_SCORE,
    BatchedTextDetector,
    TextScore,
    TextScores,
    prefix,
)
from aigt_plugin.detectors.heads import WEIGHTS
from aigt_plugin.detectors.training_data import (
    Stage,
    class_weights,
    require_both_classes,
    stage_digest,
)

# Chinese and Japanese put no spaces between words, so each of their characters is one.
_WORD = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\S")
_EPOCHS, _CHUNK_ROWS = 5, 1024


def _ngrams(words: list[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


def _features(texts: list[list[str]]) -> Any:
    return HashingVectorizer(analyzer=_ngrams, binary=True, alternate_sign=False).transform(texts)


class Ngram(BatchedTextDetector):
    """A logistic regression's logit on the words and word pairs that a text has."""

    name = "ngram"
    learns = must_be_trained = True

    def fit(self, stages: Sequence[Stage]) -> None:
        digests = [stage_digest(stage, self.settings.max_tokens) for stage in stages]
        key = (self.name, self.settings.seed, *digests)
        model = self.resources.shared(key, lambda: self._train(stages))
        self._weights, self._bias = model.coef_[0], model.intercept_

    def save(self, folder: Path) -> None:
        safetensors.numpy.save_file(
            {"weights": self._weights, "bias": self._bias}, folder / WEIGHTS
        )

    def load(self, folder: Path) -> None:
        tensors = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
        self._weights, self._bias = tensors["weights"], tensors["bias"]

    def _train(self, stages: Sequence[Stage]) -> SGDClassifier:
        model = SGDClassifier(
            "log_loss", alpha=1e-7, learning_rate="constant", eta0=1.0, shuffle=False
        )
        random = np.random.default_rng(self.settings.seed)
        for stage in stages:
            texts, labels = stage.train.texts, stage.train.labels
            usable = np.flatnonzero([len(self._words(text, 2)) == 2 for text in texts])
            require_both_classes(labels[usable], "The training set")
            weights, epochs = class_weights(labels[usable]), stage.epochs or _EPOCHS
            with tqdm(total=epochs * len(usable), desc="ngram", unit="text", delay=2) as bar:
                for order in (random.permutation(usable) for _ in range(epochs)):
                    for rows in np.split(order, range(_CHUNK_ROWS, len(order), _CHUNK_ROWS)):
                        words = [
                            self._words(texts[row], self.settings.max_tokens)
                            for row in rows.tolist()
                        ]
                        features = _features(words)
                        model.partial_fit(features, labels[rows], [0, 1], weights[labels[rows]])
                        bar.update(len(rows))
        return model

    def _words(self, text: str, most: int) -> list[str]:
        matches = _WORD.finditer(prefix(text, self.settings.max_tokens))
        return [match[0] for match in islice(matches, most)]

    def score_batch(self, texts: list[str]) -> TextScores:
        most = self.settings.max_tokens
        words = [self._words(text, most + 1) for text in texts]
        logits = _features([text[:most] for text in words]) @ self._weights + self._bias
        for index, (logit, count) in enumerate(zip(logits, map(len, words), strict=True)):
            yield index, TextScore(logit, min(count, most), count > most) if count > 1 else NO_SCORE
