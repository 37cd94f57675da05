"""Settings of the detectors that bring a model of their own."""

import os
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from aigt_plugin.schema import Schema


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Source = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]
"""A hub id or a folder."""


class Classifier(Schema):
    model: Source = "openai-community/roberta-base-openai-detector"
    machine_index: int | None = Field(default=None, ge=0)


class Perturbation(Schema):
    """A `top_k` of 0 samples from the whole vocabulary."""

    model: Source = "google-t5/t5-3b"
    count: int = Field(default=100, ge=2)
    share: float = Field(default=0.3, gt=0, le=1)
    span: int = Field(default=2, ge=1)
    top_k: int = Field(default=50, ge=0)


class Phd(Schema):
    model: Source = "FacebookAI/roberta-base"


class Encoder(Schema):
    model: Source = "FacebookAI/roberta-base"
    epochs: int = Field(default=5, ge=1)
    batch_size: int = Field(default=16, ge=1)
    learning_rate: float = Field(default=3e-5, gt=0)
    weight_decay: float = Field(default=0.0, ge=0)
