"""Reads the openly licensed human writing that `human_sources.yaml` lists, as plain prose."""

import io
import json
import random
import re
import subprocess
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import batched
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import lxml.etree
import lxml.html
import pandas as pd
import yaml
from markdown_it import MarkdownIt
from mdit_py_plugins.front_matter import front_matter_plugin
from pydantic import BaseModel, ConfigDict
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

SOURCES = Path(__file__).with_suffix(".yaml")
SEED = 0
FEWEST_WORDS = 50
CHAT_MODELS_SINCE = "2022-11"

MARKDOWN = MarkdownIt().enable("table").use(front_matter_plugin)
# Jekyll's and Hugo's template tags, and kramdown's attribute lists.
TEMPLATE_TAG = re.compile(
    r"\{%\s*highlight.*?endhighlight\s*%\}|\{%.*?%\}|\{\{.*?\}\}|\{:.*?\}", re.DOTALL
)
# Quotations go too: their author and their licence are not the document's.
NOT_PROSE = ("pre", "table", "figure", "blockquote", "script", "style", "sup", "header")
BLOCKS = ("p", "li", "item")
# Addresses, leftover markup, formulas and broken encodings.
DEBRIS = re.compile(
    r"://|www\.|\w@\w|[<>{}|\\`\ufffd\x00-\x08\x7f-\x9f]|\]\(|\]\[|\[\^|\*\*|__|==|&#?\w+;|â€|[ÃÂ]\W"
)
SPACE_BEFORE_PUNCTUATION = re.compile(r" [,.](?: |$)|\( ?[,;]? ?\)")
LEAST_LETTER_SHARE = 0.8
# A heading, a caption, a date line or an entry in a table of contents.
FRAGMENT = re.compile(r"(\S+ ){0,7}\S*[^\W_]")
INVISIBLE_OR_FOOTNOTE = re.compile(r"[\ufeff\u2060\u200b\u200e\u00ad]| ?\[[\d,\u2013 -]+\]")
LEAST_STOP_WORD_SHARE = 0.2
# Mail that passes on someone else's writing, such as a newspaper's.
FORWARDED = re.compile(
    r"(?i:\bfwd?:|http|www\.|copyright)"
    r"|\b(AP|AFP|Reuters|NYT|WSJ|Times|Post|Politico|By [A-Z]\w+)\b"
)


class Corpus(BaseModel):
    """One entry of `human_sources.yaml`, whose header explains the fields."""

    model_config = ConfigDict(extra="forbid")

    name: str
    domain: str
    licence: str
    credit: str
    age: str
    repositories: dict[str, str]
    paths: list[str]
    format: str
    select: str = "."
    require: re.Pattern[str] | None = None
    remove: re.Pattern[str] | None = None
    document: re.Pattern[str] | None = None
    keep: re.Pattern[str] | None = None
    skip: re.Pattern[str] | None = None
    document_words: int = 1_200
    corpus_words: int = 350_000


class Document(NamedTuple):
    """A text's paragraphs, and its author or its place in a file that holds several texts."""

    paragraphs: list[str]
    key: str = ""


def paragraphs_of(element: lxml.html.HtmlElement) -> list[str]:
    """The text of each innermost paragraph or list item."""
    lxml.etree.strip_elements(element, *NOT_PROSE, with_tail=False)
    for line_break in element.iter("br"):
        line_break.tail = f" {line_break.tail or ''}"
    blocks = [block for block in element.iter(*BLOCKS) if not list(block.iterdescendants(*BLOCKS))]
    return [" ".join(block.text_content().split()) for block in blocks or [element]]


def parse_html(markup: str) -> lxml.html.HtmlElement:
    # As bytes, because lxml refuses a string that declares an encoding.
    parser = lxml.html.HTMLParser(encoding="utf-8")
    return lxml.html.document_fromstring(f"<body>{markup}</body>".encode(), parser)


def read_lines(content: str, select: str) -> Iterator[Document]:
    yield Document([" ".join(line.split()) for line in content.splitlines()])


def read_markdown(content: str, select: str) -> Iterator[Document]:
    yield from read_html(MARKDOWN.render(TEMPLATE_TAG.sub("", content)), select)


def read_sections(content: str, select: str) -> Iterator[Document]:
    """Markdown that holds several texts. `select` matches each heading, and its group names it."""
    _, *parts = re.split(select, content)
    for name, section in batched(parts, 2, strict=True):
        for document in read_markdown(section, "."):
            yield Document(document.paragraphs, name)


