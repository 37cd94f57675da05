"""The rows that the built-in heads and the built-in calibration are made from.

All texts of one human source share a `part` and have one word count, and every text is normalised,
so neither topic, length nor layout tells the classes apart.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.corpora.formats import author
from aigt_plugin.locations import data_dir
from aigt_plugin.normalize import normalize

# By collection: its domain, the sources kept for calibration, the sources that train, and the
# most words of a training text. Both story collections come from WritingPrompts.
COLLECTIONS = {
    "xsum": ("xsum", 160, 350, 125),
    "writing": ("wp", 110, 350, 125),
    "squad": ("squad", 130, 174, 125),
    "pubmed": ("pubmed", 100, 50, 125),
    "Arxiv": ("arxiv", 130, 220, 160),
    "Yelp": ("yelp", 300, 700, 125),
    "Creative": ("wp", 200, 260, 400),
}
BASE_MODELS = ("gpt2-xl", "gpt-neo-2.7B", "gpt-j-6B", "gpt-neox-20b", "opt-2.7b")
CREDIT = {
    "file": "Fast-DetectGPT (Bao et al., 2024), Glimpse (Bao et al., 2025) and BiScope "
    "(Guo et al., 2024); human text from XSum, WritingPrompts, SQuAD, PubMedQA, arXiv and Yelp",
    "licence": "MIT, MIT and CC BY-SA 4.0; the human texts keep their corpora's terms",
    "official": True,
}
PREAMBLES = ("Here is", "Here's")
FEWEST_WORDS = 25
VALID_SHARE = 0.08


@dataclass
class Source:
    human: str = ""
    twins: dict[str, str] = field(default_factory=dict)

    def by_kind(self) -> tuple[list[str], list[str], list[str]]:
        """The generators: GPT-4, the other tuned models, and the base models."""
        names = sorted(self.twins)
        gpt4 = [name for name in names if name.startswith("gpt-4")]
        base = [name for name in names if name in BASE_MODELS]
        return gpt4, [name for name in names if name not in gpt4 + base], base


def read_sources(data: Path) -> dict[str, dict[str, Source]]:
    sources: dict[str, dict[str, Source]] = defaultdict(lambda: defaultdict(Source))
    for path in sorted([*data.glob("fastdetect/*.json"), *data.glob("corpora/glimpse/*.json")]):
        collection, _, generator = path.name.removesuffix(".raw_data.json").partition("_")
        pairs = json.loads(path.read_bytes())
        for human, machine in zip(pairs["original"], pairs["sampled"], strict=True):
            # Each file trims a human text to its twin's length, so only its opening names it.
            source = sources[collection][normalize(human)[:60]]
            source.human = max(source.human, normalize(human), key=len)
            source.twins[generator.removesuffix("-20240229")] = normalize(machine)
    for collection, key in (("Arxiv", "abs"), ("Yelp", None), ("Creative", "essay")):
        files = sorted(data.glob(f"corpora/biscope/{collection}/*.json"))
        texts = {path.stem.partition("_")[2]: json.loads(path.read_bytes()) for path in files}
        humans = [each[key] if key else each for each in texts.pop("human")]
        for row, human in enumerate(humans):
            source = sources[collection][normalize(human)[:60]]
            source.human = normalize(human)
            # Two Gemini files have gaps, so their rows cannot be traced to a source.
            whole = {name: rows for name, rows in texts.items() if len(rows) == len(humans)}
            source.twins = {
                name: normalize(rows[row])
                for name, rows in whole.items()
                if not rows[row].startswith(PREAMBLES)
            }
    return sources


def rows_of(collection: str, sources: dict[str, Source]) -> Iterator[dict[str, str]]:
    domain, calibrating, training, most_words = COLLECTIONS[collection]
    chance = random.Random(collection)
    order = [each for _, each in sorted(sources.items()) if len(each.human.split()) >= FEWEST_WORDS]
    chance.shuffle(order)
    # Twins from tuned models are scarce, so their sources train.
    order.sort(key=lambda source: bool(source.by_kind()[1]))
    for number, source in enumerate(order):
        shared = {"document": f"{collection} {number}", "domain": domain}
        if number < calibrating:
            human = {"label": "human", "generator": "human", "text": source.human}
            yield shared | {"part": "calibration"} | human
        elif number >= len(order) - training:
            gpt4, tuned, base = source.by_kind()
            count = 1 if collection in ("Yelp", "Creative") else 2
            chosen = chance.sample(tuned, min(count, len(tuned))) or chance.sample(base, 1)
            if gpt4 and chance.random() < 0.3 * count:
                chosen += gpt4
            texts = {"human": source.human} | {name: source.twins[name] for name in chosen}
            words = min(most_words, *(len(text.split()) for text in texts.values()))
            if collection == "Creative":
                words = min(words, chance.randint(60, most_words))
            shared["part"] = "valid" if chance.random() < VALID_SHARE else "train"
            for generator, text in texts.items() if words >= FEWEST_WORDS else ():
                label = "human" if generator == "human" else "machine"
                cut = " ".join(text.split()[:words])
                yield shared | {"label": label, "generator": generator, "text": cut}


def table() -> pd.DataFrame:
    sources = read_sources(data_dir())
    rows = pd.DataFrame(row for name in sources for row in rows_of(name, sources[name]))
    rows["label"] = (rows.label == "machine").astype(int)
    rows["family"] = [
        author(*each)["family"] for each in zip(rows.label, rows.generator, strict=True)
    ]
    return rows


def unseen(rows: pd.DataFrame) -> pd.DataFrame:
    """Without TB7's generator and the one domain that it shares."""
    return rows[(rows.domain != "pubmed") & ~rows.generator.str.startswith("gpt-4")]


def stage(rows: pd.DataFrame) -> Stage:
    def part(name: str) -> Rows:
        own = rows[rows.part == name]
        facets = own[["domain", "generator", "family"]]
        return Rows.of(own.text.tolist(), own.label, facets, provenance=CREDIT)

    return Stage(part("train"), part("valid"))
