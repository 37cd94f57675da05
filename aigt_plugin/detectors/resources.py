"""The models that the detectors and tasks of one run share, each loaded when first used."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import Any

import torch

from aigt_plugin.engine import Backbone, Engine
from aigt_plugin.engine.modes import default_modes
from aigt_plugin.engine.source import BackboneSource, stamp
from aigt_plugin.locations import cache_dir
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features


class Resources:
    """A memo of a run's models, engines and stores, which threads use in turn.

    `stores` says whether features and trained models are kept, where the settings do not.
    """

    def __init__(
        self, model: Any, tokenizer: Any = None, *, device: Any = None, stores: bool = False
    ) -> None:
        is_source = isinstance(model, BackboneSource)
        self._source = model if is_source else BackboneSource(model, tokenizer, device)
        self._stores = stores
        self._scratch: Path | None = None
        self._lock = RLock()
        self._shared: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts with an empty memo."""
        return partial(Resources, stores=self._stores), (self._source,)

    @property
    def backbone(self) -> Backbone:
        return self._source.backbone

    @property
    def device(self) -> torch.device:
        """The backbone's device, without loading the backbone."""
        return self._source.device

    @contextmanager
    def working(self) -> Iterator[None]:
        """One thread at a time, and none of the caller's torch modes, which would change scores."""
        with self._lock, default_modes():
            self._source.require_same_weights()
            yield

    def shared[T](self, key: Hashable, make: Callable[[], T]) -> T:
        """`make()`, once for each key."""
        if key not in self._shared:
            with self.working():
                if key not in self._shared:
                    self._shared[key] = make()
        return self._shared[key]

    def for_model(self, name: str) -> Resources:
        """Resources whose backbone is the other causal model `name`, on this backbone's device."""
        return self.shared(
            ("resources", stamp(name)),
            lambda: Resources(Backbone.load(name, device=self.device), stores=self._stores),
        )

    def language_model(self, name: str) -> Backbone:
        """Another causal model, on the backbone's device."""
        return self.for_model(name).backbone

    def cache(self, settings: Settings) -> Path | None:
        """The folder in which to keep things, or None when nothing may be written."""
        enabled = settings.store.enabled
        return cache_dir() if (self._stores if enabled is None else enabled) else None

    def features(self, settings: Settings, model: str | None = None) -> Features:
        """The features of the backbone, or of the other causal model `model`."""
        backbone = self._unchanged(model)
        paired = settings.second_model if model is None else None
        second = self._unchanged(paired) if paired else None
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

    def _unchanged(self, model: str | None) -> Backbone:
        """The backbone or another model. A detector may have written to it during this turn."""
        source = (self.for_model(model) if model else self)._source
        source.require_same_weights(quick=True)
        return source.backbone

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Lend a temporary store, so that training runs the backbone once and leaves nothing."""
        with TemporaryDirectory(prefix="aigt-") as folder:
            self._scratch = Path(folder)
            try:
                yield
            finally:
                self._scratch = None
