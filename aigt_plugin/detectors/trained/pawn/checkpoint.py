"""Where a training run has got to, in one file that lets a stopped run go on."""

import hashlib
import json
import logging
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from aigt_plugin.files import atomic_write

logger = logging.getLogger(__name__)

_DIGEST_BYTES = 32


class Checkpoint:
    """The file is safetensors, then its SHA-256. With no `path`, progress is only in memory."""

    def __init__(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, path: Path | None
    ) -> None:
        self._network, self._optimizer, self._path = network, optimizer, path
        self.step, self.best_epoch = 0, 0
        self.losses: list[float | None] = []
        self.best: dict[str, Tensor] = {}
        if path is not None and path.exists():
            self._restore(path.read_bytes())

    def finish_epoch(self, loss: float | None) -> None:
        """Keep this epoch if its loss is the lowest yet, or if there is no loss to choose by."""
        earlier = [each for each in self.losses if each is not None]
        self.losses.append(loss)
        if loss is None or not earlier or loss < min(earlier):
            self.best_epoch = len(self.losses)
            self.best = {name: value.clone() for name, value in self._network.state_dict().items()}

    def save(self) -> None:
        if self._path is None:
            return
        parts = {"network": self._network.state_dict(), "best": self.best}
        parts |= {str(index): each for index, each in self._optimizer.state_dict()["state"].items()}
        tensors = {f"{part}/{k}": v.cpu() for part, each in parts.items() for k, v in each.items()}
        progress = json.dumps([self.step, self.best_epoch, self.losses]).encode()
        tensors["progress/json"] = torch.tensor(list(progress), dtype=torch.uint8)
        content = safetensors.torch.save(tensors)
        try:
            with atomic_write(self._path) as file:
                file.write(content + hashlib.sha256(content).digest())
        except OSError as error:
            logger.warning("Training goes on, but cannot save its progress: %s", error)
            self._path = None

    def _restore(self, saved: bytes) -> None:
        content = saved[:-_DIGEST_BYTES]
        if hashlib.sha256(content).digest() != saved[-_DIGEST_BYTES:]:
            logger.warning("%s is damaged, so training starts again.", self._path)
            return
        parts: dict[str, dict[str, Tensor]] = {"best": {}}
        for name, tensor in safetensors.torch.load(content).items():
            part, _, key = name.partition("/")
            parts.setdefault(part, {})[key] = tensor
        progress = bytes(parts.pop("progress")["json"].tolist())
        self.step, self.best_epoch, self.losses = json.loads(progress)
        self._network.load_state_dict(parts.pop("network"))
        self.best = parts.pop("best")
        state = {int(index): each for index, each in parts.items()}
        self._optimizer.load_state_dict({**self._optimizer.state_dict(), "state": state})
        logger.warning("Training resumes at step %d.", self.step)
