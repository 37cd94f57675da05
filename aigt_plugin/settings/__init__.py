"""The settings, with the same names in a task's YAML, in `--metadata`, in Python and as flags."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator

from aigt_plugin.errors import AigtError
from aigt_plugin.schema import Schema
from aigt_plugin.settings import baselines, experiments


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | os.PathLike) else value


Names = Annotated[tuple[baselines.Source, ...], BeforeValidator(_listed)]


class Training(Schema):
    """How a PAWN head is trained."""

    epochs: int = Field(default=5, ge=1)
    batch_size: int | None = Field(default=None, ge=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
    gradient_clip: float = Field(default=1.0, gt=0)
    label_smoothing: float = Field(default=0.2, ge=0, lt=1)
    token_dropout: float = Field(default=0.15, ge=0, lt=1)


class Storage(Schema):
    """`enabled` is on for tasks and commands, and off for `evaluate` and `Scorer`, unless set."""

    enabled: bool | None = None
    budget_gb: float = Field(default=200, ge=0)


class TopK(Schema):
    k: int = Field(default=50, ge=1)
    min_run: int = Field(default=30, ge=1)


class Settings(Schema):
    detectors: Names = Field(default=("temptest", "pawn", "fast_detectgpt"), min_length=1)
    temperature: float | tuple[float, ...] = 0.8
    max_tokens: int = Field(default=512, ge=2)
    lengths: Annotated[tuple[Annotated[int, Field(ge=2)], ...], BeforeValidator(_listed)] = ()
    precision: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    train_limit: int | None = Field(default=None, ge=0)
    head: Names = ()
    init_head: baselines.Source | None = None
    threshold: Literal["natural", "fitted", "equal_error"] = "natural"
    measures: Names = ()
    slices: Names = ()
    second_model: baselines.Source | None = None
    normalize: bool | None = None
    seed: int = Field(default=0, ge=0)

    training: Training = Training()
    store: Storage = Storage()
    topk: TopK = TopK()
    classifier: baselines.Classifier = baselines.Classifier()
    perturbation: baselines.Perturbation = baselines.Perturbation()
    phd: baselines.Phd = baselines.Phd()
    encoder: baselines.Encoder = baselines.Encoder()
    generator: experiments.Generator = experiments.Generator()
    paraphraser: experiments.Paraphraser = experiments.Paraphraser()

    @field_validator("temperature")
    @classmethod
    def _usable_temperature(cls, given: float | tuple[float, ...]) -> float | tuple[float, ...]:
        values = given if isinstance(given, tuple) else (given,)
        if 1 in values:
            raise ValueError("a temperature of 1 makes every TempTest score 0")
        if not values or min(values) <= 0:
            raise ValueError(f"expected one or more temperatures above 0, got {given}")
        return given

    @classmethod
    def layered(cls, *layers: Any, origin: str = "settings") -> Self:
        """Later layers win, name by name, inside the nested settings too. None unsets a name."""
        merged: dict[str, Any] = {}
        for layer in layers:
            if not isinstance(layer, Mapping | None):
                raise AigtError(f"{origin}: expected names with values, got {layer!r}")
            for name, value in (layer or {}).items():
                if isinstance(value, Mapping) and isinstance(merged.get(name), Mapping):
                    value = {**merged[name], **value}
                merged[name] = value
        known = cls.model_fields
        return cls.parse(
            {k: v for k, v in merged.items() if v is not None or k not in known}, origin
        )
