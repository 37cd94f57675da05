"""The models that the detectors and tasks of one run share, each loaded when first used."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import torch

from aigt_plugin.engine import Backbone, Engine
from aigt_plugin.engine.backbone import default_device
from aigt_plugin.locations import cache_dir
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features

T = TypeVar("T")


class Resources:
    """`stores` says whether features and trained models are kept, where the settings do not."""

    def __init__(
        self, model: Any, tokenizer: Any = None, *, device: Any = None, stores: bool = False
    ) -> None:
        self._model, self._tokenizer, self._device = model, tokenizer, device
        self._stores = stores
        self._scratch: Path | None = None
        self._shared: dict[Hashable, Any] = {}

    @cached_property
    def backbone(self) -> Backbone:
        return Backbone.load(self._model, self._tokenizer, self._device)

    @property
    def device(self) -> torch.device:
        """The backbone's device, without loading the backbone."""
        if isinstance(self._model, Backbone | torch.nn.Module):
            return self.backbone.device
        return torch.device(self._device or default_device())

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, once for each key."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    def language_model(self, name: str) -> Backbone:
        """Another causal model, on the backbone's device."""
        return self.shared(("model", name), lambda: Backbone.load(name, device=self.device))

    def cache(self, settings: Settings) -> Path | None:
        """The folder in which to keep things, or None when nothing may be written."""
        enabled = settings.store.enabled
        return cache_dir() if (self._stores if enabled is None else enabled) else self._scratch

    def features(self, settings: Settings, model: str | None = None) -> Features:
        """The features of the backbone, or of the other causal model `model`."""
        second = None if model else settings.second_model
        key = (model, second, settings.precision, settings.max_tokens)
        engine = self.shared(
            ("engine", key),
            lambda: Engine(
                self.language_model(model) if model else self.backbone,
                precision=settings.precision,
                max_tokens=settings.max_tokens,
                second=self.language_model(second) if second else None,
            ),
        )
        cache, budget = self.cache(settings), settings.store.budget_gb * 1e9
        return self.shared(
            ("features", key, cache, budget),
            lambda: Features(engine, cache and cache / "features", budget),
        )

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Lend a temporary cache, so that training reads the backbone once and leaves nothing."""
        with TemporaryDirectory(prefix="aigt-") as folder:
            self._scratch = Path(folder)
            try:
                yield
            finally:
                self._scratch = None
