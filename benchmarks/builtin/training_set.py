"""The windows that `ngram` and `blend` are trained, chosen and calibrated on."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

import cleaning
import numpy as np
import paired_sources
import pandas as pd
import yaml
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.normalize import normalize

COLUMNS = "text label kind corpus domain generator family recent group part".split()  # noqa: SIM905
LICENCE = "CC BY-SA 4.0, as part of its training data is."
CREDIT = {
    "file": "The open corpora that benchmarks/builtin/README.md credits",
    "licence": "MIT, Apache-2.0, CC BY, CC BY-SA and others; human texts keep their own terms",
    "official": True,
}
SEED = 0
FEWEST_WORDS, MOST_WORDS = 50, 250
ONE_WINDOW_WORDS, TWO_WINDOWS_WORDS = 185, (310, 345)
PROMPT_WORDS = 30
_MOST_CHARACTERS = 40_000
# A correction of spelling and grammar keeps more of its source's runs of five words than this.
MOST_COPIED = 0.3
VALID_SHARE = 0.06

# The most windows of a document, and of one kind of text in a corpus.
MACHINE_DOCUMENT_CAP, HUMAN_DOCUMENT_CAP = 3, 60
CORPUS_CAP = 2000
HUMAN_CAPS = {
    "l2r": 4000,
    "biscope": 4000,
    "medquad": 1000,
    "mts_dialog": 500,
    "realec_essays": 3500,
    "poems": 500,
    "state_of_the_union": 1200,
    "rust_blog": 1000,
    "casino_chats": 400,
}
MACHINE_CAPS = {
    ("arena_hard", "machine"): 2500,
    ("biscope", "machine"): 6000,
    ("biscope", "paraphrased"): 2500,
    ("evobench", "machine"): 4000,
    ("faid", "machine"): 3500,
    ("faid", "polished"): 2500,
    ("fastdetect", "machine"): 600,
    ("gecscore", "machine"): 2000,
    ("gecscore", "paraphrased"): 1500,
    ("glimpse", "machine"): 500,
    ("hart_dev", "machine"): 1000,
    ("hart_dev", "paraphrased"): 1500,
    ("imbd", "machine"): 400,
    ("imbd", "polished"): 3000,
    ("l2r", "polished"): 9000,
    ("shijaku", "machine"): 400,
    ("slop_score", "machine"): 7000,
}

# Human corpora that only calibrate, with the windows that each gives.
CALIBRATION_CORPORA = {
    "realec_coursework": 350,
    "onestop_elementary": 300,
    "18f_blog": 300,
    "magazine_stories": 200,
    "elife_abstracts": 300,
    "wikinews": 300,
    "wikinews_2020": 100,
    "open_advice": 120,
    "open_organization": 120,
}
# Each other corpus gives this share of its human groups, up to this many.
CALIBRATION_SHARE, CALIBRATION_GROUPS = 0.12, 20

# The corpora that each selection fold leaves out.
FOLDS = yaml.safe_load(Path(__file__).with_name("folds.yaml").read_bytes())


def folds(table: pd.DataFrame) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each fold's name, training mask and test mask. Neither mask has a calibration row."""
    for name, corpora in FOLDS.items():
        test = table.corpus.isin(corpora) & (table.part != "calibration")
        train = (table.part == "train") & ~table.group.isin(table.group[test])
        yield name, train.to_numpy(), test.to_numpy()


def for_style(table: pd.DataFrame) -> np.ndarray:
    """The rows that a model of style can learn from: a base model writes in a person's style."""
    return (table.family != "base").to_numpy()


def stage(table: pd.DataFrame) -> Stage:
    """The training and validation rows, as detectors take them."""

    def part(name: str) -> Rows:
        rows = table[table.part == name]
        facets = rows[["domain", "generator", "family"]]
        return Rows.of(rows.text.tolist(), rows.label, facets, provenance=CREDIT)

    return Stage(part("train"), part("valid"))


