"""Small made-up files under the benchmarks' names, in which every fold has both classes."""

import csv
import json
import random
from itertools import count, islice
from pathlib import Path

import numpy as np

from aigt_plugin.corpora import Rows
from aigt_plugin.protocol.selection import in_part
from aigt_plugin.protocol.spec import Split

HUMAN_WORDS = "the old dog ran down a wet road and I saw it go home at night".split()  # noqa: SIM905
MACHINE_WORDS = "overall this system will provide various important results for users".split()  # noqa: SIM905

MAGE_DOMAINS = ("cmv", "yelp", "xsum", "tldr", "eli5", "wp", "roct", "hswag", "squad", "sci_gen")
MAGE_GENERATORS = ("gpt-3.5-trubo", "13B", "GLM130B", "flan_t5_xl", "opt_13b", "t0_3b")
WILD_DOMAINS = ("cnn", "dialogsum", "imdb", "pubmed")
M4_DOMAINS = ("arxiv", "outfox", "peerread", "reddit", "wikihow", "wikipedia")
M4_LANGUAGES = (
    "arabic", "bulgarian", "chinese", "german", "indonesian", "italian", "russian", "urdu",
)  # fmt: skip
M4_GENERATORS = ("bloomz", "chatGPT", "cohere", "davinci", "dolly", "gpt4")
RAID_COLUMNS = (
    "id", "adv_source_id", "source_id", "model", "decoding", "repetition_penalty", "attack",
    "domain", "title", "prompt", "generation",
)  # fmt: skip
RAID_ATTACKS = (
    "homoglyph", "number", "article_deletion", "insert_paragraphs", "perplexity_misspelling",
    "upper_lower", "whitespace", "zero_width_space", "synonym", "paraphrase",
    "alternative_spelling",
)  # fmt: skip
# One generator for each of the PAWN paper's 12 cells.
RAID_CELLS = [
    (model, decoding, penalty)
    for model in ("llama-chat", "gpt2", "chatgpt", "gpt3")
    for decoding in ("greedy", "sampling")
    for penalty in (("no", "yes") if model in ("llama-chat", "gpt2") else ("no",))
]


def write_benchmarks(folder):
    """Fill `folder` as AIGT_DATA_DIR expects. RAID has the 20 test humans that a 5% FPR needs."""
    folder, chance = Path(folder), random.Random(0)

    def text(machine):
        return " ".join(chance.choices(MACHINE_WORDS if machine else HUMAN_WORDS, k=12))

    _write_mage(folder / "mage", text)
    _write_m4(folder / "m4", text)
    _write_raid(folder / "raid", text)
    return folder


def write_csv(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def _in_part(candidates, split, part, how_many):
    """The first strings that the split puts in `part`."""
    strings = list(islice(candidates, 60 * how_many + 200))
    chosen = np.flatnonzero(in_part(Rows.of(strings, [0] * len(strings)), split, part))
    return [strings[position] for position in chosen[:how_many]]


def _write_mage(folder, text):
    def write(name, sources):
        rows = [(text(not s.endswith("_human")), int(s.endswith("_human")), s) for s in sources]
        write_csv(folder / name, ("text", "label", "src"), rows)

    main = [f"{d}_{src}" for d in MAGE_DOMAINS for src in ("human", "machine_continuation_gpt_j")]
    main += [f"cmv_machine_continuation_{generator}" for generator in MAGE_GENERATORS]
    for split in ("train", "valid", "test"):
        write(f"{split}.csv", main)
    write("test_ood_set_gpt.csv", [f"{d}_{a}" for a in ("human", "gpt4") for d in WILD_DOMAINS])
    authors = ("human_para", "gpt4_para", "human")
    write("test_ood_set_gpt_para.csv", [f"{d}_{a}" for a in authors for d in WILD_DOMAINS])


def _write_m4(folder, text):
    def record(written, model, source):
        return {"text": written, "label": int(model != "human"), "model": model, "source": source}

    write_jsonl(
        folder / "SubtaskA_multilingual.jsonl",
        (
            record(text(model != "human"), model, source)
            for source in M4_DOMAINS + M4_LANGUAGES
            for model in ("human", "chatGPT")
        ),
    )
    split = Split(test=0.2, valid=0.16)
    write_jsonl(
        folder / "SubtaskA.jsonl",
        [
            record(written, model, "arxiv")
            for model in ("human", *M4_GENERATORS)
            for part in ("train", "valid", "test")
            for written in _in_part(
                (text(model != "human") for _ in count()), split, part, 2 if model == "human" else 1
            )
        ],
    )


def _write_raid(folder, text):
    numbers = count()

    def document(domain, title, cells, attacks):
        """A human text and its generations, and the first two of these under each attack."""
        source, rows = f"id-{next(numbers)}", []
        for position, author in enumerate([("human", "", ""), *cells]):
            clean = f"id-{next(numbers)}" if position else source
            for attack in ("none", *(attacks if position < 2 else ())):
                own = clean if attack == "none" else f"id-{next(numbers)}"
                written = text(position > 0)
                rows.append((own, clean, source, *author, attack, domain, title, "", written))
        return rows

    def documents(domain, titles):
        rows = document(domain, titles[0], RAID_CELLS, RAID_ATTACKS)
        return rows + [row for title in titles[1:] for row in document(domain, title, [], ())]

    train = []
    for part, humans in (("train", 4), ("valid", 4), ("test", 20)):
        train += documents("news", _in_part((f"Title {n}" for n in count()), Split(), part, humans))
    extra = documents("code", [f"Program {n}" for n in range(20)])
    for suffix, attacks in (("", ("none", *RAID_ATTACKS)), ("_none", ("none",))):
        kept = {
            name: [row for row in rows if row[RAID_COLUMNS.index("attack")] in attacks]
            for name, rows in (("train", train), ("extra", extra))
        }
        for name, rows in kept.items():
            write_csv(folder / f"{name}{suffix}.csv", RAID_COLUMNS, rows)
        hidden = [(f"hidden-{n}", text(n % 2)) for n in range(8 + 2 * (len(attacks) - 1))]
        write_csv(folder / f"test{suffix}.csv", ("id", "generation"), hidden)
