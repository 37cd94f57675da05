"""An encoder that is fine-tuned on the task's training rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from torch import Tensor
lazy from transformers import AutoModelForSequenceClassification

from aigt_plugin.cache import CacheEntry
from aigt_plugin.detectors.batched import BatchedTextDetector, TextScores
from aigt_plugin.detectors.heads import WEIGHTS
from aigt_plugin.detectors.model_based.classifier import MACHINE_INDEX, seen_by
from aigt_plugin.detectors.model_based.encoding import Encoding
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.detectors.trained.architecture import Architecture
from aigt_plugin.detectors.trained.checkpoint import copy_weights
from aigt_plugin.detectors.trained.fine_tuning import (
    EncoderConfig,
    FineTuner,
    machine_log_odds,
    training_dtype,
)
from aigt_plugin.detectors.trained.loop import torch_seeded
from aigt_plugin.detectors.trained.staged import StagedLearner
from aigt_plugin.detectors.training_data import Stage, stage_digest
from aigt_plugin.errors import AigtError, explained
from aigt_plugin.schema import Schema

_ORIGIN = "origin.json"


class Origin(Schema):
    """The checkpoint from which an encoder was first fine-tuned."""

    model: str
    revision: str
    machine_index: Literal[0, 1]


class Encoder(StagedLearner, BatchedTextDetector):
    """The log odds of a classifier that is fine-tuned on the training rows."""

    name = "encoder"
    natural_threshold = 0
    config_class = EncoderConfig

    _origin: Origin
    _architecture: Architecture
    _weights: dict[str, np.ndarray] | None = None

    def save(self, folder: Path) -> None:
        assert self._weights is not None
        self._architecture.write(folder)
        (folder / _ORIGIN).write_text(self._origin.model_dump_json(indent=2), encoding="utf-8")
        safetensors.numpy.save_file(self._weights, folder / WEIGHTS, {"format": "pt"})

    def load(self, folder: Path) -> None:
        """The weights are mapped from their file, so many folds take little memory."""
        with explained(f"{folder} does not hold a readable encoder"):
            origin = Origin.model_validate_json((folder / _ORIGIN).read_bytes())
            architecture = Architecture.read(folder, _ORIGIN, WEIGHTS)
            self._adopt(origin, architecture, safetensors.torch.load_file(folder / WEIGHTS))
            self._describe()
        head = self.init_head or next(iter(self.given_heads), None)
        if head and self.settings.is_given("encoder.model") and self.config.model != origin.model:
            raise AigtError(
                f"The head {head.source} was fine-tuned from {origin.model}, and encoder.model is "
                f"{self.config.model}. Leave the setting out."
            )

    def fit(self, stages: Sequence[Stage]) -> None:
        super().fit(stages)
        if not self.init_head:  # A cached head may know the same checkpoint by another name.
            self._origin = self._pretrained_origin()
        self._describe()
        logs = [log["training"] for log in self.training_logs]
        self.provenance["trained_in"] = logs[-1]["trained_in"]
        self.provenance["training"] = [
            {"best_epoch": log["kept_epoch"], "valid_auroc": log["valid_auroc"]} for log in logs
        ]

    def stage_key(self, stage: Stage) -> list[Any]:
        settings = self.settings
        origin = self._origin if self.init_head else self._pretrained_origin()
        return [
            origin.model_dump(exclude={"model"}),
            self.config.model_dump(exclude={"model"}),
            training_dtype(settings, self.resources.device),
            settings.seed,
            stage_digest(stage, settings.max_tokens),
        ]

    def train_stage(self, stage: Stage, entry: CacheEntry) -> dict[str, Any]:
        if self._weights is None:
            self._load_pretrained()
        encoding = self._encoding()
        log = FineTuner(encoding, self._origin.machine_index, stage, self.settings).train(entry)
        self._adopt(self._origin, self._architecture, copy_weights(encoding.model))
        return log

    def score_batch(self, texts: list[str]) -> TextScores:
        return machine_log_odds(self._encoding(), self._origin.machine_index, texts)

    def _pretrained(self) -> Checkpoint:
        return Checkpoint.shared(self.resources, self.config.model, "encoder.model")

    def _pretrained_origin(self) -> Origin:
        model = self.config.model
        # A detector that is trained further keeps its head the right way round.
        index: Any = MACHINE_INDEX.get(model.lower(), 1)
        return Origin(model=model, revision=self._pretrained().revision, machine_index=index)

    def _load_pretrained(self) -> None:
        checkpoint = self._pretrained()
        with torch_seeded(self.settings.seed):
            network = checkpoint.load(
                AutoModelForSequenceClassification, torch.device("cpu"), new_head=True, num_labels=2
            )
        if getattr(network, "peft_config", None):
            raise checkpoint.unfit("holds a PEFT adapter. Merge it into its base model first")
        if getattr(network.config, "pad_token_id", None) is None:
            network.config.pad_token_id = checkpoint.tokenizer.eos_token_id
        network.config.architectures = [type(network).__name__]
        architecture = Architecture.of(network.config, checkpoint.tokenizer)
        self._adopt(self._pretrained_origin(), architecture, network.state_dict())

    def _adopt(
        self, origin: Origin, architecture: Architecture, weights: dict[str, Tensor]
    ) -> None:
        self._origin = origin
        self._architecture = self.resources.shared(architecture, lambda: architecture)
        # A pickled tensor would carry the whole file that it is a view of, and an array does not.
        self._weights = {name: tensor.numpy() for name, tensor in weights.items()}

    def _encoding(self) -> Encoding:
        """The network with this detector's weights. The folds of a run take turns with it."""
        assert self._weights is not None
        checkpoint, network = self.resources.shared(
            ("encoder", self._architecture),
            lambda: self._architecture.build(self._origin.model, self.resources.device),
        )
        network.load_state_dict({k: torch.from_numpy(v) for k, v in self._weights.items()})
        return Encoding(checkpoint, network, self.settings.max_tokens, "logits")

    def _describe(self) -> None:
        origin = self._origin.model_dump(include={"model", "revision"})
        self.provenance |= self._encoding().provenance | origin
        self.seen += [facets for facets in seen_by(self._origin.model) if facets not in self.seen]
