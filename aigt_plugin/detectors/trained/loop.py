"""The training loop of every network: AdamW, a schedule, clipping, the best epoch, checkpoints."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import nn
from tqdm.auto import tqdm

from aigt_plugin.cache import CacheEntry
from aigt_plugin.detectors.trained.checkpoint import TrainingState
from aigt_plugin.errors import AigtError

_SAVE_EVERY_SECONDS = 60
# A large network's checkpoint is slow to write, so it is written less often.
_TRAINING_TIME_PER_SAVING_TIME = 20


class Hyperparameters(NamedTuple):
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    gradient_clip: float
    seed: int


@contextmanager
def torch_seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed torch's generators for the CPU and for `device`, and then put them back as they were."""
    devices = [device] if device and device.type != "cpu" else []
    with torch.random.fork_rng(devices, device_type=devices[0].type if devices else "cpu"):
        torch.default_generator.manual_seed(seed)
        for accelerator in devices:
            state = torch.Generator(accelerator).manual_seed(seed).get_state()
            torch.get_device_module(accelerator).set_rng_state(state, accelerator)
        yield


class TrainingLoop(ABC):
    """Trains a network on its own device, in this process alone.

    Every random draw follows from (seed, epoch, step), so a resumed run ends as a whole one does.
    """

    section: ClassVar[str]
    """The setting that holds the learning rate."""

    def __init__(self, network: nn.Module, rows: int, hyperparameters: Hyperparameters) -> None:
        self.network, self.rows, self.hyperparameters = network, rows, hyperparameters
        parameters = list(network.parameters())
        self.device = parameters[0].device
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.ndim > 1]},
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0},
        ]
        self.optimizer = torch.optim.AdamW(
            groups, weight_decay=hyperparameters.weight_decay, fused=True
        )

    @abstractmethod
    def schedule(self, step: int, steps: int) -> float:
        """The factor on the learning rate at this step."""

    @abstractmethod
    def backward(self, indices: np.ndarray, step: int) -> None:
        """Accumulate the gradients of the loss on these training rows."""

    @abstractmethod
    def validation_loss(self) -> float | list[float] | None:
        """Lower is better, and a list's later values break ties. With None, the last epoch wins."""

    def epoch_order(self, epoch: int) -> np.ndarray:
        """The indices of the training rows, which are cut into batches in this order."""
        return self.random(epoch).permutation(self.rows)

    def random(self, *position: int) -> np.random.Generator:
        """A generator that is the same for the same seed and position in the run."""
        return np.random.default_rng([self.hyperparameters.seed, len(position), *position])

    @torch.inference_mode(False)
    @torch.enable_grad()
    def run(self, entry: CacheEntry) -> TrainingState:
        """Leave the network at its best epoch, in evaluation mode. Checkpoints go to `entry`."""
        state = TrainingState(self.network, self.optimizer, entry)
        try:
            self._run_from(state)
        finally:
            self.network.eval().zero_grad()
        self.network.load_state_dict(state.best_weights)
        state.remove_checkpoint()
        if not all(parameter.isfinite().all() for parameter in self.network.parameters()):
            raise AigtError(f"Training diverged. Lower {self.section}.learning_rate.")
        return state

    def _run_from(self, state: TrainingState) -> None:
        epochs, batch_size = self.hyperparameters.epochs, self.hyperparameters.batch_size
        steps_an_epoch = math.ceil(self.rows / batch_size)
        steps, next_save = epochs * steps_an_epoch, time.monotonic() + _SAVE_EVERY_SECONDS
        with tqdm(desc="Training", total=steps, initial=state.step, unit="step", delay=2) as bar:
            for epoch in range(state.step // steps_an_epoch, epochs):
                order = self.epoch_order(epoch)
                self.network.train()
                for start in range(state.step % steps_an_epoch * batch_size, self.rows, batch_size):
                    self._step(order[start : start + batch_size], state.step, steps)
                    state.step += 1
                    bar.update()
                    if state.step % steps_an_epoch == 0:
                        self.network.eval()
                        with torch.no_grad():
                            state.finish_epoch(self.validation_loss())
                    if state.step < steps and (began := time.monotonic()) >= next_save:
                        state.save_checkpoint()
                        pause = _TRAINING_TIME_PER_SAVING_TIME * (time.monotonic() - began)
                        next_save = time.monotonic() + max(pause, _SAVE_EVERY_SECONDS)

    def _step(self, indices: np.ndarray, step: int, steps: int) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = self.hyperparameters.learning_rate * self.schedule(step, steps)
        with torch_seeded(int(self.random(1, step).integers(2**63)), self.device):
            self.backward(indices, step)
        nn.utils.clip_grad_norm_(self.network.parameters(), self.hyperparameters.gradient_clip)
        self.optimizer.step()
        self.optimizer.zero_grad()
