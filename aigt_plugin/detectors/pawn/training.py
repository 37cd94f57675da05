"""Trains one head on one stage's rows, streaming their features."""

import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm.auto import tqdm

from aigt_plugin.detectors.base import Labelled, Stage, class_weights
from aigt_plugin.detectors.pawn.checkpoint import Checkpoint
from aigt_plugin.detectors.pawn.network import Batch, HeadNetwork, without_onednn
from aigt_plugin.engine import TokenStats
from aigt_plugin.errors import AigtError
from aigt_plugin.lazy import picked
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features

_PAPER_BATCH, _SMALLEST_BATCH, _STEPS_AN_EPOCH = 128, 4, 80
_CPU_TOKENS, _GPU_TOKENS = 2048, 65536
_SAVE_EVERY_SECONDS = 60


def batch_size_for(rows: int) -> int:
    """The paper's 128, or less where that would leave a small training set few steps."""
    suited = 2 ** round(math.log2(rows / _STEPS_AN_EPOCH))
    return int(min(max(suited, _SMALLEST_BATCH), _PAPER_BATCH))


class Trainer:
    """Chance follows from (seed, epoch, step), so a resumed run ends as a whole one does."""

    def __init__(
        self, network: HeadNetwork, stage: Stage, features: Features, settings: Settings
    ) -> None:
        self.device = features.engine.backbone.device
        self.network = network.to(self.device)
        self.stage, self.features = stage, features
        self.recipe, self.seed = settings.training, settings.seed
        self.epochs = stage.epochs or self.recipe.epochs
        self.batch_size = self.recipe.batch_size or batch_size_for(len(stage.train.labels))
        self.steps_an_epoch = math.ceil(len(stage.train.labels) / self.batch_size)
        parameters = list(network.parameters())
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.ndim > 1]},
            {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0},
        ]
        self.optimizer = torch.optim.AdamW(
            groups, weight_decay=self.recipe.weight_decay, fused=True
        )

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
        random = self._random(0, step)
        for records, labels in self._pieces(self.stage.train, indices):
            kept = [self._kept(len(record), random) for record in records]
            logits = self.network(Batch.of(records, self.network.needs, self.device, kept))
            with without_onednn():
                (self._loss(logits, labels, self.stage.train) / len(indices)).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.gradient_clip)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _kept(self, positions: int, random: np.random.Generator) -> Tensor:
        draws = random.random(positions)
        return torch.from_numpy(
            np.flatnonzero(draws >= min(self.recipe.token_dropout, draws.max()))
        )

    def _loss(self, logits: Tensor, labels: np.ndarray, rows: Labelled) -> Tensor:
        """Summed over texts. Both classes weigh the same, so a logit of 0 is even odds."""
        weights = class_weights(rows.labels)[labels]
        targets = 0.5 + (labels - 0.5) * (1 - self.recipe.label_smoothing)
        return binary_cross_entropy_with_logits(
            logits, logits.new_tensor(targets), logits.new_tensor(weights), reduction="sum"
        )

    @torch.no_grad()
    def _validation_loss(self) -> float | None:
        rows = self.stage.valid
        if len(np.unique(rows.labels)) < 2:
            return None
        loss = 0.0
        for start in range(0, len(rows.labels), _PAPER_BATCH):
            indices = np.arange(start, min(start + _PAPER_BATCH, len(rows.labels)))
            for records, labels in self._pieces(rows, indices):
                logits = self.network(Batch.of(records, self.network.needs, self.device))
                loss += float(self._loss(logits, labels, rows))
        return loss / len(rows.labels)

    def _pieces(
        self, rows: Labelled, indices: np.ndarray
    ) -> Iterator[tuple[Sequence[TokenStats], np.ndarray]]:
        """The rows, a few thousand tokens at a time."""
        records = self.features.gather(picked(rows.texts, indices.tolist()), self.network.needs)
        lengths = np.array([len(record) for record in records])
        pieces = lengths.cumsum() // (_CPU_TOKENS if self.device.type == "cpu" else _GPU_TOKENS)
        for piece in np.unique(pieces[lengths > 0]):
            chosen = np.flatnonzero((pieces == piece) & (lengths > 0))
            yield [records[each] for each in chosen], rows.labels[indices[chosen]]
