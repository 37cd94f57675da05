"""Any sequence-classification checkpoint, used as it is."""

from collections.abc import Sequence
from typing import Self

import torch
from pydantic import Field, model_validator
from torch import Tensor
lazy from transformers import AutoModelForSequenceClassification

from aigt_plugin.detectors.batched import BatchedTextDetector, TextScores
from aigt_plugin.detectors.model_based.encoding import Encoding, Tokenized
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.detectors.training_data import Stage
from aigt_plugin.schema import Schema, Source
from aigt_plugin.settings import Settings

# Hub ids ignore case, so these are in lower case.
_MAGE_LONGFORMERS = ("nealcly/detection-longformer", "yaful/mage")
MACHINE_INDEX = {
    "openai-community/roberta-base-openai-detector": 0,
    "openai-community/roberta-large-openai-detector": 0,
    "trustsafeai/radar-vicuna-7b": 0,
    "hello-simpleai/chatgpt-detector-roberta": 1,
    **dict.fromkeys(_MAGE_LONGFORMERS, 0),
}
_MAGE_THRESHOLD = 3.08583984375
_MAGE_SEEN = {
    "domain": "cmv eli5 hswag roct sci_gen squad tldr wp xsum yelp",
    "family": "bigscience eleutherai flan_t5 glm llama openai opt",
}


def seen_by(model: str) -> list[dict[str, list[str]]]:
    """The facet values that a checkpoint is known to have been trained on."""
    seen = {facet: values.split() for facet, values in _MAGE_SEEN.items()}
    return [seen] if model.lower() in _MAGE_LONGFORMERS else []


def log_odds(logits: Tensor, index: int) -> float:
    """Of one class against all the others. A lone logit is that of class 1 against class 0."""
    if len(logits) == 1:
        logits = torch.nn.functional.pad(logits, (1, 0))
    return float(logits[index] - torch.cat([logits[:index], logits[index + 1 :]]).logsumexp(0))


class ClassifierConfig(Schema):
    model: Source = "openai-community/roberta-base-openai-detector"
    machine_index: int | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _agrees_with_the_checkpoint(self) -> Self:
        known = MACHINE_INDEX.get(self.model.lower())
        if None not in (known, self.machine_index) and known != self.machine_index:
            raise ValueError(
                f"machine_index is {self.machine_index}, but for {self.model} it is {known}"
            )
        return self


class Classifier(BatchedTextDetector):
    """A ready-made classifier's log odds that the text is machine-written."""

    name = "classifier"
    natural_threshold = 0.0
    config_class = ClassifierConfig

    def __init__(self, settings: Settings, resources: Resources) -> None:
        super().__init__(settings, resources)
        model = self.config.model
        self._index = MACHINE_INDEX.get(model.lower(), self.config.machine_index)
        self._raw = model.lower() in _MAGE_LONGFORMERS
        if self._raw:
            self.natural_threshold = _MAGE_THRESHOLD
        self.seen = seen_by(model)

    def fit(self, stages: Sequence[Stage]) -> None:
        resources = self.resources
        checkpoint = Checkpoint.shared(resources, self.config.model, "classifier.model")
        if self._index is None or self._index >= max(checkpoint.config.num_labels, 2):
            raise checkpoint.unfit(
                f"has the outputs {checkpoint.config.id2label}. Set classifier.machine_index to "
                "the one that means machine; for a lone output, to 1 if high means machine, else 0"
            )
        model = resources.shared(
            ("classifier", checkpoint),
            lambda: checkpoint.load(AutoModelForSequenceClassification, resources.device),
        )
        self._encoding = Encoding(checkpoint, model, self.settings.max_tokens, "logits")
        self.cache_key = [checkpoint.revision, self._encoding.max_tokens, self._index, self._raw]
        self.provenance = self._encoding.provenance | {
            "machine_index": self._index,
            "score": "raw logit" if self._raw else "log odds",
            "borrowed": True,
        }

    def score_batch(self, texts: list[str]) -> TextScores:
        return self._encoding.read(texts, self._score)

    def _score(self, logits: Tensor, text: Tokenized) -> float:
        assert self._index is not None
        return float(logits[self._index]) if self._raw else log_odds(logits, self._index)
