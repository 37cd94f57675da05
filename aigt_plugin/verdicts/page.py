"""The verdicts as one page that needs no network and no script."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import BinaryIO, NamedTuple

import numpy as np
from markupsafe import Markup, escape

from aigt_plugin.pages import templates
from aigt_plugin.verdicts.calibration import percent
from aigt_plugin.verdicts.judge import Judge, Verdict
from aigt_plugin.verdicts.shading import Tokens
from aigt_plugin.verdicts.windows import FEWEST_TOKENS


class Layer(NamedTuple):
    name: str
    title: str
    meaning: str
    edges: tuple[float, ...]
    steps: tuple[str, ...]

    @property
    def classes(self) -> list[str]:
        return [f"{self.name[0]}{step}" for step in range(len(self.steps))]


LAYERS = (
    Layer(
        "rank",
        "Rank",
        "Where each token stood among the language model's guesses. Darker is more predictable.",
        (10, 100, 1000),
        ("top 10", "top 100", "top 1,000", "rarer"),
    ),
    Layer(
        "temptest",
        "TempTest's evidence",
        "Whether a token suits a machine that favours likely words, or freer choice.",
        (-1, -0.3, 0, 0.15),
        ("much freer", "freer", "even", "machine-like", "most machine-like"),
    ),
    Layer(
        "pawn",
        "PAWN's weights",
        "How much attention the PAWN detector pays to a token, for either side. The average is 1.",
        (0.75, 1.25, 2),
        ("under 0.75", "about 1", "over 1.25", "over 2"),
    ),
)


def write_page(
    file: BinaryIO, judge: Judge, verdicts: Iterable[Verdict], unreadable: Sequence[str]
) -> None:
    """A document at a time. `unreadable` may grow until `verdicts` ends."""
    environment = templates("aigt_plugin.verdicts")
    environment.filters |= {"percent": percent, "shaded": _shaded, "named": _named}
    counts: Counter[str] = Counter()

    def counted() -> Iterator[Verdict]:
        for verdict in verdicts:
            counts[verdict.verdict] += 1
            yield verdict

    page = environment.get_template("page.html.jinja").stream(
        judge=judge,
        verdicts=counted(),
        counts=counts,
        unreadable=unreadable,
        layers=[layer for layer in LAYERS if layer.name in judge.layers],
        fewest=FEWEST_TOKENS,
    )
    page.dump(file, "utf-8", "replace")


def _shaded(tokens: Tokens) -> Markup:
    """Each piece, with a class for its step in each layer. A loop in the template is far slower."""
    steps = [
        np.take(layer.classes, np.searchsorted(layer.edges, tokens.layers[layer.name])).tolist()
        for layer in LAYERS
        if layer.name in tokens.layers
    ]
    classes = ["", *map(" ".join, zip(*steps, strict=True))]
    return Markup("".join(map(_span, tokens.pieces, classes, strict=False)))


@lru_cache(maxsize=1 << 16)
def _span(piece: str, classes: str) -> str:
    return piece and f'<span class="{classes}">{escape(piece)}</span>'


def _named(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, 'control character').lower()}"
