"""From documents to verdicts, in order, a batch at a time."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Literal

import numpy as np

from aigt_plugin.detectors import Resources, detector_class, detector_names
from aigt_plugin.documents import Document
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import DEFAULT_DETECTOR, DEFAULT_MODEL
from aigt_plugin.measures.conformal import combined
from aigt_plugin.verdicts.calibration import Calibration, checked_fpr, percent
from aigt_plugin.verdicts.inputs import Given, as_judged, documents_of
from aigt_plugin.verdicts.pipeline import Pipeline, verdict_settings
from aigt_plugin.verdicts.shading import Shading, Tokens
from aigt_plugin.verdicts.windows import (
    BATCH_CHARACTERS,
    FEWEST_TOKENS,
    Window,
    batches,
    scored_tokens,
    split,
)

_CPU_TOKENS, _GPU_TOKENS = 8192, 131_072
_WINDOWS_WORTH_A_BAR = 50
# Where these are kept may change. The fingerprint checks that they are the same models.
_MOVABLE = {"head", "second_model", "store", "normalize"}

Kind = Literal["machine", "not_flagged", "too_short", "out_of_range"]


@dataclass
class Passage:
    """One window of the normalised text. One that was not judged has no score."""

    text: str
    score: float | None = None
    p_value: float | None = None
    flagged: bool = False
    """Whether it is among those that make the verdict `machine`."""
    tokens: Tokens | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Verdict:
    id: str
    verdict: Kind
    p_value: float | None
    score: float | None
    """The mean of the passages' machine scores, by their tokens."""
    n_tokens: int
    unjudged_tokens: int
    """Of a document with a p-value: the tokens in passages that are out of range."""
    passages: list[Passage] = field(repr=False)
    hidden_characters: Counter[str] = field(repr=False)


@dataclass(frozen=True)
class _Reading:
    id: str
    windows: list[Window]
    passages: list[Passage]
    hidden: Counter[str]
    judged: list[int]
    abstention: Kind
    """The verdict if no window gets a score."""

    def tokens(self) -> int:
        return sum(len(window.ids) for window in self.windows)


