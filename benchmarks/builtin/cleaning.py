"""Reduces a document to its sentences, without the marks of the way it was collected."""

import html
import re
import string
from contextlib import suppress

from aigt_plugin.normalize import normalize

# UTF-8 that was read as Windows-1252 or Latin-1.
MOJIBAKE = re.compile("[\xc2\xc3][\x80-\xbf]|\xe2[\x80\u20ac][^\x00-\x7f]")
# What a chat model says around the text that it was asked for.
CHATTER = re.compile(
    r"^(?:(?:Sure|Certainly|Okay|Of course|Absolutely|Alright)\W+)?"
    r"(?:[Hh]ere(?:'s| is| are)|Below is) .{0,80}"
    r"\b(?:version|essay|story|stories|rewrit|review|article|paraphras|text|passage|continuation"
    r"|abstract|paragraph|word|attempt|response|piece)"
    r"|^(?:Certainly|Sure)!|^(?:Please )?[Ll]et me know if|^I hope (?:this|that) (?:helps|meets)"
    r"|^Would you like me to|[Ww]ord [Cc]ount|^\W*(?:Title|Keywords|Rating|Note):"
    r"|\b(?:an AI|only a) language model|\bAs an AI\b|send us your feedback"
    r"|^I (?:cannot|can't|apologize,? but).{0,30}\b(?:fulfill|provide|assist|generate|create)"
    r"|at least 250 words|about 40 minutes on this task"
)
TOKENISED = re.compile(r"""\s[,;:!?)]|\s\.(?!\.)\s|\(\s|(?:^|\s)["'](?:\s|$)|``|''""")
MARKUP = re.compile(r"[*`|\\{}<>\ufffd\xc2\xc3]|__|(?:^|\s)#|\xe2\u20ac|https?:|www\.")

_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)|<think>.*?</think>", re.DOTALL)
_TAG = re.compile(r"</?(?:br|p|i|b|em|strong|div|span|a|li|ul)\b[^<>]*>")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_HEADING = re.compile(r"\s*(?:#+ .*|\*\*[^*]+\*\*:?|\W+|(?:Title|Keywords|Rating):.*)\s*")
_BULLET = re.compile(r"^\s*(?:>\s*)*(?:[-*+\u2022]\s+|\d{1,2}[.)]\s+)?")
_EMPHASIS = re.compile(r"[*`]+|(?<!\w)_+|_+(?!\w)")
_ENGLISH = re.compile(r" (?:the|and|of|to|is|was|that|it|for|with|you|I|my) ")
_TITLE_WORDS = 8
_REPAIRS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\[ ?[A-Z]{2} ?\] ?", ""),  # The tag of a writing prompt.
        (r" n ?' ?t\b", "n't"),
        (r"(?: '|' )(s|t|d|m|ll|re|ve)\b", r"'\1"),
        (r" ' (s|t|d|m|ll|re|ve)\b", r"'\1"),
        (r" ([,;:!?)%]|\.(?!\w))", r"\1"),
        (r"([($]) ", r"\1"),
        (r"""([.!?])(?<=[a-z)]{2}.)(?=[A-Z][a-z]|[AI][ '])""", r"\1 "),
        (r"""([.!?]")(?=[A-Z"])""", r"\1 "),
    ]
]
_SENTENCE_END = re.compile(
    r"""[.!?](?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs|al|No)\.)(?<!\b(?:Mrs|e\.g|i\.e|Fig)\.)"""
    r"""["')]* (?=["'(]?[A-Z0-9])"""
)
COMPLETE = re.compile(r"""[.!?]["')]*$""")


def sentences(document: str) -> list[str]:
    """The normalised sentences of a document's prose. A last one that was cut off is left out."""
    text = _TAG.sub("\n", html.unescape(MOJIBAKE.sub(_decoded, document)))
    text = _LINK.sub(r"\1", _CODE_BLOCK.sub("\n\n", text.replace("\\n", "\n")))
    lines = [line for block in re.split(r"\n\s*\n", text) for line in _prose_lines(block)]
    text = normalize(_EMPHASIS.sub("", " ".join(lines)))
    for pattern, replacement in _REPAIRS:
        text = pattern.sub(replacement, text)
    parts = _SENTENCE_END.sub("\\g<0>\n", text).split(" \n")
    return [part for part in parts if COMPLETE.search(part) and not CHATTER.search(part)]


def is_clean(text: str) -> bool:
    """Whether it is English with nothing left of code, markup, tokenisation or a bad encoding."""
    plain = text.encode("ascii", "ignore")
    letters = len(plain) - len(plain.translate(None, string.ascii_letters.encode()))
    return (
        letters > 0.68 * len(text)
        and len(plain) > 0.99 * len(text)
        and len(_ENGLISH.findall(text)) > len(text) / 150
        and not (MARKUP.search(text) or TOKENISED.search(text))
    )


def _prose_lines(paragraph: str) -> list[str]:
    lines = [line for line in paragraph.splitlines() if not _HEADING.fullmatch(line)]
    lines = [_BULLET.sub("", line).rstrip() for line in lines]
    if len(lines) == 1:
        line = normalize(_EMPHASIS.sub("", lines[0]))
        is_title = line.count(" ") < _TITLE_WORDS and not COMPLETE.search(line)
        if is_title or (line.endswith(":") and CHATTER.search(line)):
            return []
    return lines


def _decoded(match: re.Match[str]) -> str:
    for encoding in ("cp1252", "latin-1"):
        with suppress(UnicodeError):
            return match[0].encode(encoding).decode()
    return match[0]
