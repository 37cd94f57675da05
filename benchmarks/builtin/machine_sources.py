"""Reads the openly licensed machine text that `machine_sources.yaml` lists."""

import csv
import hashlib
import io
import json
import random
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import yaml
from human_sources import FEWEST_WORDS, SEED, Corpus, is_english, read_files
from paired_sources import FAMILIES

SOURCES = Path(__file__).with_suffix(".yaml")
COLUMNS = ["text", "kind", "corpus", "domain", "generator", "family", "recent", "document"]
# More than any corpus of one text to a file needs to reach its words.
MOST_FILES = 1_500

# The first match wins. `FAMILIES` alone would call a tuned davinci a base model.
FAMILY_PATTERNS = [
    ("humaniser", r"^humaniser/"),
    ("openai", r"davinci-?(?:00|self|superni|t0)|o1-|-alpha$|horizon"),
    ("deepseek", r"r1"),
    *FAMILIES.items(),
    ("llama", r"alpaca|guanaco"),
    ("google", r"bard"),
    ("mistral", r"zephyr"),
    ("grok", r"grok"),
    ("falcon", r"falcon"),
    ("phi", r"phi-"),
    ("reka", r"reka"),
]
RELEASED_SINCE_2025 = re.compile(
    r"^humaniser/|gpt-(?:4\.1|5|oss)|chatgpt-4o-latest|-alpha$|horizon|r1|v3-0324|qwen3|qwen2\.5-vl"
    r"|qwen-max|claude-(?:3.7|(?:opus|sonnet)-[45])|gemini-[23]|llama-4|grok-3|kimi|-0414|o1-pro"
)
CODE_OR_MATHS = re.compile(
    r"```|\\(?:frac|times|\(|\[)|[\w)] ?[=^] ?[\w(\[]|[{};]\s*$|</\w+>|\bdef \w+\(", re.MULTILINE
)
REASONING = re.compile(r"\A.*(?:</think>|◁/think▷)", re.DOTALL)
# Small models fall into loops, which a detector would learn in place of their style.
LEAST_DISTINCT_TRIGRAM_SHARE = 0.75

type Record = dict[str, Any]

PARSERS: dict[str, Callable[[str], Any]] = {
    "text": lambda content: {"text": content},
    "json": json.loads,
    "jsonl": lambda content: [json.loads(line) for line in content.split("\n") if line],
    "csv": lambda content: list(csv.DictReader(io.StringIO(content))),
}


class MachineCorpus(Corpus):
    """One entry of `machine_sources.yaml`, whose header explains the fields."""

    age: str = ""
    kind: Literal["machine", "paraphrased"] = "machine"
    path_fields: re.Pattern[str] | None = None
    where: dict[str, re.Pattern[str]] = {}  # noqa: RUF012
    text: str = "{text}"
    generator: str
    prompt: str
    line_break: str = "\n"
    corpus_words: int = 300_000


def records(node: Any, steps: list[str], outer: Record) -> Iterator[Record]:
    """The objects that `steps` lead to, each with the fields of the objects around it."""
    if isinstance(node, list):
        for element in node:
            yield from records(element, steps, outer)
    elif not isinstance(node, dict):
        return
    elif not steps:
        yield outer | node
    elif steps[0] == "*":
        for key, child in node.items():
            yield from records(child, steps[1:], outer | {"key": key})
    elif steps[0] in node:
        yield from records(node[steps[0]], steps[1:], outer | node)


def read_records(corpus: MachineCorpus, clones: Path, rng: random.Random) -> Iterator[Record]:
    steps = [step for step in corpus.select.split(".") if step]
    for _, path, content in islice(read_files(corpus, clones, rng), MOST_FILES):
        fields = {}
        if corpus.path_fields:
            if not (match := corpus.path_fields.search(path)):
                raise ValueError(f"{corpus.name}: `path_fields` does not match {path}")
            fields = match.groupdict()
        for record in records(PARSERS[corpus.format](content), steps, fields):
            if all(wanted.search(str(record[name])) for name, wanted in corpus.where.items()):
                yield record


def is_prose(text: str) -> bool:
    words = text.split()
    trigrams = set(zip(words, words[1:], words[2:], strict=False))
    return (
        len(words) >= FEWEST_WORDS
        and len(trigrams) > LEAST_DISTINCT_TRIGRAM_SHARE * len(words)
        and is_english(text)
        and not CODE_OR_MATHS.search(text)
    )


def family_of(generator: str) -> str:
    for family, pattern in FAMILY_PATTERNS:
        if re.search(pattern, generator):
            return family
    raise ValueError(f"No family's pattern matches the generator {generator!r}")


def read_corpus(corpus: MachineCorpus, clones: Path) -> Iterator[Record]:
    """Whole texts in a seeded order, until the corpus has its words."""
    rng = random.Random(f"{SEED} {corpus.name}")
    candidates = list(read_records(corpus, clones, rng))
    rng.shuffle(candidates)
    words = 0
    for record in candidates:
        text = REASONING.sub("", corpus.text.format_map(record).replace(corpus.line_break, "\n"))
        text = (corpus.remove.sub("", text) if corpus.remove else text).strip()
        if not is_prose(text) or (corpus.skip and corpus.skip.search(text)):
            continue
        generator = corpus.generator.format_map(record).lower()
        yield {
            "text": text,
            "kind": corpus.kind,
            "corpus": corpus.name,
            "domain": corpus.domain,
            "generator": generator,
            "family": family_of(generator),
            "recent": bool(RELEASED_SINCE_2025.search(generator)),
            "document": hashlib.sha256(corpus.prompt.format_map(record).encode()).hexdigest()[:16],
        }
        words += len(text.split())
        if words >= corpus.corpus_words:
            return
    if not words:
        raise ValueError(f"{corpus.name}: no record has a text")


def corpora() -> list[MachineCorpus]:
    return [MachineCorpus(**entry) for entry in yaml.safe_load(SOURCES.read_text(encoding="utf-8"))]


def read_all(clones: Path) -> pd.DataFrame:
    """Every corpus's texts. `clones` holds git directories named `owner+name`, or will."""
    rows = [row for corpus in corpora() for row in read_corpus(corpus, clones)]
    return pd.DataFrame(rows, columns=COLUMNS).drop_duplicates("text", ignore_index=True)
