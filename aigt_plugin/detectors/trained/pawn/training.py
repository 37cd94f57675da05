"""Trains one head on one stage's rows, streaming their features."""

import copy
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm.auto import tqdm

from aigt_plugin.detectors.trained.pawn.checkpoint import Checkpoint
from aigt_plugin.detectors.trained.pawn.network import Batch, HeadNetwork, without_onednn
from aigt_plugin.detectors.training_data import Labelled
from aigt_plugin.errors import AigtError
from aigt_plugin.lazy import picked
from aigt_plugin.schema import Schema
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features

_PAPER_BATCH, _SMALLEST_BATCH, _STEPS_AN_EPOCH = 128, 4, 80
_CPU_TOKENS, _GPU_TOKENS = 2048, 65536
_SAVE_EVERY_SECONDS = 60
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


class Lesson(NamedTuple):
    """A stage whose every text has a scored token."""

    train: Labelled
    valid: Labelled
    epochs: int | None


def batch_size_for(rows: int) -> int:
    """The paper's 128, or less where that would leave a small training set few steps."""
    suited = 2 ** round(math.log2(rows / _STEPS_AN_EPOCH))
    return int(min(max(suited, _SMALLEST_BATCH), _PAPER_BATCH))


class Trainer:
    """Chance follows from (seed, epoch, step), so a resumed run ends as a whole one does."""

    def __init__(
        self, network: HeadNetwork, stage: Lesson, features: Features, settings: Settings
    ) -> None:
        self.device = features.engine.backbone.device
        self.network = network.to(self.device)
        self.stage, self.features = stage, features
        self.recipe, self.seed = settings.value_of("training"), settings.seed
        self.epochs = stage.epochs or self.recipe.epochs
        self.batch_size = self.recipe.batch_size or batch_size_for(len(stage.train.labels))
        self.steps_an_epoch = math.ceil(len(stage.train.labels) / self.batch_size)
        self._start = copy.deepcopy(self.network)
        self._weights = network.row_weights(stage.train)
        parameters = list(network.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.ndim > 1]},
            {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0},
        ]
        self.optimizer = torch.optim.AdamW(
            groups, weight_decay=self.recipe.weight_decay, fused=True
        )

    def prepare(self) -> None:
        order = self._random().permutation(len(self.stage.train.labels))[:_ROWS_TO_PREPARE_ON]
        self.network.prepare(lambda: (each for each, _ in self._batches(self.stage.train, order)))

    def train(self, resume: Path | None) -> dict[str, Any]:
        """Leave the network at its best epoch on the validation rows, and say what was done."""
        state = Checkpoint(self.network, self.optimizer, resume)
        total, saved = self.epochs * self.steps_an_epoch, time.monotonic()
        bar = tqdm(desc="Training", total=total, initial=state.step, unit="step", delay=2)
        with bar:
            for epoch in range(state.step // self.steps_an_epoch, self.epochs):
                order = self._random(epoch).permutation(len(self.stage.train.labels))
                for start in range(0, len(order), self.batch_size)[
                    state.step % self.steps_an_epoch :
                ]:
                    self._step(order[start : start + self.batch_size], state.step, total)
                    state.step += 1
                    bar.update()
                    epoch_ends = state.step % self.steps_an_epoch == 0
                    if epoch_ends:
                        state.finish_epoch(self._validation_loss())
                    if epoch_ends or time.monotonic() - saved > _SAVE_EVERY_SECONDS:
                        state.save()
                        saved = time.monotonic()
        self.network.load_state_dict(state.best)
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise AigtError("Training diverged. Lower training.learning_rate.")
        return {
            **self.recipe.model_dump(),
            "epochs": self.epochs,
            "batch_size": self.batch_size,
            "seed": self.seed,
            "kept_epoch": state.best_epoch,
            "validation_losses": state.losses,
        }

    def _random(self, *place: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, len(place), *place])

    def _step(self, indices: np.ndarray, step: int, total: int) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = self.recipe.learning_rate * (1 + math.cos(math.pi * step / total)) / 2
        rows = self.stage.train
        for batch, chosen in self._batches(rows, indices, self._random(0, step)):
            loss = self._loss(batch, rows.labels[chosen], self._weights[chosen])
            with without_onednn():
                (loss / len(indices)).backward()
        if (penalty := self.network.penalty(self._start)) is not None:
            (penalty / len(rows.labels)).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.gradient_clip)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _kept(self, positions: int, random: np.random.Generator) -> Tensor:
        draws = random.random(positions)
        return torch.from_numpy(
            np.flatnonzero(draws >= min(self.recipe.token_dropout, draws.max()))
        )

    def _loss(self, batch: Batch, labels: np.ndarray, weights: np.ndarray) -> Tensor:
        """Summed over texts."""
        logits = self.network.trained_logits(batch)
        targets = 0.5 + (labels[:, None] - 0.5) * (1 - self.recipe.label_smoothing)
        return binary_cross_entropy_with_logits(
            logits,
            logits.new_tensor(targets).expand_as(logits),
            logits.new_tensor(weights),
            reduction="sum",
        )

    @torch.no_grad()
    def _validation_loss(self) -> float | None:
        rows = self.stage.valid
        if len(np.unique(rows.labels)) < 2:
            return None
        weights = self.network.row_weights(rows)
        batches = self._batches(rows, np.arange(len(rows.labels)))
        loss = sum(float(self._loss(each, rows.labels[at], weights[at])) for each, at in batches)
        return loss / len(rows.labels)

    def _batches(
        self, rows: Labelled, indices: np.ndarray, random: np.random.Generator | None = None
    ) -> Iterator[tuple[Batch, np.ndarray]]:
        """The rows and their indices, a few thousand tokens at a time. `random` drops tokens."""
        needs, most = self.network.needs, _CPU_TOKENS if self.device.type == "cpu" else _GPU_TOKENS
        for start in range(0, len(indices), _PAPER_BATCH):
            some = indices[start : start + _PAPER_BATCH]
            records = self.features.gather(picked(rows.texts, some.tolist()), needs)
            pieces = np.cumsum([len(record) for record in records]) // most
            for piece in np.unique(pieces):
                chosen = [records[each] for each in np.flatnonzero(pieces == piece)]
                kept = [self._kept(len(record), random) for record in chosen] if random else None
                yield Batch.of(chosen, needs, self.device, kept), some[pieces == piece]
