"""Undoes what changes a text's tokens and not what a reader sees."""

import unicodedata
from collections import Counter
from functools import cache

import regex

# Joiners shape Arabic and Indic letters and build emoji, selectors choose a glyph, and direction
# marks order right-to-left text. Beside such characters they are part of the writing.
_SHAPED = r"[^\p{Latin}\p{Greek}\p{Cyrillic}\p{Common}\p{Inherited}]|\p{Extended_Pictographic}"
_SHAPING = r"[\p{Join_Control}\p{Variation_Selector}]"
_LEFTWARD = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}](?<=\p{L})"
_INVISIBLE = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]"
    rf"(?<!(?:{_SHAPED})[\p{{M}}\p{{Emoji_Modifier}}]{{0,3}}{_SHAPING}{{1,2}})"
    rf"(?<!{_LEFTWARD}\P{{L}}{{0,8}}\p{{Bidi_Control}})"
    rf"(?!(?<=\p{{Bidi_Control}})\P{{L}}{{0,8}}{_LEFTWARD})"
)
# Ligatures, and full-width and mathematical letters and digits.
_STYLED = regex.compile(r"[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\p{Dt=Font}]")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}\p{Common}]")
# In English these are symbols, as in the names of proteins. Omicron is not one.
_SYMBOL = regex.compile(r"[\u03b1-\u03be\u03c0-\u03c9]")
_DISGUISED_SYMBOL = regex.compile(rf"(?<=\p{{Ll}}){_SYMBOL.pattern}(?=\p{{Ll}})")

# What a word processor puts in place of typed punctuation.
_TYPED = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc", "'"),
        **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
        **dict.fromkeys("\u2014\u2015", " - "),
        "\u2026": "...",
    }
)
_TYPED_DASH = regex.compile(r"(?<!-)-{2,3}(?!-)")


def normalize(text: str) -> str:
    """`text` on one line, with single spaces, and without invisible or disguised characters.

    In a text that is mainly in Latin letters, quotes, dashes and ellipses also become ASCII.
    """
    return unmask(text)[0]


def unmask(text: str) -> tuple[str, Counter[str]]:
    """The normalised text, and how often each invisible or disguised character was in it."""
    found: Counter[str] = Counter()
    if not (text.isascii() and text.isprintable()):
        found.update(_INVISIBLE.findall(text))
        text = _INVISIBLE.sub("", text) if found else text
    latin = True
    if not text.isascii():
        text = _STYLED.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = unicodedata.normalize("NFC", text)
        others = [letter for letter in _OTHER_SCRIPT.findall(text) if not _twin(letter)]
        if latin := len(_LATIN.findall(text)) > len(others):
            text = _undisguised(text, found).translate(_TYPED)
    if latin and "--" in text:
        text = _TYPED_DASH.sub(" - ", text)
    return " ".join(text.split()), found


@cache
def _twin(letter: str) -> str | None:
    """The ASCII letter of the same case that Unicode lists as confusable with `letter`."""
    from confusable_homoglyphs.confusables import confusables_data

    # Unicode lists each look-alike under one prototype, which for "I" is "l".
    alike = [each["c"] for each in confusables_data.get(letter, ())]
    alike += [each["c"] for near in alike for each in confusables_data.get(near, ())]
    case = unicodedata.category(letter)
    twins = (c for c in alike if len(c) == 1 and c.isascii() and unicodedata.category(c) == case)
    return next(twins, None)


def _undisguised(text: str, found: Counter[str]) -> str:
    """Latin words get their own letters back. A word of another script stays as it is."""
    if not _OTHER_SCRIPT.search(text):
        return text
    symbols = set(_SYMBOL.findall(text)) - set(_DISGUISED_SYMBOL.findall(text))
    words = list(_WORD.finditer(text))
    strange = [_OTHER_SCRIPT.findall(word[0]) for word in words]
    foreign = [any(c in symbols or not _twin(c) for c in letters) for letters in strange]
    suspect = [at for at, letters in enumerate(strange) if letters and not foreign[at]]
    mixed = {at for at in suspect if _LATIN.search(words[at][0])}
    # A word of look-alikes alone may be real. It is a disguise where others are, unless it stands
    # in a run of its own script.
    real = {at for at, letters in enumerate(strange) if foreign[at] and len(letters) > 1}
    for order in (suspect, reversed(suspect)):
        real.update(at for at in order if at not in mixed and (at - 1 in real or at + 1 in real))
    characters = list(text)
    for at in suspect if mixed else ():
        if at not in real:
            found.update(strange[at])
            twins = {ord(letter): _twin(letter) for letter in strange[at]}
            characters[slice(*words[at].span())] = words[at][0].translate(twins)
    return unicodedata.normalize("NFC", "".join(characters))
