"""Makes a calibration from human writing."""

import logging
from collections.abc import Iterable, Sequence
from itertools import compress, dropwhile, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from aigt_plugin.corpora.rows import HUMAN, Rows, content_hash
from aigt_plugin.detectors import Resources, TokenDetector, detector_class
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import DEFAULT_DETECTOR, DEFAULT_FPR, DEFAULT_MODEL
from aigt_plugin.measures.conformal import texts_needed
from aigt_plugin.verdicts.calibration import Calibration, checked_fpr, percent
from aigt_plugin.verdicts.inputs import Given, as_judged, documents_of
from aigt_plugin.verdicts.likeness import OutOfDistributionFilter
from aigt_plugin.verdicts.pipeline import Pipeline
from aigt_plugin.verdicts.tokens import Tokenizer
from aigt_plugin.verdicts.windows import (
    BATCH_CHARACTERS,
    FEWEST_TOKENS,
    LENGTHS,
    Window,
    batches,
    split,
)

logger = logging.getLogger(__name__)

MOST_TEXTS = 20_000

# A length is used if a third of the references reach it. With just the count that the rate needs,
# one ordinary window would clear any long document, so there should be this many times as many.
_SHARE, _SPARE = 1 / 3, 3


def calibrate(
    documents: Given | Iterable[Given],
    *,
    fpr: float = DEFAULT_FPR,
    detector: Any = DEFAULT_DETECTOR,
    description: str | None = None,
    model: Any = DEFAULT_MODEL,
    tokenizer: Any = None,
    device: Any = None,
    **settings: Any,
) -> Calibration:
    """`documents` are human writing that no head was trained on: texts, or `Path`s."""
    needed = texts_needed(checked_fpr(fpr))
    texts, as_given = _distinct(documents)
    _require(len(texts), needed, fpr, "distinct texts")
    kind, resources = detector_class(detector), Resources(model, tokenizer, device=device)
    pipeline = Pipeline(resources, kind, settings, in_words=not issubclass(kind, TokenDetector))
    detector = pipeline.detector.name
    versions = list(as_given.union(texts))
    if pipeline.detector.has_seen(Rows.of(versions, [HUMAN] * len(versions))):
        raise AigtError(
            f"{detector} was trained on some of these texts. It scores those too low, so the "
            "calibration would flag other people too often. Use texts that it has not seen."
        )
    most = min(pipeline.max_tokens, LENGTHS[-1])
    if most <= FEWEST_TOKENS:
        raise AigtError(f"A verdict needs a max_tokens, and a context, above {FEWEST_TOKENS}.")

    prefixes = {text: _prefix(text, pipeline.tokenizer, most) for text in texts}
    usable = {text: first for text, first in prefixes.items() if len(first.ids) > FEWEST_TOKENS}
    _require(len(usable), needed, fpr, f"texts of more than {FEWEST_TOKENS} tokens")
    in_range = OutOfDistributionFilter.of(list(usable.values()), pipeline.tokenizer)
    counts = np.array([len(first.ids) for first in usable.values() if in_range.holds(first)])
    enough = max(needed, _SHARE * len(counts), min(_SPARE * needed, 0.9 * len(counts)))
    reached = [length for length in LENGTHS if (counts >= length).sum() >= enough]
    window = max(reached, default=FEWEST_TOKENS)

    passages, starts = [], []
    for batch in batches(usable, len, BATCH_CHARACTERS):
        for text, windows in zip(batch, split(batch, pipeline.tokenizer, window), strict=True):
            if passage := reference_window(text, windows, in_range):
                passages.append(passage)
                starts.append(usable[text])
    _require(len(passages), needed, fpr, "texts that are long enough and of one kind")
    if left := len(texts) - len(passages):
        logger.warning("%d texts are left out: too short, or unlike the rest.", left)

    scores = _scores(pipeline, passages, starts, window, min(enough, len(passages)))
    # A detector may have no score for a short text, and then no such window is judged.
    scorable = dropwhile(lambda length: len(scores[length]) < needed, scores)
    scores = {length: scores[length] for length in scorable} or scores
    _require(min(map(len, scores.values())), needed, fpr, f"texts that {detector} can score")
    return Calibration(
        version=2 if pipeline.in_words else 1,
        fpr=fpr,
        description=description or "your own reference texts",
        texts=len(passages),
        detector=detector,
        backbone=None if pipeline.in_words else _anywhere(resources.backbone.name),
        settings=_stored_settings(pipeline),
        fingerprint=pipeline.fingerprint(),
        range=in_range,
        scores=scores,
    )


