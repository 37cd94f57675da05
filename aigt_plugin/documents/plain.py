"""Plain text and Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

from lxml import etree
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from aigt_plugin.documents.limits import MAX_CHARACTERS, refuse_over
from aigt_plugin.errors import AigtError

# Without a key on its first line, it is prose between two rules.
_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+) *\n(?:#.*\n)*[\w-]+ *[:=].*\n(?:.*\n)*?(?:\1|\.\.\.) *$", re.MULTILINE
)
_LONE_TAG = re.compile(r"</?(\w+)\b[^>]*>")
_JSON_OBJECT = re.compile(r'\s*\[?\s*\{\s*"[^"\n]*"\s*:')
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
    if _JSON_OBJECT.match(text := _decoded(content, name)):
        raise AigtError(f"{name}: this is JSON, not prose; give its kind, as in --kind jsonl")
    return text


def read_markdown(content: bytes, name: str) -> str:
    return "".join(_prose(_parsed(_decoded(content, name)))).strip("\n")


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
                yield _visible(token.content)


def _visible(html: str) -> str:
    """The text of a piece of HTML, which may be a lone opening or closing tag."""
    if (tag := _LONE_TAG.fullmatch(html)) is not None:
        return "" if tag[1].lower() in _INLINE_TAGS else "\n"
    root = etree.HTML(f"<body>{html}", etree.HTMLParser(remove_comments=True, huge_tree=True))
    etree.strip_elements(root, "script", "style", with_tail=False)
    for element in root.iterfind("body//*"):
        if element.tag not in _INLINE_TAGS:
            element.text, element.tail = f"\n{element.text or ''}", f"\n{element.tail or ''}"
    return "".join(root.itertext())
