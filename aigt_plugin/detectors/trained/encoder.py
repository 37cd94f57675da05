"""An encoder that is fine-tuned on the task's training rows."""

import hashlib
import json
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from pydantic import Field
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from aigt_plugin.cache import short_digest
from aigt_plugin.detectors.batched import BatchedTextDetector, TextScores
from aigt_plugin.detectors.model_based.classifier import MACHINE_INDEX, log_odds, seen_by
from aigt_plugin.detectors.model_based.encoding import Encoding
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.detectors.training_data import Stage, stage_digest
from aigt_plugin.files import atomic_write, locked
from aigt_plugin.schema import Schema, Source
lazy from aigt_plugin.detectors.trained.fine_tuning import fine_tune, in_bfloat16

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
_WEIGHTS, _RECORD = "weights.safetensors", "record.json"


class EncoderConfig(Schema):
    model: Source = "FacebookAI/roberta-base"
    epochs: int = Field(default=5, ge=1)
    batch_size: int = Field(default=16, ge=1)
    learning_rate: float = Field(default=3e-5, gt=0)
    weight_decay: float = Field(default=0.0, ge=0)


class Tuned(NamedTuple):
    """Weights from the cache are mapped from their file, so many folds take little memory."""

    weights: dict[str, Tensor]
    record: dict[str, Any]

    @classmethod
    def load(cls, folder: Path) -> Tuned | None:
        if not (folder / _RECORD).exists():
            return None
        try:
            record = json.loads((folder / _RECORD).read_bytes())
            with (folder / _WEIGHTS).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == record["sha256"]:
                    return cls(load_file(folder / _WEIGHTS), record["training"])
        except OSError, ValueError, KeyError, SafetensorError:
            pass
        logger.warning("The encoder in %s is damaged. It is trained again.", folder)
        return None

    def save(self, folder: Path) -> None:
        packed = save(self.weights)
        with atomic_write(folder / _WEIGHTS) as file:
            file.write(packed)
        about = {"version": FORMAT_VERSION, "sha256": hashlib.sha256(packed).hexdigest()}
        with atomic_write(folder / _RECORD) as file:
            file.write(json.dumps(about | {"training": self.record}).encode())


class Encoder(BatchedTextDetector):
    """The log odds of a classifier that is fine-tuned on the training rows."""

    name = "encoder"
    natural_threshold = 0
    config_class, config_is_recipe = EncoderConfig, True
    learns = must_be_trained = True

    def fit(self, stages: Sequence[Stage]) -> None:
        settings, resources, recipe = self.settings, self.resources, self.config
        self._checkpoint = Checkpoint.shared(resources, recipe.model, "encoder.model")
        # A detector that is trained further keeps its head the right way round.
        self._index = MACHINE_INDEX.get(recipe.model.lower(), 1)
        self.seen = seen_by(recipe.model)
        bfloat16, records = in_bfloat16(settings, resources.device), []
        address: Any = [FORMAT_VERSION, self._checkpoint.revision, self._index, settings.seed]
        tuned = None
        for stage in stages:
            choices = recipe.model_dump(exclude={"model"}) | {"bfloat16": bfloat16}
            address = short_digest([address, choices, stage_digest(stage, settings.max_tokens)])
            tuned = resources.shared(
                ("tuned", address), partial(self._tuned, address, stage, tuned)
            )
            records.append(tuned.record)
        assert tuned is not None
        self._weights = tuned.weights
        # The folds of a run take turns with one network on the device.
        network = resources.shared(("encoder", self._checkpoint), self._network)
        self._encoding = Encoding(self._checkpoint, network, settings.max_tokens, "logits")
        self.provenance = self._encoding.provenance | {
            "fitted_on": [stage.train.provenance for stage in stages],
            "trained_in": "bfloat16" if bfloat16 else "float32",
            "training": records,
        }

    def _network(self) -> Any:
        from transformers import AutoModelForSequenceClassification

        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(self.settings.seed)
            model = self._checkpoint.load(
                AutoModelForSequenceClassification,
                self.resources.device,
                new_head=True,
                num_labels=2,
                ignore_mismatched_sizes=True,
            )
        if getattr(model.config, "pad_token_id", None) is None:
            model.config.pad_token_id = self._checkpoint.tokenizer.eos_token_id
        return model

    def _tuned(self, address: str, stage: Stage, start: Tuned | None) -> Tuned:
        """Of several processes that want the same encoder, one trains it and the others wait."""
        if (cache := self.resources.cache(self.settings)) is None:
            return self._train(stage, start)
        folder = cache / "encoders" / address
        with locked(folder):
            if kept := Tuned.load(folder):
                return kept
            tuned = self._train(stage, start)
            try:
                tuned.save(folder)
            except OSError as error:
                logger.warning("The trained encoder cannot be kept: %s", error)
            return Tuned.load(folder) or tuned

    @torch.inference_mode(False)
    @torch.enable_grad()
    def _train(self, stage: Stage, start: Tuned | None) -> Tuned:
        network = self._network()
        if start is not None:
            network.load_state_dict(start.weights)
        encoding = Encoding(self._checkpoint, network, self.settings.max_tokens, "logits")
        return Tuned(*fine_tune(encoding, self._index, stage, self.settings))

    def score_batch(self, texts: list[str]) -> TextScores:
        self._encoding.model.load_state_dict(self._weights)
        return self._encoding.read(texts, lambda logits, _: log_odds(logits, self._index))
