"""Joining the words that line ends have split."""

from collections import Counter
from collections.abc import Container
from functools import cache

import regex

_BREAK = r"[ \t]*\n[ \t]*"
_HYPHEN = r"[-\u2010]"
_SOFT = regex.compile(rf"\u00ad{_BREAK}")
# "pre- and post-war" has its space.
_SUSPENDED = r"(?:and|or|to)\s+[\p{L}\d]+-"
_PARTED = regex.compile(rf"\b(\p{{L}}++){_HYPHEN}{_BREAK}(?!{_SUSPENDED})(?=(\p{{L}}+))")
_HANGING = regex.compile(rf"(?<=\w[-\u2010\u2013]){_BREAK}(?!{_SUSPENDED})-?(?=\w)")
_BULLET = regex.compile(r"^[ \t]*[•◦▪●○■\uf0a7\uf0b7][ \t]+", regex.MULTILINE)
# A typed list starts after a sentence or an empty line. Elsewhere a dash is a dash that wrapped.
_TYPED_LIST = regex.compile(r"(?<=\A|\n[ \t]*\n|[.:!?][ \t]*\n)[ \t]*[-*] (?:[^\S\n]*+\S.*+\n?)+")
_TYPED_BULLET = regex.compile(r"^[ \t]*[-*] ", regex.MULTILINE)
_WORD = regex.compile(r"\p{L}+")
_PAIR = regex.compile(rf"\b(\p{{L}}++){_HYPHEN}(?=(\p{{L}}+))")
# Writers put a hyphen after these, or leave it out, as they please.
_PREFIXES = ("anti", "co", "e", "multi", "non", "pre", "re", "semi", "socio")


def unwrap(text: str) -> str:
    """`text` without list bullets, and with each word that a line end parts in one piece."""
    text = _BULLET.sub("", _SOFT.sub("", text))
    text = _TYPED_LIST.sub(lambda items: _TYPED_BULLET.sub("", items[0]), text)
    if parted := _PARTED.findall(text):
        lower = text.lower()
        words, pairs = set(_WORD.findall(lower)), set(_PAIR.findall(lower))
        added = {(start, end): _was_added(start, end, words, pairs) for start, end in set(parted)}
        # Most programs never add a hyphen. The clear cases tell whether this one did.
        votes = Counter(added.values())
        if votes[True] and 2 * votes[True] >= votes[False]:
            text = _PARTED.sub(lambda at: at[0] if added[at[1], at[2]] is False else at[1], text)
    return _HANGING.sub("", text)


def _was_added(
    start: str, end: str, words: Container[str], pairs: Container[tuple[str, str]]
) -> bool | None:
    """Whether the hyphen is the typesetter's, or None where either spelling could be meant."""
    has_capital = not (start + end).isupper() and any(map(str.isupper, start[1:] + end))
    start, end = start.lower(), end.lower()
    if (joined := start + end in words) != ((start, end) in pairs):
        return joined
    if has_capital:
        return False
    english = _english()
    compound = (start in english or start in _PREFIXES) and end in english
    if compound != (start + end in english):
        return not compound
    return None


@cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker

    return SpellChecker(language="en").word_frequency.dictionary
