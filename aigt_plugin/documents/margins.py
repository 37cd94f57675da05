"""Tells running headers, footers and page numbers from the body of each page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# Shares of the page's height. LaTeX's page numbers lie furthest in, and a browser's furthest out.
_MARGIN, _RIM = 0.18, 0.04
_ROWS = 3
_PAGE_NUMBER = re.compile(
    r"[-\u2013\u2014\[( ]*(?i:page |p\. ?)?(\d{1,3}|(?=[ivx])x{0,3}(i[xv]|v?i{0,3}))"
    r"( ?(of|/) ?\d+)?[-\u2013\u2014\]) ]*"
)
_BROWSER_STAMP = re.compile(r"\d:\d\d|\d ?(/|of) ?\d+$")
_OUTER_NUMBER = re.compile(r"^\d{1,4}\b(?![.,)])|\b\d{1,4}$")


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    height: float
    """Of the baseline, from 0 at one end of the page to 1 at the other."""
    is_artifact: bool = False
    """The program that wrote the file marked it as no part of the content."""

    @property
    def inset(self) -> float:
        return min(self.height, 1 - self.height)

    @property
    def row(self) -> int:
        return round(self.height * 200)


def bodies(pages: Sequence[Sequence[Line]]) -> list[list[Line]]:
    """The lines of each page that are not its furniture."""
    edges = [list(_edges(page)) for page in pages]
    repeats = Counter(
        mark
        for number, ends in enumerate(edges, 1)
        for mark in {m for rows in ends for row in rows for at in row for m in _marks(at, number)}
    )
    # Left and right pages may differ, and the first often has none.
    often = max(2, len(pages) / 3)
    kept = []
    for number, (page, ends) in enumerate(zip(pages, edges, strict=True), 1):
        furniture: set[Line] = set()
        for rows in ends:
            for depth, row in enumerate(rows):
                inner = rows[depth + 1][0].inset if depth + 1 < len(rows) else _MARGIN
                if not any(
                    line.is_artifact
                    or any(repeats[mark] >= often for mark in _marks(line, number))
                    or (not depth and _stands_alone(line, number, inner - line.inset))
                    for line in row
                ):
                    break
                furniture.update(row)
        kept.append([line for line in page if line not in furniture])
    return kept


def _edges(page: Sequence[Line]) -> Iterator[list[list[Line]]]:
    """For each end of the page, its outermost rows of lines, from the outside in."""
    for upper in (True, False):
        rows: dict[int, list[Line]] = {}
        for line in sorted(page, key=lambda line: line.inset):
            if line.inset < _MARGIN and (line.height > 0.5) == upper:
                rows.setdefault(line.row, []).append(line)
        yield list(rows.values())[:_ROWS]


def _marks(line: Line, page: int) -> Iterator[tuple[int, str | int]]:
    """What a running line shares with its like on other pages."""
    yield line.row, re.sub(r"\d+", "0", line.text.strip())
    for number in _OUTER_NUMBER.findall(line.text.strip()):
        yield line.row, int(number) - page


def _stands_alone(line: Line, page: int, gap: float) -> bool:
    """Whether one page is enough to tell that the outermost line is furniture."""
    text = line.text.strip()
    if _PAGE_NUMBER.fullmatch(text):
        return True
    if line.inset < _RIM and _BROWSER_STAMP.search(text):
        return True
    is_named_number = re.fullmatch(rf"\D{{1,60}} {page}( of \d+)?", text) is not None
    return is_named_number and line.inset < 2 * _RIM and gap > _RIM / 2
