"""A variant's label, such as `temptest@0.7:50`. Its parts are recorded too, so none is split."""

import re
from collections.abc import Mapping
from typing import Any


def key_safe(text: str) -> str:
    """`text` without the marks that separate the parts of a label or of a metric's key."""
    return re.sub(r"[,/:@|\\]|_(?=stderr)", "-", text)


def variant_label(name: str, parameters: Mapping[str, Any], length: int | None = None) -> str:
    """`name`, then `@` and the value of each swept parameter, then `:` and any length."""
    label = "@".join([name, *(key_safe(str(value)) for value in parameters.values())])
    return f"{label}:{length}" if length else label