class Judge:
    """A calibration with the pipeline that it was made for, which it refuses to swap.

    With `shade`, each passage also gets its tokens' values for the page, if there is a backbone.
    """

    def __init__(
        self,
        calibration: Calibration | str | os.PathLike[str] = "builtin",
        *,
        fpr: float | None = None,
        detector: Any = None,
        model: Any = None,
        tokenizer: Any = None,
        device: Any = None,
        shade: bool = False,
        **settings: Any,
    ) -> None:
        kind = None if detector is None else detector_class(detector)
        if isinstance(calibration, Calibration):
            made = calibration
        else:
            made = Calibration.load(calibration, kind.name if kind else DEFAULT_DETECTOR)
        self.calibration, self.fpr = made, made.fpr if fpr is None else checked_fpr(fpr)
        made.require_enough(self.fpr)
        # A calibration only ever looks up an installed name. The user names any other code.
        if kind is None and made.detector not in detector_names():
            raise AigtError(
                f"The calibration was made for the detector {made.detector!r}, which is not "
                "installed. Say where it is, as in --detector mine.py:function."
            )
        kind = kind or detector_class(made.detector)
        if kind.name != made.detector:
            raise _made_for(f"the detector {made.detector}, not {kind.name}")
        then, now = (verdict_settings(kind, made.settings, more) for more in ({}, settings))
        # `auto` keeps float32's scores, within the fingerprint's tolerance.
        exact = {then.precision, now.precision} <= {"auto", "float32"}
        free = _MOVABLE | {"precision"} if exact else _MOVABLE
        values_then, values_now = then.as_json(), now.as_json()
        for name in values_then.keys() - free:
            if values_then[name] != values_now[name]:
                raise _made_for(f"another value of the setting {name}")

        model = (made.backbone or DEFAULT_MODEL) if model is None else model
        resources, in_words = Resources(model, tokenizer, device=device), made.backbone is None
        self._pipeline = Pipeline(resources, kind, made.settings, settings, in_words=in_words)
        self.tokenizer = self._pipeline.tokenizer
        spread = float(np.std(made.scores[min(made.scores)]))
        if other := made.fingerprint.difference(self._pipeline.fingerprint(), spread):
            raise _made_for(f"{other} ({made.scorer})")
        self._shading = Shading(self._pipeline) if shade and not in_words else None
        self.layers = self._shading.layers if self._shading else {}

    @property
    def statement(self) -> str:
        """What every verdict rests on, in a sentence."""
        made = self.calibration
        return (
            f"Scored by {made.scorer}, against {made.texts:,} human texts "
            f"({made.fewest:,} at its longest length): "
            f"{made.description}. At most about {percent(self.fpr)} of human writing like "
            "that is flagged. Other kinds of writing may be flagged more often."
        )

    def judge(self, documents: Given | Iterable[Given]) -> Iterator[Verdict]:
        budget = _CPU_TOKENS if self._pipeline.resources.device.type == "cpu" else _GPU_TOKENS
        groups = batches(documents_of(documents), lambda each: len(each.text), BATCH_CHARACTERS)
        readings = chain.from_iterable(map(self._read, groups))
        for batch in batches(readings, _Reading.tokens, budget):
            yield from self._verdicts(batch)

    def _read(self, documents: list[Document]) -> Iterator[_Reading]:
        made, tokenizer = self.calibration, self.tokenizer
        plain = list(map(as_judged, documents))
        cut_up = iter(split([text for text, _ in plain if text], tokenizer, made.window))
        for document, (text, hidden) in zip(documents, plain, strict=True):
            windows = next(cut_up) if text else []
            short = scored_tokens(windows) < FEWEST_TOKENS
            judged = [] if short else list(made.range.judged(windows))
            abstention: Kind = "too_short" if short or judged else "out_of_range"
            judged = [at for at in judged if len(windows[at].ids) >= min(made.scores)]
            passages = [Passage(window.text) for window in windows]
            yield _Reading(document.id, windows, passages, hidden, judged, abstention)

    def _verdicts(self, batch: list[_Reading]) -> Iterator[Verdict]:
        pairs = [(each.windows[at], each.passages[at]) for each in batch for at in each.judged]
        texts = [window.text for window, _ in pairs]
        long = any(len(each.judged) > _WINDOWS_WORTH_A_BAR for each in batch)
        scores = self._pipeline.score(texts, callback=self._shading, progress=long)
        for index, (window, passage) in enumerate(pairs):
            if not math.isnan(score := float(scores[index])):
                passage.score = score
                passage.p_value = self.calibration.p_value(score, len(window.ids))
            if self._shading:
                passage.tokens = self._shading.take(index, window.text)
        return map(self._verdict, batch)

    def _verdict(self, reading: _Reading) -> Verdict:
        scored = [at for at in reading.judged if reading.passages[at].score is not None]
        passages, windows = [reading.passages[at] for at in scored], reading.windows
        kind, p_value, score = reading.abstention, None, None
        if scored:
            windows = [windows[at] for at in scored]
            p_value, driving = combined(np.array([each.p_value for each in passages]), self.fpr)
            for at in driving:
                passages[at].flagged = True
            weights = [scored_tokens([window]) for window in windows]
            score = float(np.average([each.score for each in passages], weights=weights))
            kind = "machine" if len(driving) else "not_flagged"
        tokens = scored_tokens(windows)
        rest = scored_tokens(reading.windows) - tokens
        return Verdict(
            reading.id, kind, p_value, score, tokens, rest, reading.passages, reading.hidden
        )


def detect(documents: Given | Iterable[Given], **options: Any) -> list[Verdict]:
    """A verdict for each text, or each document under a `Path`. The options are `Judge`'s."""
    read = list(documents_of(documents))
    return list(Judge(**options).judge(read))


def _made_for(what: str) -> AigtError:
    return AigtError(
        f"The calibration was made for {what}, so its false-positive rate would not hold. "
        "Make one for this pipeline with `aigt calibrate`."
    )
