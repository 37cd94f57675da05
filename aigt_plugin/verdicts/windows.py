"""Cuts a normalised text into windows of about equal length, at sentences where it can."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from aigt_plugin.verdicts.tokens import Tokenizer

FEWEST_TOKENS = 40
"""A document with fewer scored tokens is `too_short`."""

LENGTHS = (16, 20, 25, 32, 40, 50, 64, 80, 100, 128, 160, 200, 256, 320, 400, 512)
"""At which references are scored, in steps of about a quarter. No shorter window is judged."""

BATCH_CHARACTERS = 200_000
"""Texts are tokenised together up to this size, as a tokenizer shares a batch among the cores."""

_BATCH_TEXTS = 512
# The room that a cut has to move to a sentence's start, as a share of a window.
_SLACK = 0.12
_BREAKS = (re.compile(r"[.!?][\"')\]]* |[\u3002\uff01\uff1f]"), re.compile(" "))


class Window(NamedTuple):
    text: str
    ids: list[int]


def split(texts: Sequence[str], tokenizer: Tokenizer, most: int) -> list[list[Window]]:
    """For each text, windows of at most `most` tokens, which between them hold every word once."""
    if not texts:
        return []
    wholes = list(map(Window, texts, tokenizer.tokenize(list(texts)), strict=False))
    parts = [_parts(whole, most) for whole in wholes]
    inner = iter(split([part for pieces in parts for part in pieces], tokenizer, most))
    return [
        [window for _ in pieces for window in next(inner)] if pieces else [whole]
        for whole, pieces in zip(wholes, parts, strict=True)
    ]


def batches[T](items: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """Each ends with the item that takes it to `budget`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= budget or len(batch) >= _BATCH_TEXTS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def scored_tokens(windows: Iterable[Window]) -> int:
    """A window's first token is only context."""
    return sum(len(window.ids) - 1 for window in windows)


def _parts(whole: Window, most: int) -> list[str]:
    """None at all for a text that fits."""
    text, ids = whole
    if len(ids) <= most or len(text) < 2:
        return []
    count = min(math.ceil(len(ids) / (most * (1 - _SLACK))), len(text))
    step = len(text) / count
    cuts = [_near(text, round(step * at), int(step * _SLACK)) for at in range(1, count)]
    spans = pairwise([0, *cuts, len(text)])
    return [part for begin, end in spans if (part := text[begin:end].strip())]


def _near(text: str, place: int, reach: int) -> int:
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(text, place - reach, place + reach)]
        if ends:
            return min(ends, key=lambda end: abs(end - place))
    return place
