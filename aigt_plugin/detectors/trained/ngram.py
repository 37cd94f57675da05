"""A linear model on hashed word n-grams, trained a chunk of rows at a time."""

import re
from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier
from tqdm.auto import tqdm

from aigt_plugin.detectors.base import Stage, class_weights, require_both_classes, stage_digest
from aigt_plugin.detectors.readings import NO_SCORE, Reader, Reading, Readings, opening

# Chinese and Japanese put no spaces between words, so each of their characters is one.
_WORD = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\S")
_EPOCHS, _CHUNK_ROWS = 5, 1024


def _ngrams(words: list[str]) -> list[str]:
    return [*words, *map(" ".join, pairwise(words))]


_VECTORIZER = HashingVectorizer(analyzer=_ngrams, binary=True, alternate_sign=False)


class Ngram(Reader):
    """A logistic regression's logit on the words and word pairs that a text has."""

    name = "ngram"
    learns = must_be_trained = True

    def fit(self, stages: Sequence[Stage]) -> None:
        digests = [stage_digest(stage, self.settings.max_tokens) for stage in stages]
        key = (self.name, self.settings.seed, *digests)
        self._model = self.resources.shared(key, lambda: self._train(stages))
        self.provenance = {"fitted_on": [stage.train.provenance for stage in stages]}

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
                        features = _VECTORIZER.transform(words)
                        model.partial_fit(features, labels[rows], [0, 1], weights[labels[rows]])
                        bar.update(len(rows))
        return model

    def _words(self, text: str, most: int) -> list[str]:
        matches = _WORD.finditer(opening(text, self.settings.max_tokens))
        return [match[0] for match in islice(matches, most)]

    def read(self, texts: list[str]) -> Readings:
        most = self.settings.max_tokens
        found = [self._words(text, most + 1) for text in texts]
        logits = self._model.decision_function(_VECTORIZER.transform([w[:most] for w in found]))
        for index, (logit, count) in enumerate(zip(logits, map(len, found), strict=True)):
            yield index, Reading(logit, min(count, most), count > most) if count > 1 else NO_SCORE
