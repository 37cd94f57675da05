"""The models that the detectors and tasks of one run share, each loaded when first used."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import Any, TypeVar

import torch

from aigt_plugin.engine import Backbone, Engine
from aigt_plugin.engine.backbone import usable_device
from aigt_plugin.engine.modes import default_modes
from aigt_plugin.engine.snapshot import RowSums, weights_changed
from aigt_plugin.locations import cache_dir
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features

T = TypeVar("T")


def stamp(name: str | PathLike[str]) -> Hashable:
    """Names a model, and changes when its folder is written to."""
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    return (fspath(name), *((file.resolve(), file.stat().st_mtime_ns) for file in files))


class Resources:
    """`stores` says whether features and trained models are kept, where the settings do not."""

    def __init__(
        self, model: Any, tokenizer: Any = None, *, device: Any = None, stores: bool = False
    ) -> None:
        self._model, self._tokenizer, self._device = model, tokenizer, device
        self._stores = stores
        self._scratch: Path | None = None
        self._lock = RLock()
        self._sums: RowSums | None = None
        self._shared: dict[Hashable, Any] = {}

    @cached_property
    def backbone(self) -> Backbone:
        return Backbone.load(self._model, self._tokenizer, self._device)

    @property
    def device(self) -> torch.device:
        """The backbone's device, without loading the backbone."""
        if isinstance(self._model, Backbone | torch.nn.Module):
            return self.backbone.device
        return usable_device(self._device)

    @contextmanager
    def working(self) -> Iterator[None]:
        """One thread at a time, and none of the caller's torch modes, which would change scores."""
        with self._lock, default_modes():
            self._require_unchanged()
            yield

    def _require_unchanged(self) -> None:
        """The engine shares some of a caller's weights and copies others, so they must stay."""
        if isinstance(self._model, torch.nn.Module):
            now = RowSums(self._model.parameters())
            self._sums = self._sums or now
            if not self._sums.matches(now):
                raise weights_changed(self.backbone.name)

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, once for each key."""
        if key not in self._shared:
            with self.working():
                self._shared[key] = self._shared[key] if key in self._shared else make()
        return self._shared[key]

    def language_model(self, name: str) -> Backbone:
        """Another causal model, on the backbone's device."""
        return self.shared(stamp(name), lambda: Backbone.load(name, device=self.device))

    def for_model(self, name: str) -> Resources:
        """Resources whose backbone is the other causal model `name`."""
        return self.shared(
            ("resources", stamp(name)),
            lambda: Resources(self.language_model(name), stores=self._stores),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts with nothing loaded but what the caller gave."""
        make = partial(Resources, device=self._device, stores=self._stores)
        return make, (self._model, self._tokenizer)

    def cache(self, settings: Settings) -> Path | None:
        """The folder in which to keep things, or None when nothing may be written."""
        enabled = settings.store.enabled
        return cache_dir() if (self._stores if enabled is None else enabled) else None

    def features(self, settings: Settings, model: str | None = None) -> Features:
        """The features of the backbone, or of the other causal model `model`."""
        backbone = self.language_model(model) if model else self.backbone
        paired = settings.second_model if model is None else None
        second = self.language_model(paired) if paired else None
        precision, max_tokens = settings.engine_precision, settings.max_tokens
        key = (backbone, second, precision, max_tokens)
        engine = self.shared(
            ("engine", key),
            lambda: Engine(backbone, precision=precision, max_tokens=max_tokens, second=second),
        )
        cache, budget = self.cache(settings) or self._scratch, settings.store.budget_gb * 1e9
        return self.shared(
            ("features", key, cache, budget),
            lambda: Features(engine, cache and cache / "features", budget),
        )

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Lend a temporary store, so that training runs the backbone once and leaves nothing."""
        with TemporaryDirectory(prefix="aigt-") as folder:
            self._scratch = Path(folder)
            try:
                yield
            finally:
                self._scratch = None
