"""Human prose that comes with Python: the language reference behind `help()`."""

import platform
import re

from aigt_plugin.corpora import Rows
from aigt_plugin.corpora.formats import author
from aigt_plugin.corpora.rows import HUMAN

_NOT_PROSE = re.compile(r"::=|>>>|[-=*+]{4}|\|")


def pydoc_rows() -> Rows:
    """Each distinct paragraph that is not code, grammar, a table, a list or a heading."""
    from pydoc_data.topics import topics

    blocks = (block.strip("\n") for text in topics.values() for block in text.split("\n\n"))
    paragraphs = {
        " ".join(block.split())
        for block in blocks
        if re.fullmatch(r" *[A-Z].*[.:]", block, re.DOTALL) and not _NOT_PROSE.search(block)
    }
    count = len(paragraphs)
    facets = {"domain": "python_docs", **author(HUMAN, "human")}
    return Rows.of(
        sorted(paragraphs),
        [HUMAN] * count,
        {name: [value] * count for name, value in facets.items()},
        [f"pydoc_data:{number}" for number in range(1, count + 1)],
        {
            "file": f"pydoc_data of Python {platform.python_version()}",
            "official": True,
            "licence": "PSF-2.0",
        },
    )
