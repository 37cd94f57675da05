"""Trains one head on one stage's rows, streaming their features."""

import copy
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from aigt_plugin.cache import CacheEntry
from aigt_plugin.detectors.trained.loop import Hyperparameters, TrainingLoop
from aigt_plugin.detectors.trained.pawn.network import Batch, HeadNetwork, without_onednn
from aigt_plugin.detectors.training_data import Labelled
from aigt_plugin.lazy import picked
from aigt_plugin.schema import Schema
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features

_PAPER_BATCH, _SMALLEST_BATCH, _STEPS_AN_EPOCH = 128, 4, 80
_CPU_TOKENS, _GPU_TOKENS = 2048, 65536
_ROWS_TO_PREPARE_ON = 1024


class Training(Schema):
    """How a PAWN head is trained."""

    epochs: int = Field(default=5, ge=1)
    batch_size: int | None = Field(default=None, ge=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
    gradient_clip: float = Field(default=1.0, gt=0)
    label_smoothing: float = Field(default=0.2, ge=0, lt=1)
    token_dropout: float = Field(default=0.15, ge=0, lt=1)


class Splits(NamedTuple):
    """A stage's training and validation rows, every one of which has a scored token."""

    train: Labelled
    valid: Labelled
    epochs: int | None


def batch_size_for(rows: int) -> int:
    """The paper's 128, or less where that would leave a small training set few steps."""
    suited = 2 ** round(math.log2(rows / _STEPS_AN_EPOCH))
    return int(min(max(suited, _SMALLEST_BATCH), _PAPER_BATCH))


class Trainer(TrainingLoop):
    """Trains a head with label smoothing and token dropout, and chooses by validation loss."""

    section = "training"
    network: HeadNetwork

    def __init__(
        self, network: HeadNetwork, splits: Splits, features: Features, settings: Settings
    ) -> None:
        self.splits, self.features = splits, features
        self.recipe = recipe = settings.value_of(self.section)
        rows = len(splits.train.labels)
        hyperparameters = Hyperparameters(
            epochs=splits.epochs or recipe.epochs,
            batch_size=recipe.batch_size or batch_size_for(rows),
            learning_rate=recipe.learning_rate,
            weight_decay=recipe.weight_decay,
            gradient_clip=recipe.gradient_clip,
            seed=settings.seed,
        )
        super().__init__(network.to(features.engine.backbone.device), rows, hyperparameters)
        self._start = copy.deepcopy(self.network)
        self._weights = network.row_weights(splits.train)

    def prepare(self) -> None:
        """Let a new network measure a sample of its training rows."""
        sample = self.random().permutation(self.rows)[:_ROWS_TO_PREPARE_ON]
        rows = self.splits.train
        self.network.prepare(lambda: (batch for batch, _ in self._batches(rows, sample)))

    def train(self, entry: CacheEntry) -> dict[str, Any]:
        """Leave the network at its best epoch on the validation rows, and say what was done."""
        state = self.run(entry)
        outcome = {"kept_epoch": state.best_epoch, "validation_losses": state.losses}
        return self.recipe.model_dump() | self.hyperparameters._asdict() | outcome

    def schedule(self, step: int, steps: int) -> float:
        return (1 + math.cos(math.pi * step / steps)) / 2

    def backward(self, indices: np.ndarray, step: int) -> None:
        rows = self.splits.train
        for batch, chosen in self._batches(rows, indices, self.random(0, step)):
            loss = self._loss(batch, rows.labels[chosen], self._weights[chosen])
            with without_onednn():
                (loss / len(indices)).backward()
        if (penalty := self.network.penalty(self._start)) is not None:
            (penalty / self.rows).backward()

    def validation_loss(self) -> float | None:
        rows = self.splits.valid
        if len(np.unique(rows.labels)) < 2:
            return None
        weights = self.network.row_weights(rows)
        loss = sum(
            float(self._loss(batch, rows.labels[chosen], weights[chosen]))
            for batch, chosen in self._batches(rows, np.arange(len(rows.labels)))
        )
        return loss / len(rows.labels)

    def _kept_positions(self, positions: int, random: np.random.Generator) -> Tensor:
        draws = random.random(positions)
        return torch.from_numpy(
            np.flatnonzero(draws >= min(self.recipe.token_dropout, draws.max()))
        )

    def _loss(self, batch: Batch, labels: np.ndarray, weights: np.ndarray) -> Tensor:
        """The weighted cross-entropy, summed over texts."""
        logits = self.network.trained_logits(batch)
        targets = 0.5 + (labels[:, None] - 0.5) * (1 - self.recipe.label_smoothing)
        return binary_cross_entropy_with_logits(
            logits,
            logits.new_tensor(targets).expand_as(logits),
            logits.new_tensor(weights),
            reduction="sum",
        )

    def _batches(
        self, rows: Labelled, indices: np.ndarray, random: np.random.Generator | None = None
    ) -> Iterator[tuple[Batch, np.ndarray]]:
        """The rows and their indices, a few thousand tokens at a time. `random` drops tokens."""
        needs = self.network.needs
        budget = _CPU_TOKENS if self.device.type == "cpu" else _GPU_TOKENS
        for start in range(0, len(indices), _PAPER_BATCH):
            chunk = indices[start : start + _PAPER_BATCH]
            records = self.features.gather(picked(rows.texts, chunk.tolist()), needs)
            pieces = np.cumsum([len(record) for record in records]) // budget
            for piece in np.unique(pieces):
                chosen = [records[row] for row in np.flatnonzero(pieces == piece)]
                kept = (
                    [self._kept_positions(len(record), random) for record in chosen]
                    if random
                    else None
                )
                yield Batch.of(chosen, needs, self.device, kept), chunk[pieces == piece]
