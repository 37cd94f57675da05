"""Hashes the words and word pairs of many texts at once, whatever their layout."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from scipy.sparse import csr_array

FEATURE_BITS = 20
FEATURES = 1 << FEATURE_BITS

# A token is a run of letters and digits, or one mark.
_INVISIBLE, _SPACE, _MARK, _LETTER = range(4)
_LAYOUT = regex.compile(r"[\s\p{Cc}\p{Dash}*_`#>|~=+\[\]\\\u2022\u00b7]")
_QUOTE = regex.compile(r"[\p{Quotation_Mark}\u02bc\u00b4]")
# Chinese and Japanese put no spaces between words, so each of their characters is one.
_PART_OF_WORD = regex.compile(r"(?![\p{Han}\p{Hiragana}\p{Katakana}])[\p{L}\p{M}\p{N}]")
_IGNORABLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_ITEM_NUMBER = re.compile(r"\n[ \t>#*]*\d{1,2}[.)](?=[\s*])")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_POSITIONS = 64


class Tokens(NamedTuple):
    hashes: np.ndarray
    """The tokens of all texts, end to end."""
    rows: np.ndarray
    """The index of each token's text."""
    counts: np.ndarray
    """Each text's count of tokens before it was cut."""


def tokenize(texts: Sequence[str], max_tokens: int | None = None) -> Tokens:
    """Case, kinds of quotes, dashes, Markdown marks and the values of digits are all ignored."""
    plain = [_without_markup(text) for text in texts]
    joined = "".join([*plain, "\n"]).encode("utf-32-le", "surrogatepass")
    codes = np.frombuffer(joined, "<u4").astype(np.intp)
    lookup = np.bincount(codes)
    present = np.flatnonzero(lookup)
    lookup[present] = [_symbol(code) for code in present.tolist()]
    symbols = lookup.astype(np.uint32)[codes]
    places = np.flatnonzero(symbols)
    symbols = symbols[places]

    kinds = symbols.astype(np.uint8) & 3
    letters = kinds == _LETTER
    letters[1:-1] |= (symbols[1:-1] == _symbol(ord("'"))) & letters[:-2] & letters[2:]
    visible = kinds != _SPACE
    firsts = visible.copy()
    firsts[1:] &= ~(letters[1:] & letters[:-1])

    symbols, starts = symbols[visible], np.flatnonzero(firsts[visible])
    positions = np.arange(len(symbols)) - np.repeat(starts, np.diff(starts, append=len(symbols)))
    hashes = _mixed(np.add.reduceat(symbols * _FACTORS[positions & (_POSITIONS - 1)], starts))

    bounds = np.searchsorted(places[firsts], np.cumsum([0, *map(len, plain)]))
    counts = np.diff(bounds)
    rows = np.repeat(np.arange(len(texts)), counts)
    if max_tokens is not None:
        kept = np.arange(len(rows)) - bounds[rows] < max_tokens
        hashes, rows = hashes[kept], rows[kept]
    return Tokens(hashes, rows, counts)


def ngrams(tokens: Tokens) -> csr_array:
    """Which hashed words and word pairs each text has: booleans of shape [texts, FEATURES]."""
    hashes, rows, counts = tokens
    inside = rows[1:] == rows[:-1]
    pairs = _mixed(hashes[:-1] * _GOLDEN_RATIO + hashes[1:])[inside]
    columns = (np.concatenate([hashes, pairs]) >> (64 - FEATURE_BITS)).astype(np.int64)
    cells = np.sort(np.concatenate([rows, rows[1:][inside]]) << FEATURE_BITS | columns)
    cells = cells[np.diff(cells, prepend=-1) > 0]
    bounds = np.searchsorted(cells, np.arange(len(counts) + 1) << FEATURE_BITS)
    indices = (cells & (FEATURES - 1)).astype(np.int32)
    shape = (len(counts), FEATURES)
    return csr_array((np.ones(len(cells), bool), indices, bounds.astype(np.int32)), shape)


def _without_markup(text: str) -> str:
    """The result starts with a line break, which parts it from the text before."""
    text = unicodedata.normalize("NFKC", f"\n{text}")
    return _ITEM_NUMBER.sub("\n", _LINK_TARGET.sub("", text))


@cache
def _symbol(code: int) -> int:
    """The code point that a character counts as, followed by two bits for its kind."""
    character = chr(code)
    if _IGNORABLE.match(character):
        return _INVISIBLE
    if _LAYOUT.match(character):
        return _SPACE
    if _QUOTE.match(character):
        return ord("'") << 2 | _MARK
    kind = _LETTER if _PART_OF_WORD.match(character) else _MARK
    return ord("0" if character.isdecimal() else character.casefold()[0]) << 2 | kind


def _mixed(values: np.ndarray) -> np.ndarray:
    """Spreads every bit over the whole value. Saved models depend on this exact function."""
    for shift in (32, 29):
        values = (values ^ values >> shift) * _GOLDEN_RATIO
    return values ^ values >> 32


_FACTORS = _mixed(np.arange(1, _POSITIONS + 1, dtype=np.uint64)) | 1
