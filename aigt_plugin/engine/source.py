"""A backbone as the caller named or passed it, loaded when it is first needed."""

from collections.abc import Hashable
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import torch

from aigt_plugin.engine.backbone import Backbone, usable_device
from aigt_plugin.engine.guard import ModelGuard


def stamp(name: str | PathLike[str]) -> Hashable:
    """A key that names a model, and changes when its folder is written to."""
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    return (fspath(name), *((file.resolve(), file.stat().st_mtime_ns) for file in files))


class BackboneSource:
    """`model` is a hub id, a folder, a `Backbone`, or a loaded model with its `tokenizer`."""

    def __init__(self, model: Any, tokenizer: Any = None, device: Any = None) -> None:
        self._model, self._tokenizer, self._device = model, tokenizer, device
        self._guard: ModelGuard | None = None

    @cached_property
    def backbone(self) -> Backbone:
        backbone = Backbone.load(self._model, self._tokenizer, self._device)
        # Only a model that the caller holds can be trained between two calls.
        self._guard = ModelGuard(backbone, reads_weights=backbone.model is self._model)
        return backbone

    @property
    def device(self) -> torch.device:
        """The backbone's device, without loading the backbone."""
        is_loaded = isinstance(self._model, Backbone | torch.nn.Module)
        return self.backbone.device if is_loaded else usable_device(self._device)

    def require_same_weights(self, quick: bool = False) -> None:
        if self._guard is not None:
            self._guard.require_same_weights(quick)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts with nothing loaded but what the caller passed."""
        return BackboneSource, (self._model, self._tokenizer, self._device)
