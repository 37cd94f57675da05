"""The run-wide settings. `aigt_plugin.detectors.read_settings` adds each detector's own to them.

They have the same names in a task's YAML, in `--metadata`, in Python and as flags.
"""

import os
from collections.abc import Mapping
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, field_validator

from aigt_plugin.schema import Schema, Source
from aigt_plugin.settings import experiments

TASK_SETTINGS = ("lengths", "threshold", "measures", "slices", "train_limit", "init_head")
"""The settings that say how a task trains and reports, and change no ready detector's score."""


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | os.PathLike) else value


Names = Annotated[tuple[Source, ...], BeforeValidator(_as_list)]


class Storage(Schema):
    """`enabled` is on for tasks and commands, and off for `evaluate` and `Scorer`, unless set."""

    enabled: bool | None = None
    budget_gb: float = Field(default=200, ge=0)


class Settings(Schema):
    """The settings of one run. A *path* names one of them, such as `seed` or `topk.k`."""

    detector_classes: ClassVar[tuple[Any, ...]] = ()
    """The class of each detector that `detectors` asks for."""
    needs_float32: ClassVar[bool] = False
    """Whether half precision could move one of those detectors by more than `auto` allows."""

    detectors: Names = Field(default=("temptest", "pawn", "fast_detectgpt"), min_length=1)
    temperature: float | tuple[float, ...] = 0.8
    max_tokens: int = Field(default=512, ge=2)
    lengths: Annotated[tuple[Annotated[int, Field(ge=2)], ...], BeforeValidator(_as_list)] = ()
    precision: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    train_limit: int | None = Field(default=None, ge=0)
    head: Names = ()
    init_head: Source | None = None
    threshold: Literal["natural", "fitted", "equal_error"] = "natural"
    measures: Names = ()
    slices: Names = ()
    second_model: Source | None = None
    normalize: bool | None = None
    seed: int = Field(default=0, ge=0)

    store: Storage = Storage()
    generator: experiments.Generator = experiments.Generator()
    paraphraser: experiments.Paraphraser = experiments.Paraphraser()

    _swept_parameters: dict[str, tuple[Any, ...]] = PrivateAttr(default_factory=dict)

    @field_validator("temperature")
    @classmethod
    def _usable_temperature(cls, value: float | tuple[float, ...]) -> float | tuple[float, ...]:
        values = value if isinstance(value, tuple) else (value,)
        if 1 in values:
            raise ValueError("a temperature of 1 makes every TempTest score 0")
        if not values or min(values) <= 0:
            raise ValueError(f"expected one or more temperatures above 0, got {value}")
        return value

    @property
    def engine_precision(self) -> str:
        """The precision to ask of the engine."""
        return "float32" if self.needs_float32 and self.precision == "auto" else self.precision

    @property
    def sweeps(self) -> dict[str, tuple[Any, ...]]:
        """By path, the values of each setting that was given as a list to sweep over."""
        swept = {"temperature": self.temperature} if isinstance(self.temperature, tuple) else {}
        return swept | self._swept_parameters

    def sweeping(self, parameters: Mapping[str, tuple[Any, ...]]) -> Self:
        """A copy that sweeps over these values of detectors' parameters, by path."""
        copy = self.model_copy()
        copy._swept_parameters = dict(parameters)
        return copy

    def value_of(self, path: str) -> Any:
        return attrgetter(path)(self)

    def is_given(self, path: str) -> bool:
        """Whether the user stated this setting."""
        parent, _, name = path.rpartition(".")
        return name in (self.value_of(parent) if parent else self).model_fields_set

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """A copy with these valid values, by path, which it no longer sweeps over."""
        copy = self.sweeping({k: v for k, v in self._swept_parameters.items() if k not in values})
        for path, value in values.items():
            name, _, inner = path.partition(".")
            if inner:
                value = getattr(copy, name).model_copy(update={inner: value})
            copy = copy.model_copy(update={name: value})
        return copy

    def as_json(self, **options: Any) -> dict[str, Any]:
        """The settings as a user would write them. `options` are those of `model_dump`."""
        written = self.model_dump(mode="json", **options)
        for path, values in self._swept_parameters.items():
            name, _, inner = path.partition(".")
            if name in written:
                dumps = (self.with_values({path: v}).model_dump(mode="json") for v in values)
                written[name][inner] = [dump[name][inner] for dump in dumps]
        return written
