"""Undoes what changes a text's tokens and not what a reader sees."""

import unicodedata
from collections import Counter
from collections.abc import Callable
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
_BLANK = regex.compile(r"[\u115f\u1160\u2800\u3164\uffa0]")
_HAIRLINE = regex.compile(r"[\u2006\u200a](?<=\p{Ll}.)(?=\p{Ll})")
# Roman numerals inside a word, and look-alikes of the full stop and the comma. Each branch starts
# with its rare character and then looks behind, which lets the search skip all the others.
_NUMERAL = r"[\u2160-\u217f]"
_STAND_IN = regex.compile(
    rf"{_NUMERAL}(?<=[a-zA-Z].){_NUMERAL}*|{_NUMERAL}+(?=[a-z])|\u2024|\u201a(?<=\w.)"
)
# Composing a run of accents takes quadratic time, and Unicode itself suggests this limit.
_TOO_MANY_MARKS = regex.compile(r"(\p{M}{30})\p{M}+")
# Ligatures, and full-width and mathematical letters and digits.
_STYLED = regex.compile(r"[\ufb00-\ufb06\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\p{Dt=Font}]")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_LATIN = regex.compile(r"\p{Latin}")
# Phonetic letters and small capitals are Latin to Unicode, and are in no English word.
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}\p{Common}]|[\u0250-\u02af\u1d00-\u1d2b]")
# In English these are symbols, as in the names of proteins. Omicron is not one.
_SYMBOL = regex.compile(r"[\u03b1-\u03be\u03c0-\u03c9]")
_DISGUISED_SYMBOL = regex.compile(rf"(?<=\p{{Ll}}){_SYMBOL.pattern}(?=\p{{Ll}})")

# Fewer words than this with a strange letter may be notation or slips of the keyboard.
_AN_ATTACK = 3

# What a word processor puts in place of typed punctuation.
_TYPED = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u2014\u2015", " - "),
    "\u2026": "...",
}
_TYPESET = regex.compile(f"[{''.join(_TYPED)}]")
_TYPED_DASH = regex.compile(r"(?<!-)-{2,3}(?!-)")


def normalize(text: str) -> str:
    """`text` on one line, with single spaces, and without invisible or disguised characters.

    In a text that is mainly in Latin letters, quotes, dashes and ellipses also become ASCII.
    """
    return unmask(text)[0]


def unmask(text: str) -> tuple[str, Counter[str]]:
    """The normalised text, and how often each invisible or disguised character was in it."""
    found: Counter[str] = Counter()

    def undone(pattern: regex.Pattern[str], text: str, plain: Callable[[str], str]) -> str:
        if not (hidden := pattern.findall(text)):
            return text
        found.update("".join(hidden))
        return pattern.sub(lambda match: plain(match[0]), text)

    latin = True
    if text.isascii():
        text = text if text.isprintable() else undone(_INVISIBLE, text, lambda _: "")
    else:
        text = undone(_INVISIBLE, undone(_BLANK, text, lambda _: " "), lambda _: "")
        if len(_HAIRLINE.findall(text)) < text.count(" "):
            text = undone(_HAIRLINE, text, lambda _: "")
        text = _STYLED.sub(lambda match: _plain(match[0]), text)
        text = unicodedata.normalize("NFC", _TOO_MANY_MARKS.sub(r"\1", text))
        if latin := _mainly_latin(text):
            text = _undisguised(undone(_STAND_IN, text, _plain), found)
            # A joiner that a disguised letter sheltered is now beside a Latin one.
            text = undone(_INVISIBLE, text, lambda _: "")
            text = unicodedata.normalize("NFC", _TYPESET.sub(lambda match: _TYPED[match[0]], text))
    if latin and "--" in text:
        text = _TYPED_DASH.sub(" - ", text)
    return " ".join(text.split()), found


def _plain(styled: str) -> str:
    return unicodedata.normalize("NFKC", styled).replace("\u201a", ",")


def _mainly_latin(text: str) -> bool:
    """Letters that may be disguises count only in a word that is surely foreign."""
    strange = set(_OTHER_SCRIPT.findall(text))
    if not (real := {letter for letter in strange if not _twin(letter)}):
        return True
    words = _WORD.findall(text)
    foreign = sum(letter in strange for w in words if not real.isdisjoint(w) for letter in w)
    return len(_LATIN.findall(text)) >= foreign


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
    inside = Counter(_DISGUISED_SYMBOL.findall(text))
    symbols = {letter for letter in _SYMBOL.findall(text) if inside[letter] < _AN_ATTACK}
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
    for at in suspect if len(mixed) >= _AN_ATTACK else sorted(mixed):
        if at not in real:
            found.update(strange[at])
            twins = {ord(letter): _twin(letter) for letter in strange[at]}
            characters[slice(*words[at].span())] = words[at][0].translate(twins)
    return "".join(characters)
