"""The progress of a training run, and the cached checkpoint from which a stopped run goes on."""

import json
import logging
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from aigt_plugin.cache import CacheEntry

logger = logging.getLogger(__name__)

_NAME = "training.checkpoint"


def copy_weights(network: nn.Module) -> dict[str, Tensor]:
    """The state dict on the CPU. Tied weights are copied apart, as safetensors requires."""
    return {
        name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in network.state_dict().items()
    }


class TrainingState:
    """The step that has been reached, each epoch's validation loss, and the best epoch so far."""

    def __init__(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, entry: CacheEntry
    ) -> None:
        self._network, self._optimizer, self._entry = network, optimizer, entry
        self.step, self.best_epoch = 0, 0
        self.losses: list[Any] = []
        self.best_weights: dict[str, Tensor] = {}
        if (checkpoint := entry.read(_NAME)) is not None:
            self._restore(checkpoint)

    def finish_epoch(self, loss: Any) -> None:
        """Keep this epoch if its loss is the lowest yet, or if there is no loss to choose by."""
        earlier = [value for value in self.losses if value is not None]
        self.losses.append(loss)
        if loss is None or not earlier or loss < min(earlier):
            self.best_epoch, self.best_weights = len(self.losses), copy_weights(self._network)

    def save_checkpoint(self) -> None:
        if self._entry.folder is None:
            return
        parts = {"network": copy_weights(self._network), "best": self.best_weights}
        parts |= self._optimizer.state_dict()["state"]
        tensors = {
            f"{part}/{name}": tensor.cpu().contiguous()
            for part, members in parts.items()
            for name, tensor in members.items()
        }
        progress = json.dumps([self.step, self.best_epoch, self.losses]).encode()
        tensors["progress/json"] = torch.tensor(list(progress), dtype=torch.uint8)
        self._entry.write(_NAME, safetensors.torch.save(tensors))

    def remove_checkpoint(self) -> None:
        self._entry.remove(_NAME)

    def _restore(self, checkpoint: bytes) -> None:
        parts: dict[str, dict[str, Tensor]] = {"best": {}}
        for key, tensor in safetensors.torch.load(checkpoint).items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = tensor
        progress = bytes(parts.pop("progress")["json"].tolist())
        self.step, self.best_epoch, self.losses = json.loads(progress)
        self._network.load_state_dict(parts.pop("network"))
        self.best_weights = parts.pop("best")
        moments = {int(index): tensors for index, tensors in parts.items()}
        self._optimizer.load_state_dict({**self._optimizer.state_dict(), "state": moments})
        logger.warning("Training resumes at step %d.", self.step)
