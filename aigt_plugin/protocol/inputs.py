"""Checks the texts and labels that a Python caller hands over."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from aigt_plugin.errors import AigtError


def checked_texts(texts: Any, name: str = "texts") -> list[str]:
    listed = _listed(texts, name, "texts")
    return [checked_text(text, f"{name}[{index}]") for index, text in enumerate(listed)]


def checked_text(text: Any, name: str) -> str:
    if not isinstance(text, str):
        raise AigtError(f"{name} is {text!r:.60}, not a text.")
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError as error:
        raise AigtError(
            f"{name} is not valid Unicode at character {error.start}. "
            "It was probably read with the wrong encoding."
        ) from None
    return text


def checked_labels(labels: Any, count: int, name: str = "labels") -> np.ndarray:
    listed = _listed(labels, name, "labels")
    if len(listed) != count:
        raise AigtError(f"There are {count} texts and {len(listed)} {name}.")
    for index, label in enumerate(listed):
        if not isinstance(label, int | float | np.number | np.bool_) or label not in (0, 1):
            raise AigtError(
                f"{name}[{index}] is {label!r:.60}; a label is 1 (machine) or 0 (human)."
            )
    return np.array(listed, np.int8)


def _listed(values: Any, name: str, kind: str) -> list[Any]:
    unordered = isinstance(values, str | bytes | Mapping | Set) or getattr(values, "ndim", 1) != 1
    if unordered or not isinstance(values, Iterable):
        raise AigtError(f"{name} must be a list of {kind}, not a {type(values).__name__}.")
    return values.tolist() if hasattr(values, "tolist") else list(values)
