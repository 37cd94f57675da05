"""The decorators that make a detector from one function."""

import inspect
import json
import math
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Annotated, Any, ClassVar, Literal, get_type_hints

import numpy as np
from pydantic import BeforeValidator, PydanticUserError, create_model

from aigt_plugin.code_version import CodeVersion, names_in
from aigt_plugin.detectors.base import Detector, TokenDetector, checked_needs
from aigt_plugin.detectors.batched import NO_SCORE, BatchedTextDetector, TextScore, TextScores
from aigt_plugin.engine import TokenStats
from aigt_plugin.errors import AigtError
from aigt_plugin.schema import Schema
from aigt_plugin.settings import TASK_SETTINGS, Settings

Function = Callable[..., Any]
Direction = Literal["low", "high"]


def detector(
    *,
    machine_is: Direction,
    needs: Sequence[str],
    threshold: float | None = None,
    stepped: bool = False,
    by_token: Function | None = None,
) -> Callable[[Function], type[TokenDetector]]:
    """Turn a function of one text's statistics into a detector of the function's name.

    The function returns None for a text that has no score. It may also take `settings`, and its
    other arguments are the detector's parameters. `threshold` is the natural one. `by_token` takes
    the same arguments, and gives a value for each token.
    """
    members = {"needs": checked_needs(needs), "stepped": stepped}
    if by_token is not None:
        members["by_token"] = staticmethod(by_token)
    return lambda function: _subclass(_Formula, function, machine_is, threshold, members)


def text_detector(
    *, machine_is: Direction, threshold: float | None = None, batch_size: int = 16
) -> Callable[[Function], type[BatchedTextDetector]]:
    """Turn a function from a list of whole texts to their scores into a detector.

    It gets at most `batch_size` texts at a time, and each batch's scores are stored as they come.
    Its other arguments are as for `detector`.
    """
    if not isinstance(batch_size, int) or batch_size < 1:
        raise AigtError(f"batch_size is a count of texts, 1 or more (got {batch_size!r}).")

    def decorate(function: Function) -> type[BatchedTextDetector]:
        members = {"batch_size": batch_size, "version": CodeVersion(function)}
        return _subclass(_BlackBox, function, machine_is, threshold, members)

    return decorate


class _FromFunction(Detector):
    function: ClassVar[Function]
    settings_argument: ClassVar[int | str | None]
    """Where the function takes the settings: as its second argument, or by this name."""

    @classmethod
    def implementation(cls) -> Any:
        return getattr(cls, "function", cls)

    def call(self, function: Function, subject: Any) -> Any:
        parameters = dict(self.config) if self.config_class and not self.config_name else {}
        if isinstance(self.settings_argument, int):
            return function(subject, self.settings, **parameters)
        if self.settings_argument is not None:
            parameters[self.settings_argument] = self.settings
        return function(subject, **parameters)

    def as_score(self, value: Any) -> float:
        try:
            if not isinstance(value, str | bytes):
                return math.nan if value is None else float(value)
        except TypeError, ValueError, RuntimeError:
            pass
        raise AigtError(f"{self.name} must give a text one number or None, and gave {value!r:.80}.")


class _Formula(_FromFunction, TokenDetector):
    by_token: ClassVar[Function | None] = None

    def score(self, records: Sequence[TokenStats], texts: Sequence[str]) -> list[float]:
        function = self.implementation()
        return [self.as_score(self.call(function, record)) for record in records]

    def score_tokens(self, record: TokenStats) -> Sequence[float] | None:
        function = type(self).by_token
        return function and [float(value) for value in self.call(function, record)]


