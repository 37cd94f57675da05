"""What the columns of each kind of file mean."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath

from aigt_plugin.corpora.records import load_json
from aigt_plugin.corpora.rows import HUMAN, MACHINE
from aigt_plugin.corpora.sources import FileSpec
from aigt_plugin.corpora.tables import column_key
from aigt_plugin.errors import AigtError

Cells = Mapping[str, str]
Meaning = tuple[int, dict[str, str]]
"""A label and facets."""


@dataclass(frozen=True)
class Layout:
    """`describe` gets the `required` and `optional` cells once for each distinct combination."""

    text: str
    required: tuple[str, ...]
    describe: Callable[[Cells], Meaning]
    optional: tuple[str, ...] = ()
    id: str | None = None
    ids_are_global: bool = False
    """Every row has an id, which means the same row in every file."""
    document: tuple[str, ...] = ()
    """The first of these cells that is filled names the source document; else the text does."""
    scope: str = ""
    """Documents of one name are the same only within one scope."""
    copied_facet: str | None = None
    """A facet copied from its column, with too many values to go through `describe`."""


# MAGE's seven families, in the spellings of every benchmark, so that a head trained on one
# benchmark is known to have seen a family that another holds out.
_FAMILIES = {
    "openai": r"(?i)gpt-?[34]|chatgpt|(text-)?davinci",
    "llama": r"\d+B$|llama",
    "glm": r"GLM",
    "flan_t5": r"flan_t5",
    "opt": r"opt[-_]",
    "bigscience": r"bloom|t0_",
    "eleutherai": r"gpt[-_](j|neo)",
}


def author(label: int, generator: str) -> dict[str, str]:
    """The facets `generator` and `family`."""
    if label == HUMAN:
        return {"generator": "human", "family": "human"}
    if generator in ("", "human"):
        raise AigtError(f"a machine row needs the name of its generator (got {generator!r})")
    families = (name for name, pattern in _FAMILIES.items() if re.match(pattern, generator))
    return {"generator": generator, "family": next(families, generator)}


def _label_key(label: str) -> str:
    """Spreadsheets and data frames write 1 as 1.0 or 1E+00, and true as TRUE."""
    try:
        return str(float(label.replace(",", "."))).removesuffix(".0")
    except ValueError:
        return re.sub(r"[\s_-]+", " ", label.strip()).lower()


def _binary(label: str, *, machine: str) -> int:
    if (key := _label_key(label)) not in ("0", "1"):
        raise AigtError(f"unknown label {label!r}; this format has 0 and 1")
    return MACHINE if key == machine else HUMAN


_MAGE_SRC = re.compile(
    r"(?P<domain>.+?)_(?:machine_(?P<prompt>[a-z]+)_(?P<generator>.+)"
    r"|(?P<author>human|gpt4)(?P<paraphrased>_para)?)"
)


def _mage(cells: Cells) -> Meaning:
    label = _binary(cells["label"], machine="0")
    if not (src := _MAGE_SRC.fullmatch(cells["src"])):
        raise AigtError(
            f"unknown src {cells['src']!r}; MAGE has <domain>_human "
            "and <domain>_machine_<prompt>_<generator>"
        )
    generator = src["generator"] or src["author"]
    if generator == "human" and src["paraphrased"]:
        generator = "paraphrased_human"
    if (generator == "human") != (label == HUMAN):
        raise AigtError(
            f"the label {cells['label']} contradicts the src {cells['src']!r}; "
            "in MAGE 1 is human and 0 is machine"
        )
    return label, {
        "domain": src["domain"],
        **author(label, generator),
        "prompt": src["prompt"] or "",
        "attack": "paraphrase" if src["paraphrased"] else "none",
    }


_M4_ENGLISH = ("arxiv", "outfox", "peerread", "reddit", "wikihow", "wikipedia")
_M4_OTHER_LANGUAGES = (
    "arabic",
    "bulgarian",
    "chinese",
    "german",
    "indonesian",
    "italian",
    "russian",
    "urdu",
)


def _m4(cells: Cells) -> Meaning:
    # Thousands of human rows name a generator in `model`, so only the label says who wrote one.
    label = _binary(cells["label"], machine="1")
    if not (source := cells.get("source") or cells.get("domain")):
        raise AigtError("there is no 'source' or 'domain'")
    language = "english" if source in _M4_ENGLISH else source
    return label, {"domain": source, "language": language, **author(label, cells["model"])}


def _raid(cells: Cells) -> Meaning:
    label = HUMAN if cells["model"].lower() == "human" else MACHINE
    if not (cells["domain"] and cells["attack"]):
        raise AigtError("the domain or the attack is empty")
    return label, {
        "domain": cells["domain"],
        **author(label, cells["model"]),
        "attack": cells["attack"],
        "decoding": cells["decoding"],
        "penalty": cells["repetition_penalty"],
    }


def _unpacked(cells: Cells) -> Meaning:
    label = int(cells["label"])
    facets = {name: value for name, value in cells.items() if name != "label"}
    return label, facets | author(label, cells["generator"])


LAYOUTS = {
    "mage": Layout("text", ("label", "src"), _mage),
    "m4": Layout("text", ("label", "model"), _m4, optional=("source", "domain")),
    "raid": Layout(
        "generation",
        ("model", "domain", "attack", "decoding", "repetition_penalty"),
        _raid,
        id="id",
        ids_are_global=True,
        document=("title", "source_id"),
        copied_facet="source_id",
    ),
    "pairs": Layout(
        "text",
        ("label", "domain", "generator", "source", "pair"),
        _unpacked,
        document=("prefix",),
    ),
    "toefl": Layout("text", ("label", "generator", "set", "domain", "pair"), _unpacked),
}

BENCHMARK_VALUES: dict[str, dict[str, Collection[str]]] = {
    "mage": {
        "domain": (
            "cmv",
            "eli5",
            "hswag",
            "roct",
            "sci_gen",
            "squad",
            "tldr",
            "wp",
            "xsum",
            "yelp",
        ),
        "family": ("human", *_FAMILIES),
        "generator": ("human", "paraphrased_human", "gpt_j"),
    },
    "m4": {
        "domain": _M4_ENGLISH,
        "language": ("english", *_M4_OTHER_LANGUAGES),
        "generator": ("human", "bloomz", "chatGPT", "cohere", "davinci", "dolly", "gpt4"),
    },
}
"""By format and facet, the values that the bundled folds name. A sample may lack any of them."""


# Each file trims a human text to the length of its counterpart, so only its prefix names it.
_PREFIX_CHARACTERS = 80


def unpack_pairs(path: Path, name: str) -> Iterator[dict[str, object]]:
    """Fast-DetectGPT's `<domain>_<generator>.raw_data.json`: a human row, then a machine row."""
    source = PurePath(name).name.removesuffix(".json").removesuffix(".raw_data")
    domain, _, generator = source.partition("_")
    match load_json(path):
        case {"original": list(human), "sampled": list(machine)} if len(human) == len(machine):
            for pair, texts in enumerate(zip(human, machine, strict=True)):
                shared = {"domain": domain, "generator": generator, "source": source, "pair": pair}
                prefix = str(texts[HUMAN])[:_PREFIX_CHARACTERS]
                for label in (HUMAN, MACHINE):
                    yield shared | {"text": texts[label], "label": label, "prefix": prefix}
        case _:
            raise AigtError(f"{path}: expected the lists 'original' and 'sampled', of one length")