def reference_window(
    text: str, windows: Sequence[Window], in_range: OutOfDistributionFilter
) -> Window | None:
    """Any window of a document may be judged, so any may be its reference."""
    judged = list(in_range.judged(windows).values())
    return judged[content_hash(text) % len(judged)] if judged else None


def _distinct(documents: Given | Iterable[Given]) -> tuple[list[str], set[str]]:
    """Each normalised text once, and the texts as they were given."""
    texts: dict[str, None] = {}
    as_given = set()
    for document in documents_of(documents):
        texts[as_judged(document)[0]] = None
        as_given.add(document.text)
        if len(texts) > MOST_TEXTS:
            raise AigtError(f"A calibration takes at most {MOST_TEXTS:,} texts. Give a sample.")
    if set(texts) == {""}:
        raise AigtError("Every text is empty. In a table, name the column of texts with --text.")
    return list(texts), as_given


def _require(count: int, needed: int, fpr: float, what: str) -> None:
    if count < needed:
        raise AigtError(
            f"A false-positive rate of {percent(fpr)} needs at least {needed:,} {what}, and "
            f"there are {count:,}. Add texts, or raise fpr."
        )


def _prefix(text: str, tokenizer: Tokenizer, most: int) -> Window:
    prefix = tokenizer.prefix(text, most)
    return Window(prefix, tokenizer.tokenize([prefix])[0][:most])


def _scores(
    pipeline: Pipeline,
    passages: Sequence[Window],
    starts: Sequence[Window],
    window: int,
    enough: float,
) -> dict[int, tuple[float, ...]]:
    """By length: the passages longer than the length before, whole or else cut there.

    The last length that has enough of them takes all the longer ones whole, endings included.
    They are sorted, so that no score can be traced to its writer.
    """
    below = {length: less for less, length in pairwise([0, *LENGTHS]) if length <= window}
    counts = np.array([len(passage.ids) for passage in passages])
    members = {length: counts > less for length, less in below.items()}
    *shorter, last = (length for length in below if members[length].sum() >= enough)
    texts = [passage.text for passage in passages]
    *cut, whole = pipeline.score_prefixes(texts, [*shorter, window])
    scores = {length: values[members[length]] for length, values in zip(shorter, cut, strict=True)}
    longest = max(length for length in below if members[length].mean() >= _SHARE or length == last)
    scores[longest] = whole[members[last]]

    # References a little over a window are split in halves, and a score may grow with length. So
    # a longer window must beat a reference's start as well as its passage, which may be its end.
    if longer := [length for length in below if length > longest]:
        counts = np.array([len(start.ids) for start in starts])
        is_long = counts > longest
        texts = [start.text for start in compress(starts, is_long)]
        for length, values in zip(longer, pipeline.score_prefixes(texts, longer), strict=True):
            scores[length] = np.fmax(values, whole[is_long])[counts[is_long] > below[length]]
    return {
        length: tuple(np.sort(values[~np.isnan(values)]).tolist())
        for length, values in scores.items()
    }


def _stored_settings(pipeline: Pipeline) -> dict[str, Any]:
    settings = pipeline.settings
    kept = settings.as_json(exclude_unset=True, exclude={"detectors", "store"})
    if settings.head:
        kept["head"] = [_anywhere(head) for head in settings.head]
    if settings.second_model:
        kept["second_model"] = _anywhere(settings.second_model)
    return kept


def _anywhere(name: str) -> str:
    """A folder's name in the form that finds it from any other."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if name != "builtin" and folder.is_dir() else name