def read_html(content: str, select: str) -> Iterator[Document]:
    for element in parse_html(content).xpath(select):
        yield Document(paragraphs_of(element))


def read_verse(content: str, select: str) -> Iterator[Document]:
    """Standard Ebooks' poems: a `p` is a stanza, and a `span` in it is a line."""
    for poem in parse_html(content).xpath(select):
        stanzas = [
            "\n".join(" ".join(line.text_content().split()) for line in stanza.findall("span"))
            for stanza in poem.findall("p")
        ]
        yield Document(stanzas, poem.get("id", ""))


def read_csv(content: str, select: str) -> Iterator[Document]:
    """`select` names the column of the text, then that of its author or source."""
    for text, author in pd.read_csv(io.StringIO(content))[select.split()].dropna().to_numpy():
        yield Document([" ".join(line.split()) for line in text.splitlines()], author)


def read_jsonl(content: str, select: str) -> Iterator[Document]:
    """`select` names the field that holds the text as HTML."""
    for markup in pd.read_json(io.StringIO(content), lines=True)[select]:
        yield Document(paragraphs_of(parse_html(markup)), f"{zlib.crc32(markup.encode()):x}")


def read_printed_email(content: str, select: str) -> Iterator[Document]:
    """The messages of a printed thread whose sender matches `select`, up to the end of the page."""
    for message in re.split(r"(?m)^\s*From:", content)[1:]:
        parts = re.match(r"(?s)([^\n]*).*?\n\s*Subject:?([^\n]*)(.*)", message)
        if not parts:
            continue
        sender, subject, body = parts.groups()
        if re.search(select, sender) and not FORWARDED.search(subject + body):
            body = re.split("Original Message|UNCLASSIFIED", body)[0]
            # A wide gap inside a line is a redaction.
            paragraphs = [
                " ".join(paragraph.split())
                for paragraph in re.split(r"\n\s*\n", body)
                if not re.search(r"\S {4,}\S|\bB[1-7]\b|Attachments", paragraph)
            ]
            yield Document(paragraphs, sender.split()[0].strip(","))


def read_chats(content: str, select: str) -> Iterator[Document]:
    """CaSiNo's dialogues, a turn to a paragraph, without the buttons that the speakers pressed."""
    for chat in json.loads(content):
        turns = [" ".join(turn["text"].split()) for turn in chat["chat_logs"]]
        spoken = [turn for turn in turns if not re.fullmatch(r"\w+-(Deal|Away)", turn)]
        yield Document(spoken, str(chat["dialogue_id"]))


def read_stack_exchange(content: str, select: str) -> Iterator[Document]:
    """The `Posts.xml` of a data dump. A question and its answers are one document."""
    for post in lxml.etree.fromstring(content.encode()).xpath("row[@PostTypeId < 3]"):
        thread = post.get("ParentId") or post.get("Id")
        yield Document(paragraphs_of(parse_html(post.get("Body"))), thread)


def read_scp(content: str, select: str) -> Iterator[Document]:
    """The SCP Wiki's tales, but for those of which more than the tags changed after chat models."""
    for tale in json.loads(content).values():
        edits = [edit for edit in tale["history"] if edit["date"] >= CHAT_MODELS_SINCE]
        if all(re.match("(Added|Removed) tags", edit["comment"]) for edit in edits):
            page = parse_html(tale["raw_content"])
            for licence_box in page.find_class("licensebox"):
                licence_box.drop_tree()
            yield Document(paragraphs_of(page), str(tale["creator"]))


READERS: dict[str, Callable[[str, str], Iterator[Document]]] = {
    "lines": read_lines,
    "markdown": read_markdown,
    "sections": read_sections,
    "html": read_html,
    "verse": read_verse,
    "csv": read_csv,
    "jsonl": read_jsonl,
    "printed_email": read_printed_email,
    "chats": read_chats,
    "stack_exchange": read_stack_exchange,
    "scp": read_scp,
}


