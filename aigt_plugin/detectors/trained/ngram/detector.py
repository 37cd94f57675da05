"""The detector `ngram`, which needs no backbone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import safetensors.numpy
from tqdm.auto import tqdm

from aigt_plugin.detectors.batched import (
    NO_SCORE,
    BatchedTextDetector,
    TextScore,
    TextScores,
    prefix,
)
from aigt_plugin.detectors.heads import WEIGHTS
from aigt_plugin.detectors.trained.ngram.baseline import BaselineModel
from aigt_plugin.detectors.trained.ngram.features import ngrams, tokenize
from aigt_plugin.detectors.trained.ngram.model import EPOCHS, NgramModel, presence
from aigt_plugin.detectors.training_data import Stage, stage_digest
from aigt_plugin.schema import Schema


class NgramConfig(Schema):
    recipe: Literal["baseline", "robust"] = "baseline"
    """How to train. The built-in head is `robust`."""


class Ngram(BatchedTextDetector):
    """A logistic regression's logit on the words and word pairs that a text has."""

    name = "ngram"
    learns = must_be_trained = True
    config_class, config_is_for_training = NgramConfig, True
    built_in_head = Path(__file__).parent / "builtin"

    _model: BaselineModel | NgramModel

    def fit(self, stages: Sequence[Stage]) -> None:
        digests = [stage_digest(stage, self.settings.max_tokens) for stage in stages]
        key = (self.name, self.config.recipe, self.settings.seed, *digests)
        self._model = self.resources.shared(key, lambda: self._train(stages))
        self.training_logs = [{"training": self.config.model_dump()} for _ in stages]

    def save(self, folder: Path) -> None:
        safetensors.numpy.save_file(vars(self._model), folder / WEIGHTS)

    def load(self, folder: Path) -> None:
        arrays = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
        is_robust = "scales" in arrays
        self._model = NgramModel.from_arrays(arrays) if is_robust else BaselineModel(**arrays)

    def score_batch(self, texts: list[str]) -> TextScores:
        most = self.settings.max_tokens
        if isinstance(self._model, BaselineModel):
            logits, counts = self._model.score(texts, most)
        else:
            tokens = tokenize(texts, most)
            logits, counts = self._model.logits(ngrams(tokens)), tokens.counts
        for index, (logit, count) in enumerate(zip(logits.tolist(), counts.tolist(), strict=True)):
            yield index, TextScore(logit, min(count, most), count > most) if count > 1 else NO_SCORE

    def _train(self, stages: Sequence[Stage]) -> BaselineModel | NgramModel:
        max_tokens, seed = self.settings.max_tokens, self.settings.seed
        if self.config.recipe == "baseline":
            return BaselineModel.fit(stages, max_tokens, seed)
        model = None
        for stage in stages:
            texts = tqdm(stage.train.texts, desc=self.name, unit="text", delay=2)
            present = presence((prefix(text, max_tokens) for text in texts), max_tokens)
            usable = np.diff(present.indptr) > 1
            present, labels = present[usable], stage.train.labels[usable]
            model = NgramModel.fit(
                present, labels, epochs=stage.epochs or EPOCHS, seed=seed, start=model
            )
        assert model is not None
        return model
