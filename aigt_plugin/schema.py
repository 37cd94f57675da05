"""The base of everything that users write by hand: settings, tasks and file headers."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from aigt_plugin.errors import AigtError


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Source = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]
"""A hub id or a folder."""


class Schema(BaseModel):
    """A frozen record that refuses an unknown name and lists the valid ones."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_names(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and (unknown := given.keys() - cls.model_fields.keys()):
            raise ValueError(
                f"unknown name {', '.join(sorted(map(repr, unknown)))}; "
                f"the valid ones are {', '.join(cls.model_fields)}"
            )
        return given

    @classmethod
    def parse(cls, given: Any, origin: str) -> Self:
        """Validate `given`. `origin` tells the user where the faulty value was written."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = [_describe(fault) for fault in error.errors()]
            raise AigtError(f"{origin}: {'; '.join(faults)}") from None


def _describe(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] not in ("value_error", "missing"):
        message += f" (got {fault['input']!r:.80})"
    return f"{place}: {message}" if place else message