def git(clone: Path, *arguments: str) -> bytes:
    command = ["git", "-C", str(clone), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def clone_of(repository: str, clones: Path) -> Path:
    clone = clones / repository.replace("/", "+")
    if not clone.exists():
        clones.mkdir(parents=True, exist_ok=True)
        git(clones, "clone", "--bare", f"https://github.com/{repository}", clone.name)
    return clone


def list_files(corpus: Corpus, clones: Path) -> Iterator[tuple[str, str]]:
    """The repository and the path of each of the corpus's files."""
    for repository, commit in corpus.repositories.items():
        listing = git(clone_of(repository, clones), "ls-tree", "-rz", "--name-only", commit)
        paths = [
            path
            for path in listing.decode(errors="replace").split("\0")
            if any(PurePosixPath(path).full_match(glob) for glob in corpus.paths)
        ]
        if not paths:
            raise FileNotFoundError(f"{corpus.name}: {repository} has none of {corpus.paths}")
        yield from ((repository, path) for path in paths)


def read_files(corpus: Corpus, clones: Path, rng: random.Random) -> Iterator[tuple[str, str, str]]:
    """The repository, the path and the content of each file, in a random order."""
    files = sorted(list_files(corpus, clones))
    rng.shuffle(files)
    with ExitStack() as stack:
        batches = {
            repository: stack.enter_context(
                subprocess.Popen(
                    ["git", "-C", str(clone_of(repository, clones)), "cat-file", "--batch"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                )
            )
            for repository in corpus.repositories
        }
        for repository, path in files:
            batch = batches[repository]
            assert batch.stdin and batch.stdout
            batch.stdin.write(f"{corpus.repositories[repository]}:{path}\n".encode())
            batch.stdin.flush()
            size = batch.stdout.readline().split()[-1]
            if not size.isdigit():
                raise FileNotFoundError(f"{corpus.name}: the clone of {repository} lacks {path}")
            content = batch.stdout.read(int(size) + 1)[:-1].decode("utf-8-sig", errors="replace")
            yield repository, path, content.replace("\r\n", "\n")


def is_prose(paragraph: str) -> bool:
    characters = "".join(paragraph.split())
    return (
        sum(map(str.isalpha, characters)) > LEAST_LETTER_SHARE * len(characters) - 4
        and any(map(str.islower, characters))
        and not FRAGMENT.fullmatch(paragraph)
        and not DEBRIS.search(paragraph)
        and len(SPACE_BEFORE_PUNCTUATION.findall(paragraph)) < 2
    )


def is_english(text: str) -> bool:
    words = re.findall(r"\w+", text.lower())
    return sum(word in ENGLISH_STOP_WORDS for word in words) > LEAST_STOP_WORD_SHARE * len(words)


def passage(paragraphs: list[str], most_words: int, rng: random.Random) -> str:
    """A random run of whole paragraphs that ends once it has `most_words`, or all of them."""
    lengths = pd.Series([len(paragraph.split()) for paragraph in paragraphs], dtype=int)
    words_before = lengths.cumsum() - lengths
    starts = words_before[words_before <= max(lengths.sum() - most_words, 0)].tolist()
    start = rng.choice(starts or [0])
    chosen = words_before.between(start, start + most_words, inclusive="left")
    return "\n\n".join(paragraphs[index] for index in chosen.index[chosen])


def read_corpus(corpus: Corpus, clones: Path) -> Iterator[tuple[str, str]]:
    """Each text and its document, from files in a seeded order until the corpus has its words."""
    rng = random.Random(f"{SEED} {corpus.name}")
    words = 0
    for repository, path, content in read_files(corpus, clones, rng):
        if corpus.require and not corpus.require.search(content):
            continue
        source = path
        if corpus.document and (match := corpus.document.search(f"{path}\n{content}")):
            source = match[1]
        if corpus.remove:
            content = corpus.remove.sub("", content)
        documents = list(READERS[corpus.format](content, corpus.select))
        rng.shuffle(documents)
        for paragraphs, key in documents:
            paragraphs = [INVISIBLE_OR_FOOTNOTE.sub("", paragraph) for paragraph in paragraphs]
            text = passage(list(filter(is_prose, paragraphs)), corpus.document_words, rng)
            if len(text.split()) < FEWEST_WORDS or not is_english(text):
                continue
            if corpus.keep and not corpus.keep.search(text):
                continue
            if corpus.skip and corpus.skip.search(text):
                continue
            yield text, f"{repository}/{key or source}"
            words += len(text.split())
            if words >= corpus.corpus_words:
                return


def corpora() -> list[Corpus]:
    return [Corpus(**entry) for entry in yaml.safe_load(SOURCES.read_text(encoding="utf-8"))]


def read_all(clones: Path) -> pd.DataFrame:
    """Every corpus's texts. `clones` holds git directories named `owner+name`, or will."""
    rows = [
        (text, "human", corpus.name, corpus.domain, document)
        for corpus in corpora()
        for text, document in read_corpus(corpus, clones)
    ]
    texts = pd.DataFrame(rows, columns=["text", "kind", "corpus", "domain", "document"])
    return texts.drop_duplicates("text", ignore_index=True)
