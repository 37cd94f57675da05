"""Cuts a normalised text into windows of about equal length, at sentences where it can."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from aigt_plugin.engine import Backbone

FEWEST_TOKENS = 40
"""A document with fewer scored tokens is `too_short`."""

# The room that a cut has to move to a sentence's start, as a share of a window.
_SLACK = 0.12
_BREAKS = (re.compile(r"[.!?][\"')\]]* |[\u3002\uff01\uff1f]"), re.compile(" "))


class Window(NamedTuple):
    text: str
    ids: list[int]


def split(text: str, backbone: Backbone, most: int) -> list[Window]:
    """Windows of at most `most` tokens, which between them hold every word once."""
    ids = backbone.tokenize([text])[0]
    if len(ids) <= most or len(text) < 2:
        return [Window(text, ids)]
    count = min(math.ceil(len(ids) / (most * (1 - _SLACK))), len(text))
    step = len(text) / count
    cuts = [_near(text, round(step * at), int(step * _SLACK)) for at in range(1, count)]
    return [
        window
        for begin, end in pairwise([0, *cuts, len(text)])
        if (part := text[begin:end].strip())
        for window in split(part, backbone, most)
    ]


def scored_tokens(windows: Iterable[Window]) -> int:
    """A window's first token is only context."""
    return sum(len(window.ids) - 1 for window in windows)


def _near(text: str, place: int, reach: int) -> int:
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(text, place - reach, place + reach)]
        if ends:
            return min(ends, key=lambda end: abs(end - place))
    return place