def build(data: Path, humans: pd.DataFrame, machines: pd.DataFrame) -> pd.DataFrame:
    """The table, from the data folder, `human_sources.read_all` and `machine_sources.read_all`."""
    humans = humans.assign(kind="human", generator="human", family="human", recent=False)
    documents = pd.concat([paired_sources.read_all(data), humans, machines], ignore_index=True)
    documents["label"] = (documents.kind != "human").astype(np.int8)
    documents["document"] = documents.corpus + "/" + documents.document.astype(str)
    # The copies of a human text differ only in where they were cut.
    copies = (documents.label == 0) & documents.corpus.isin(paired_sources.CONTINUATIONS)
    longest_first = documents[copies].sort_values(
        "text", key=lambda texts: -texts.str.len(), kind="stable"
    )
    documents = documents.drop(longest_first.index[longest_first.document.duplicated()])

    documents = _shuffled(documents)
    documents["group"] = _groups(documents[documents.label == 0], documents.document)
    sources = documents[(documents.label == 0) & ~documents.corpus.isin(humans.corpus.unique())]
    table = _windows(
        documents, np.unique(np.concatenate([word_runs(text) for text in sources.text]))
    )
    table = _matched_lengths(_with_parts(table))
    references = table[table.part == "calibration"]
    table.loc[references.index, "text"] = [
        *map(_lengthened, references.text, references.whole, strict=True)
    ]
    return _shuffled(pd.concat([table, _model_written()])[COLUMNS])


def _model_written() -> pd.DataFrame:
    """Texts that were written for this set, in genres that the corpora have mostly from humans."""
    rows = [
        {"text": text, "domain": path.stem, "group": f"model_written/{path.stem}/{number}"}
        for path in sorted(Path(__file__).with_name("model_written").glob("*.txt"))
        for number, text in enumerate(map(normalize, path.read_text("utf-8").split("\n---\n")))
    ]
    author = {"generator": "claude", "family": "claude", "recent": True}
    return pd.DataFrame(rows).assign(
        label=1, kind="machine", corpus="model_written", part="train", **author
    )


def _lengthened(window: str, document: str) -> str:
    """A reference with the sentences that follow it, to fill one or two of a verdict's windows."""
    sentences = cleaning.sentences(document[:_MOST_CHARACTERS])
    first = next(at for at, sentence in enumerate(sentences) if window.startswith(sentence))
    totals = np.cumsum([len(sentence.split()) for sentence in sentences[first:]])
    fewest, most = TWO_WINDOWS_WORDS
    limit = most if totals[-1] >= fewest else ONE_WINDOW_WORDS
    longer = " ".join(sentences[first : first + np.sum(totals <= limit)])
    return longer if len(longer.split()) >= FEWEST_WORDS and cleaning.is_clean(longer) else window


def _shuffled(rows: pd.DataFrame) -> pd.DataFrame:
    """An order that depends on the texts alone, so that a new corpus leaves the others' rows."""
    order = np.argsort([crc32(text.encode(), SEED) for text in rows.text], kind="stable")
    return rows.iloc[order].reset_index(drop=True)


def word_runs(text: str, length: int = 5) -> np.ndarray:
    """A hash of each run of words, whatever their case and punctuation."""
    words = np.array([*map(crc32, re.findall(rb"[a-z0-9]+", text.lower().encode()))], np.uint64)
    hashes = np.zeros(max(len(words) - length + 1, 0), np.uint64)
    for offset in range(length):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + words[offset : offset + len(hashes)]
    return hashes


def _groups(humans: pd.DataFrame, documents: pd.Series) -> np.ndarray:
    """Each document's group. Human texts of two corpora that share a passage are one source."""
    codes, names = pd.factorize(documents, sort=True)
    runs = [np.unique(word_runs(text[:6000], 16)) for text in humans.text]
    counts = [*map(len, runs)]
    places = pd.DataFrame(
        {
            "run": np.concatenate(runs),
            "code": np.repeat(codes[humans.index], counts),
            "corpus": np.repeat(pd.factorize(humans.corpus)[0], counts),
        }
    )
    places = places[places.run.duplicated(keep=False)]
    by_run = places.groupby("run")
    places = places.assign(first=by_run.code.transform("min"))
    # A run that one corpus has twice is boilerplate.
    places = places[by_run.corpus.transform("nunique") == by_run.corpus.transform("size")]
    links = coo_array((np.ones(len(places)), (places.code, places["first"])), (len(names),) * 2)
    _, components = connected_components(links, directed=False)
    return pd.Series(names).groupby(components).transform("first").to_numpy()[codes]


