"""The detectors that a run's settings name, scored together from one pass."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from aigt_plugin.detectors.base import Detector, Stage, TextDetector, TokenDetector, Unavailable
from aigt_plugin.detectors.catalog import detector_class, named_in
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.engine import TokenStats
from aigt_plugin.engine.statistics import is_pair
from aigt_plugin.errors import AigtError
from aigt_plugin.lazy import LazyStrings, picked
from aigt_plugin.normalize import normalize
from aigt_plugin.settings import Settings

logger = logging.getLogger(__name__)

_CHUNK_TOKENS = 4096


@dataclass(frozen=True)
class Member:
    """One column of results: `temptest`, `temptest@0.7`, or `temptest:50` for 50 tokens."""

    label: str
    detector: Detector
    length: int | None

    @property
    def sign(self) -> int:
        """Turns the published statistic into a machine score, and back."""
        return 1 if self.detector.machine_is == "high" else -1

    @property
    def natural_threshold(self) -> float | None:
        threshold = self.detector.natural_threshold
        return None if threshold is None else float(self.sign * threshold)


@dataclass(frozen=True)
class Scores:
    machine: dict[str, np.ndarray]
    """By label: float64, higher for machine text, NaN for a text with no score."""
    n_tokens: np.ndarray
    cut: np.ndarray

    @classmethod
    def empty(cls, members: Sequence[Member], texts: int) -> Scores:
        machine = {each.label: np.full(texts, np.nan) for each in members}
        return cls(machine, np.zeros(texts, np.int64), np.zeros(texts, bool))


class Onlooker(Protocol):
    """Is shown each text's record, so that it needs no pass of its own."""

    @property
    def columns(self) -> frozenset[str]: ...
    def see(self, index: int, record: TokenStats) -> None: ...


