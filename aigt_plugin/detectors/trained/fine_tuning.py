"""Fine-tunes a sequence classifier on one stage's rows."""

from collections.abc import Iterable
from itertools import batched
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch.nn.functional import cross_entropy
lazy from sklearn.metrics import roc_auc_score

from aigt_plugin.cache import CacheEntry
from aigt_plugin.detectors.batched import TextScores, prefix, score_in_batches
from aigt_plugin.detectors.model_based.classifier import log_odds
from aigt_plugin.detectors.model_based.encoding import Encoding, Tokenized
from aigt_plugin.detectors.trained.loop import Hyperparameters, TrainingLoop
from aigt_plugin.detectors.training_data import Stage, class_weights, require_both_classes
from aigt_plugin.engine.precision import fast_types
from aigt_plugin.schema import Schema, Source
from aigt_plugin.settings import Settings

_PASS_TOKENS = 4096
_GRADIENT_CLIP = 1.0
_MOST_BATCHES_SORTED, _FEWEST_GROUPS = 50, 4


class EncoderConfig(Schema):
    """The checkpoint to start from, and how it is fine-tuned."""

    model: Source = "FacebookAI/roberta-base"
    epochs: int = Field(default=5, ge=1)
    batch_size: int = Field(default=16, ge=1)
    learning_rate: float = Field(default=3e-5, gt=0)
    weight_decay: float = Field(default=0.0, ge=0)


def training_dtype(settings: Settings, device: torch.device) -> str:
    """The type in which training multiplies. The weights stay float32."""
    fast = device.type == "cuda" and torch.bfloat16 in fast_types(device)
    half = settings.precision == "bfloat16" or (settings.precision != "float32" and fast)
    return "bfloat16" if half else "float32"


def machine_log_odds(encoding: Encoding, machine_index: int, texts: list[str]) -> TextScores:
    return encoding.read(texts, lambda logits, _: log_odds(logits, machine_index))


class FineTuner(TrainingLoop):
    """Trains `encoding.model` with a class-weighted loss, and chooses by validation AUROC."""

    section = "encoder"

    def __init__(
        self, encoding: Encoding, machine_index: int, stage: Stage, settings: Settings
    ) -> None:
        self._encoding, self._machine_index, self._stage = encoding, machine_index, stage
        self._max_tokens = settings.max_tokens
        self._dtype = training_dtype(settings, encoding.model.device)
        rows = range(len(stage.train.labels))
        lengths = np.array([len(self._tokenize([row])[0].text_positions) for row in rows])
        self._usable, self._lengths = np.flatnonzero(lengths > 1), lengths
        labels = stage.train.labels[self._usable]
        require_both_classes(labels, "Without its empty and one-token texts, the training set")
        self._class_weights = class_weights(labels)
        self._can_pad = encoding.can_pad  # The probe must run before dropout is on.
        config = settings.value_of(self.section)
        hyperparameters = Hyperparameters(
            epochs=stage.epochs or config.epochs,
            batch_size=config.batch_size,
            learning_rate=config.learning_rate,
            weight_decay=config.weight_decay,
            gradient_clip=_GRADIENT_CLIP,
            seed=settings.seed,
        )
        super().__init__(encoding.model, len(self._usable), hyperparameters)

    def train(self, entry: CacheEntry) -> dict[str, Any]:
        """Leave the network at its best epoch, and return the stage's log."""
        state = self.run(entry)
        outcome = {
            "trained_in": self._dtype,
            "kept_epoch": state.best_epoch,
            "valid_auroc": [loss and -loss[0] for loss in state.losses],
        }
        return {
            "unscored": len(self._lengths) - self.rows,
            "training": self.hyperparameters._asdict() | outcome,
        }

    def schedule(self, step: int, steps: int) -> float:
        return 1 - step / steps

    def epoch_order(self, epoch: int) -> np.ndarray:
        """Shuffled, then sorted by length within groups of batches, so that little is padding."""
        rows, batch_size = self._usable[super().epoch_order(epoch)], self.hyperparameters.batch_size
        batches = np.clip(self.rows // (_FEWEST_GROUPS * batch_size), 1, _MOST_BATCHES_SORTED)
        groups = np.arange(self.rows) // (batches * batch_size)
        return rows[np.lexsort((-self._lengths[rows], groups))]

    def backward(self, indices: np.ndarray, step: int) -> None:
        fitting = _PASS_TOKENS // int(self._lengths[indices].max()) if self._can_pad else 1
        for rows in batched(indices.tolist(), max(fitting, 1), strict=False):
            labels = self._stage.train.labels[list(rows)].astype(np.int64)
            with torch.autocast(self.device.type, torch.bfloat16, self._dtype == "bfloat16"):
                logits = self.network(**self._encoding.padded(self._tokenize(rows)))["logits"]
            targets = torch.tensor(labels if self._machine_index else 1 - labels)
            losses = cross_entropy(logits.float(), targets.to(self.device), reduction="none")
            weighted = losses @ losses.new_tensor(self._class_weights[labels])
            (weighted / self.hyperparameters.batch_size).backward()

    def validation_loss(self) -> list[float] | None:
        """Minus the AUROC, and then the loss."""
        valid = self._stage.valid
        scores, _, _ = score_in_batches(
            valid.texts,
            lambda texts: machine_log_odds(self._encoding, self._machine_index, texts),
            self._max_tokens,
            "Validating",
        )
        scored = ~np.isnan(scores)
        scores, labels = scores[scored], valid.labels[scored]
        if len(np.unique(labels)) < 2:
            return None
        losses = np.logaddexp(0, np.where(labels, -scores, scores)) * class_weights(labels)[labels]
        return [-float(roc_auc_score(labels, scores)), float(losses.mean())]

    def _tokenize(self, rows: Iterable[int]) -> list[Tokenized]:
        texts = self._stage.train.texts
        return self._encoding.tokenize([prefix(texts[row], self._max_tokens) for row in rows])