def _windows(documents: pd.DataFrame, human_runs: np.ndarray) -> pd.DataFrame:
    """Up to its cap from each corpus and kind, spread evenly over its domains and documents."""
    seen_sentences: set[str] = set()
    rows = []
    for (corpus, kind), source in documents.groupby(["corpus", "kind"]):
        is_human = kind == "human"
        cap = (
            HUMAN_CAPS.get(corpus) if is_human else MACHINE_CAPS.get((corpus, kind))
        ) or CORPUS_CAP
        prompted = kind == "machine" and corpus in paired_sources.CONTINUATIONS
        turns = source.groupby("domain").cumcount().sort_values(kind="stable")
        queue = [(row, _cut(source.text[row], prompted)) for row in turns.index]
        goal = len(rows) + cap
        for _ in range(HUMAN_DOCUMENT_CAP if is_human else MACHINE_DOCUMENT_CAP):
            for row, windows in queue:
                if len(rows) < goal and (sentences := next(windows, None)):
                    text = " ".join(sentences)
                    repeated = sum(len(part) for part in sentences if part in seen_sentences)
                    if repeated < len(text) / 3 and (is_human or not _is_copy(text, human_runs)):
                        seen_sentences.update(sentences)
                        rows.append((row, text))
    index, texts = zip(*rows, strict=True)
    return (
        documents.loc[list(index)]
        .rename(columns={"text": "whole"})
        .assign(text=texts)
        .reset_index(drop=True)
    )


def _cut(document: str, prompted: bool) -> Iterator[list[str]]:
    """A document's clean windows of whole sentences, in a random order. They do not overlap."""
    chance = random.Random(crc32(document.encode(), SEED))
    sentences = cleaning.sentences(document[:_MOST_CHARACTERS])
    prompt = PROMPT_WORDS if prompted else 0
    while sentences and prompt > 0:
        prompt -= len(sentences.pop(0).split())
    windows: list[list[str]] = []
    remaining = iter(sentences)
    for first in remaining:
        window, words = [first], len(first.split())
        target = chance.triangular(FEWEST_WORDS, MOST_WORDS, 130)
        while words < target and (sentence := next(remaining, None)):
            window.append(sentence)
            words += len(sentence.split())
        if FEWEST_WORDS <= words <= MOST_WORDS + 10:
            windows.append(window)
    chance.shuffle(windows)
    yield from (window for window in windows if cleaning.is_clean(" ".join(window)))


def _is_copy(text: str, human_runs: np.ndarray) -> bool:
    runs = word_runs(text)
    nearest = human_runs.take(np.searchsorted(human_runs, runs), mode="clip")
    return bool(np.sum(nearest == runs) > MOST_COPIED * len(runs))


def _with_parts(table: pd.DataFrame) -> pd.DataFrame:
    """The other windows of a group that calibrates are dropped."""
    draw = table.group.map(lambda group: random.Random(f"{SEED} {group}").random())
    table = table.assign(draw=draw, part=np.where(draw < VALID_SHARE, "valid", "train"))
    calibration = []
    for corpus, humans in table[table.label == 0].groupby("corpus"):
        humans = humans.sort_values("draw", ascending=False, kind="stable")
        turn = humans.groupby("group").cumcount()
        if corpus in CALIBRATION_CORPORA:
            calibration += list(
                turn.sort_values(kind="stable").index[: CALIBRATION_CORPORA[corpus]]
            )
        else:
            groups = humans.group.unique()
            count = min(round(CALIBRATION_SHARE * len(groups)), CALIBRATION_GROUPS)
            calibration += list(turn.index[humans.group.isin(groups[:count]) & (turn < 2)])
    table.loc[calibration, "part"] = "calibration"
    reserved = table.group.isin(table.group[calibration]) | table.corpus.isin(CALIBRATION_CORPORA)
    return table[(table.part == "calibration") | ~reserved]


def _matched_lengths(table: pd.DataFrame) -> pd.DataFrame:
    """Drops machine windows of the lengths that they have more of than the humans do."""
    table = _shuffled(table)
    band = table.text.str.count(" ") // 20
    humans = band[(table.label == 0) & (table.part != "calibration")].value_counts()
    machines = band[table.label == 1].value_counts()
    quota = band.map(humans * (machines / humans).quantile(0.2))
    return table[(table.label == 0) | (band.groupby([band, table.label]).cumcount() < quota)]