def unpack_toefl(path: Path, card: Path, name: str) -> Iterator[dict[str, object]]:
    """Liang et al.'s essays. Only `name.json` has the label: Human_Data holds rewritten sets."""
    match load_json(card):
        case {"kind": "Human-Written" | "AI-Generated" as kind, "model": str(model)}:
            label = HUMAN if kind == "Human-Written" else MACHINE
        case _:
            raise AigtError(f"{card}: expected a model, and the kind Human-Written or AI-Generated")
    essays = load_json(path)
    folder = PurePath(name).parent.name
    domain = folder.partition("_")[0].lower()
    shared = {"label": label, "generator": model.lower(), "set": folder, "domain": domain}
    for row, essay in enumerate(essays if isinstance(essays, list) else [essays], 1):
        if not isinstance(essay, dict) or "document" not in essay:
            raise AigtError(f"{path}, row {row}: expected an object with the text in 'document'")
        yield shared | {"text": essay["document"], "pair": f"{domain}:{row}"}


TABLE_FACETS = ("domain", "generator", "family", "language", "attack", "decoding", "penalty")
_HUMAN_WORDS = ("human", "human written")
_MACHINE_WORDS = ("ai", "machine", "llm", "generated", "ai generated", "machine generated")


class _TableLabels:
    """Reads a user's labels. Beside the machine labels, one other value may mean human."""

    def __init__(self, machine_labels: Collection[str]) -> None:
        self._stated = {_label_key(label) for label in machine_labels}
        self._human: str | None = None
        if contrary := self._stated.intersection(_HUMAN_WORDS):
            raise AigtError(f"machine_label cannot be {contrary.pop()!r}")

    def __call__(self, label: str) -> int:
        if not (key := _label_key(label)):
            raise AigtError("the label is empty")
        if key in self._stated or key in _MACHINE_WORDS:
            return MACHINE
        if key in _HUMAN_WORDS:
            key = "human"
        elif not self._stated:
            raise AigtError(
                f"unknown label {label!r}. Use the words human and ai, or give machine_label, "
                "the value that means machine: data sets disagree on 0 and 1"
            )
        if self._human not in (None, key):
            raise AigtError(
                f"unknown label: machine_label is {', '.join(sorted(self._stated))}, "
                f"and {label!r} and {self._human!r} cannot both mean human"
            )
        self._human = key
        return HUMAN


def table_layout(file: FileSpec, facets: Collection[str]) -> Layout:
    """A user's table. Its facets are the usual ones that it has, and any others asked for."""
    text, label = column_key(file.text or "text"), column_key(file.label or "label")
    if text == label:
        raise AigtError(f"{file.name}: the column {text!r} cannot be both text and label")
    columns = {name: column_key(name) for name in (*TABLE_FACETS, *facets)}
    read_label = _TableLabels(file.machine_label or ())

    def describe(cells: Cells) -> Meaning:
        values = {name: cells[column] for name, column in columns.items() if column in cells}
        return read_label(cells[label]), values

    optional = tuple(column for column in columns.values() if column != text)
    document = (column_key(file.document),) if file.document else ()
    # Two files may both number their documents from 1.
    return Layout(text, (label,), describe, optional, id="id", document=document, scope=file.name)