class Panel:
    def __init__(self, settings: Settings, resources: Resources) -> None:
        self.settings, self.resources = settings, resources
        self.notes: list[str] = []
        names = named_in(settings)
        self.members = [
            Member(label if length is None else f"{label}:{length}", detector, length)
            for name in names
            for label, detector in self._variants(name)
            for length in dict.fromkeys(settings.lengths or [None])
        ]
        if max(settings.lengths, default=0) > settings.max_tokens:
            raise AigtError(f"lengths go past max_tokens, which is {settings.max_tokens}.")
        if (settings.head or settings.init_head) and not any(n.startswith("pawn") for n in names):
            raise AigtError("A head is given, but no PAWN detector is among the detectors.")
        paired = [each.label for each in self.members if any(map(is_pair, columns_of([each])))]
        if paired and settings.second_model is None:
            raise AigtError(
                f"{paired[0]} needs the setting second_model: the sampling (observer, base) model "
                "that goes with the backbone, which is the scoring (performer, instruct) model."
            )

    def _variants(self, name: str) -> Iterator[tuple[str, Detector]]:
        kind, temperatures = detector_class(name), self.settings.temperature
        if isinstance(temperatures, tuple) and "log_temp_norm" in getattr(kind, "needs", ()):
            for each in dict.fromkeys(temperatures):
                settings = self.settings.model_copy(update={"temperature": each})
                yield f"{name}@{each}", kind(settings, self.resources)
        else:
            yield name, kind(self.settings, self.resources)

    def fit(self, stages: Sequence[Stage], only: Sequence[Member] | None = None) -> None:
        """Make the detectors ready. One that cannot run, and was not named, is left out."""
        named = self.settings.detectors if "detectors" in self.settings.model_fields_set else ()
        for detector in dict.fromkeys(
            each.detector for each in (self.members if only is None else only)
        ):
            try:
                if detector.must_be_trained and not stages:
                    raise Unavailable(
                        f"{detector.name} must be trained, and there is nothing to train on. Run a "
                        "task that has training rows, call Scorer.fit(texts, labels), or give "
                        "train_texts and train_labels to the metric."
                    )
                detector.fit([detector.reading(stage) for stage in stages if detector.learns])
            except Unavailable as error:
                if detector.name in named:
                    raise
                self.members = [each for each in self.members if each.detector is not detector]
                self.notes.append(f"{detector.name} is left out. {error}")
                logger.warning(self.notes[-1])

    def score(
        self,
        texts: Sequence[str],
        only: Sequence[Member] | None = None,
        context: np.ndarray | None = None,
        progress: bool = True,
    ) -> Scores:
        """`context` counts each text's first tokens that the backbone reads but nothing scores."""
        members = self.members if only is None else only
        normalizing = [each for each in members if each.detector.normalizes]
        if not normalizing:
            return self.score_as_written(texts, members, context, progress)

        # A text that normalising leaves alone takes one pass for all the detectors.
        changed = np.fromiter((normalize(text) != text for text in texts), bool, len(texts))
        normalized = LazyStrings(lambda index: normalize(texts[index]), range(len(texts)))
        moved = None if context is None else self._normalized_context(texts, context, changed)
        plain = [each for each in members if each not in normalizing]
        scores = Scores.empty(members, len(texts))
        for group, version, counts, mask in (
            (members, texts, context, ~changed),
            (normalizing, normalized, moved, changed),
            (plain, texts, context, changed),
        ):
            if group and len(rows := np.flatnonzero(mask)):
                own = None if counts is None else counts[rows]
                part = self.score_as_written(picked(version, rows), group, own, progress)
                for label, values in part.machine.items():
                    scores.machine[label][rows] = values
                scores.n_tokens[rows], scores.cut[rows] = part.n_tokens, part.cut
        return scores

    def _normalized_context(
        self, texts: Sequence[str], context: np.ndarray, changed: np.ndarray
    ) -> np.ndarray:
        backbone, counts = self.resources.backbone, context.copy()
        for index in np.flatnonzero(changed & (context > 0)).tolist():
            opening = normalize(backbone.prefix(texts[index], context[index]))
            counts[index] = len(backbone.encode([opening], self.settings.max_tokens)[0].ids)
        return counts

    def score_as_written(
        self,
        texts: Sequence[str],
        members: Sequence[Member],
        context: np.ndarray | None = None,
        progress: bool = True,
        onlooker: Onlooker | None = None,
    ) -> Scores:
        """As `score`, with nothing normalised."""
        scores = Scores.empty(members, len(texts))
        for member in members:
            if isinstance(member.detector, TextDetector):
                if context is not None:
                    raise AigtError(f"{member.label} cannot score a text after a given context.")
                published, counts, cut = member.detector.score(
                    self._shortened(texts, member.length)
                )
                scores.machine[member.label][:] = member.sign * published
                np.maximum(scores.n_tokens, counts, out=scores.n_tokens)
                scores.cut[cut] = True

        if columns := columns_of(members).union(onlooker.columns if onlooker else ()):
            chunk, tokens = {}, 0
            for index, record in self.resources.features(self.settings).stream(
                texts, columns, progress
            ):
                if onlooker:
                    onlooker.see(index, record)
                if context is not None:
                    record = record.window(max(context[index] - 1, 0))
                scores.n_tokens[index] = len(record)
                scores.cut[index] |= record.cut
                if len(record):
                    chunk[index], tokens = record, tokens + len(record)
                if tokens >= _CHUNK_TOKENS:
                    self._score_chunk(members, chunk, texts, scores)
                    chunk, tokens = {}, 0
            if chunk:
                self._score_chunk(members, chunk, texts, scores)

        for label, values in scores.machine.items():
            if np.isinf(values).any():
                raise AigtError(f"{label} gave text {np.isinf(values).argmax()} an infinite score.")
        return scores

    def _score_chunk(
        self,
        members: Sequence[Member],
        chunk: dict[int, TokenStats],
        texts: Sequence[str],
        scores: Scores,
    ) -> None:
        indices = list(chunk)
        for member in members:
            if isinstance(member.detector, TokenDetector):
                records = list(chunk.values())
                if member.length is not None:
                    records = [record.window(0, member.length) for record in records]
                own = self._shortened(picked(texts, indices), member.length)
                published = np.fromiter(member.detector.score(records, own), np.float64)
                scores.machine[member.label][indices] = member.sign * published

    def _shortened(self, texts: Sequence[str], length: int | None) -> Sequence[str]:
        if length is None:
            return texts
        opening = self.resources.backbone.prefix
        return LazyStrings(lambda index: opening(texts[index], length), range(len(texts)))


def columns_of(members: Sequence[Member]) -> frozenset[str]:
    detectors = [each.detector for each in members if isinstance(each.detector, TokenDetector)]
    return frozenset().union(*(detector.columns for detector in detectors))
