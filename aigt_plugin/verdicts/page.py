"""The verdicts as one page that needs no network and no script."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import BinaryIO

import numpy as np
from markupsafe import Markup, escape

from aigt_plugin.detectors.base import Legend
from aigt_plugin.pages import templates
from aigt_plugin.verdicts.calibration import percent
from aigt_plugin.verdicts.judge import Judge, Verdict
from aigt_plugin.verdicts.shading import Tokens
from aigt_plugin.verdicts.windows import FEWEST_TOKENS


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
        layers=judge.layers,
        fewest=FEWEST_TOKENS,
    )
    page.dump(file, "utf-8", "replace")


def _shaded(tokens: Tokens, layers: Mapping[str, Legend]) -> Markup:
    """Each piece, with a class for its bin in each layer. A loop in the template is far slower."""
    bins = [
        [f"{name[0]}{at}" for at in np.searchsorted(legend.edges, tokens.layers[name]).tolist()]
        for name, legend in layers.items()
    ]
    classes = ["", *map(" ".join, zip(*bins, strict=True))]
    return Markup("".join(map(_span, tokens.pieces, classes, strict=False)))


@lru_cache(maxsize=1 << 16)
def _span(piece: str, classes: str) -> str:
    return piece and f'<span class="{classes}">{escape(piece)}</span>'


def _named(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, 'control character').lower()}"