class _BlackBox(_FromFunction, BatchedTextDetector):
    version: ClassVar[CodeVersion]
    is_black_box = True

    def score(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        parameters = self.config.model_dump(mode="json") if self.config_class else None
        settings = None
        if self.settings_argument is not None:
            others = {kind.name for kind in self.settings.detector_classes}
            unread = {*TASK_SETTINGS, *others, "detectors", "store", "head"}
            settings = self.settings.as_json(exclude=unread, exclude_defaults=True)
        with self.version.running() as digest:
            self.cache_key = [digest, parameters, settings]
            return super().score(texts)

    def score_batch(self, texts: list[str]) -> TextScores:
        yield from ((index, NO_SCORE) for index, text in enumerate(texts) if not text.strip())
        if not (asked := [index for index, text in enumerate(texts) if text.strip()]):
            return
        answer = self.call(self.implementation(), [texts[index] for index in asked])
        ordered = isinstance(answer, Iterable) and not isinstance(answer, str | Mapping | Set)
        values = list(answer) if ordered and getattr(answer, "ndim", 1) > 0 else None
        if values is None or len(values) != len(asked):
            got = f"{answer!r:.80}" if values is None else f"{len(values)} scores"
            raise AigtError(
                f"{self.name} must give a list with a score for each text. "
                f"For {len(asked)} texts it gave {got}."
            )
        for index, value in zip(asked, values, strict=True):
            if math.isinf(score := self.as_score(value)):
                raise AigtError(f"{self.name} gave {texts[index]!r:.60} an infinite score.")
            yield index, TextScore(score, 0, False)


def _subclass(
    base: type,
    function: Function,
    machine_is: str,
    threshold: float | None,
    members: dict[str, Any],
) -> Any:
    if not inspect.isfunction(function) or inspect.iscoroutinefunction(function):
        raise AigtError(f"A detector is made from a plain function, not from {function!r:.80}.")
    settings_argument, config_class = _signature(function)
    reads_temperature = settings_argument is not None and "temperature" in names_in(function)
    return type(base)(
        function.__name__,
        (base,),
        members
        | {
            "name": function.__name__,
            "machine_is": machine_is,
            "natural_threshold": threshold,
            "function": staticmethod(function),
            "settings_argument": settings_argument,
            "settings_read": ("temperature",) if reads_temperature else (),
            "config_class": config_class,
            "__doc__": function.__doc__,
            "__module__": function.__module__,
            "__qualname__": function.__qualname__,
        },
    )


def _signature(function: Function) -> tuple[int | str | None, type[Schema] | None]:
    """Where a function takes the settings, and the schema of its parameters."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    hints = get_type_hints(function, include_extras=True, format=Format.FORWARDREF)
    settings_argument: int | str | None = None
    fields: dict[str, Any] = {}
    for position, (name, argument) in list(enumerate(signature.parameters.items()))[1:]:
        required = argument.default is argument.empty
        by_position = position == 1 and argument.kind < argument.KEYWORD_ONLY
        # With no default and no type of its own, a second argument can be nothing else.
        if by_position and (name == "settings" or (required and not _is_typed(hints.get(name)))):
            settings_argument = position
        elif name == "settings":
            settings_argument = name
        elif argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
            annotation = hints.get(name) or _type_like(argument.default)
            fields[name] = (annotation, ... if required else argument.default)
    try:
        schema = create_model(function.__name__, __base__=Schema, **fields) if fields else None
    except (PydanticUserError, NameError, ValueError) as error:
        raise AigtError(
            f"The parameters of {function.__name__} must be numbers, strings or the like: "
            f"{str(error).splitlines()[0]}"
        ) from None
    return settings_argument, schema


def _is_typed(hint: Any) -> bool:
    return hint not in (None, Settings, Any, object) and not hasattr(hint, "__forward_arg__")


def _type_like(default: Any) -> Any:
    """The type of a parameter that has no annotation."""
    if type(default) in (bool, float, str, tuple, list, dict):
        return type(default)
    if type(default) is int:
        return int | float
    return Annotated[int | float | bool | str | None, BeforeValidator(_from_flag)]


def _from_flag(value: Any) -> Any:
    """A flag is always text, and with no type to go by, 5 would reach the function as "5"."""
    try:
        parsed = json.loads(f"[{value}]") if isinstance(value, str) else None
    except ValueError:
        return value
    if not parsed or not all(isinstance(part, int | float) for part in parsed):
        return value
    return parsed[0] if len(parsed) == 1 else parsed
