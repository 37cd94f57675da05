"""Plain text and Markdown."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from itertools import count

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from aigt_plugin.documents.limits import MAX_CHARACTERS, refuse_over
from aigt_plugin.documents.wrapping import unwrap
from aigt_plugin.errors import AigtError

# Without a key on its first line, it is prose between two rules.
_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+) *\n(?:#.*\n)*[\w-]+ *[:=].*\n(?:.*\n)*?(?:\1|\.\.\.) *$", re.MULTILINE
)
_PROSE_FENCES = ("", "text", "txt", "plain", "plaintext")
_INLINE_TAGS = ("a", "b", "code", "em", "i", "mark", "s", "span", "strong", "sub", "sup", "u")


def _decoded(content: bytes, name: str) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise AigtError(f"{name}, line {line}: this is not UTF-8; save the file as UTF-8") from None
    if "\0" in text.rstrip("\0\r\n"):
        raise AigtError(f"{name}: this has NUL bytes, as UTF-16 has; save the file as UTF-8 text")
    if text.startswith(("%PDF-", "{\\rtf")):
        raise AigtError(f"{name}: this is PDF or RTF, not text; give the file its right suffix")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    refuse_over(MAX_CHARACTERS, len(text), "characters", name)
    return text


def read_text(content: bytes, name: str) -> str:
    return unwrap(_decoded(content, name))


def read_markdown(content: bytes, name: str) -> str:
    return unwrap("".join(_prose(_parsed(_decoded(content, name)))).strip("\n"))


def _parsed(source: str) -> list[Token]:
    parser = MarkdownIt("js-default", {"html": True}).use(footnote_plugin)
    return parser.parse(_FRONT_MATTER.sub("", source))


def _prose(tokens: Iterable[Token]) -> Iterator[str]:
    numbers: list[Iterator[int]] = []
    for token in tokens:
        match token.type:
            case "ordered_list_open":
                numbers.append(count(int(token.attrs.get("start", 1))))
            case "ordered_list_close":
                numbers.pop()
            case "footnote_block_open":
                return
            case "inline":
                yield from _prose(token.children or ())
                yield "\n\n"
            case "list_item_open" if token.info:
                yield f"{next(numbers[-1])}{token.markup} "
            case "text" | "code_inline":
                yield token.content
            case "softbreak" | "hardbreak":
                yield "\n"
            # An essay whose paragraphs are indented is a code block to Markdown.
            case "code_block" | "fence" if token.info.strip().lower() in _PROSE_FENCES:
                yield token.content + "\n"
            case "fence" if token.info.strip().lower() in ("md", "markdown"):
                yield from _prose(t for t in _parsed(token.content) if t.type != "fence")
            case "html_block" | "html_inline":
                yield _Visible(token.content).text


class _Visible(HTMLParser):
    """The text that a browser shows for a piece of HTML."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._parts: list[str] = []
        self.feed(html)
        self.close()
        self.text = "".join(self._parts)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _INLINE_TAGS:
            self._parts.append("\n")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self._parts.append(data)
