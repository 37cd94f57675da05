"""The detectors that a run's settings name, scored together from one pass."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from pydantic_core import to_jsonable_python

from aigt_plugin.detectors.base import (
    Detector,
    RowDetector,
    TextDetector,
    TokenDetector,
    Unavailable,
)
from aigt_plugin.detectors.catalog import BUILT_IN
from aigt_plugin.detectors.ensemble import ensemble
from aigt_plugin.detectors.fitting import prepare, with_head
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.detectors.training_data import Stage
from aigt_plugin.detectors.variants import VariantSpec, variant_specs
from aigt_plugin.engine import TokenStats
from aigt_plugin.errors import AigtError
from aigt_plugin.lazy import LazyStrings, picked
from aigt_plugin.normalize import normalize
from aigt_plugin.results.labels import variant_label
from aigt_plugin.settings import Settings

logger = logging.getLogger(__name__)

_CHUNK_TOKENS = 4096


@dataclass(frozen=True, eq=False)
class Variant:
    """One column of results: `temptest`, `temptest@0.7`, or `temptest:50` for 50 tokens."""

    label: str
    detector: Detector
    length: int | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    """By path, its value of each setting that is swept."""

    @property
    def sign(self) -> int:
        """The factor that turns the published statistic into a machine score, and back."""
        return 1 if self.detector.machine_is == "high" else -1

    @property
    def natural_threshold(self) -> float | None:
        threshold = self.detector.natural_threshold
        return None if threshold is None else float(self.sign * threshold)

    def described(self) -> dict[str, Any]:
        """Its entry in a result's provenance."""
        about = {"parameters": to_jsonable_python(self.parameters), "length": self.length}
        return self.detector.described() | about


@dataclass(frozen=True)
class Scores:
    machine: dict[str, np.ndarray]
    """By label: float64, higher for machine text, NaN for a text with no score."""
    n_tokens: np.ndarray
    cut: np.ndarray

    @classmethod
    def empty(cls, variants: Sequence[Variant], texts: int) -> Scores:
        machine = {variant.label: np.full(texts, np.nan) for variant in variants}
        return cls(machine, np.zeros(texts, np.int64), np.zeros(texts, bool))


class RecordCallback(Protocol):
    """A callback that gets each text's record, so that it needs no pass of its own."""

    @property
    def columns(self) -> frozenset[str]: ...
    def on_record(self, index: int, record: TokenStats) -> None: ...


class DetectorCollection:
    """`for_task` admits detectors that score a task's rows by their ids."""

    def __init__(self, settings: Settings, resources: Resources, for_task: bool = False) -> None:
        self.settings, self.resources = settings, resources
        self.notes: list[str] = []
        self.detectors: dict[str, Detector] = {}
        """By label. The variants of several lengths share one detector."""
        self._parameters: dict[str, dict[str, Any]] = {}
        for spec in variant_specs(settings):
            if issubclass(spec.kind, RowDetector) and not for_task:
                raise AigtError(
                    f"{spec.label} is a file of scores, which serves only a task's rows. "
                    "To score other texts, wrap its maker in @text_detector."
                )
            self.detectors[spec.label] = self._detector(spec)
            self._parameters[spec.label] = spec.parameters

    def _detector(self, spec: VariantSpec) -> Detector:
        kind, settings = spec.kind, self.settings.with_values(spec.parameters)
        if spec.init_head:
            return with_head(kind, settings, self.resources, spec.init_head, frozen=False)
        members = [with_head(kind, settings, self.resources, head) for head in spec.heads]
        if len(members) > 1:
            return ensemble(members)
        return members[0] if members else kind(settings, self.resources)

    @property
    def variants(self) -> list[Variant]:
        return [
            Variant(variant_label(detector.name, parameters, length), detector, length, parameters)
            for label, parameters in self._parameters.items()
            if (detector := self.detectors.get(label))
            for length in dict.fromkeys(self.settings.lengths or [None])
        ]

    def fit(self, stages: Sequence[Stage], only: Sequence[Detector] | None = None) -> None:
        """Make the detectors ready. One that cannot run, and was not named, is left out."""
        named = self.settings.detectors if self.settings.is_given("detectors") else ()
        for label, detector in list(self.detectors.items()):
            try:
                if only is None or detector in only:
                    prepare(detector, stages)
            except Unavailable as error:
                if detector.name in named:
                    raise
                del self.detectors[label]
                self.notes.append(f"{detector.name} is left out. {error}")
                logger.warning(self.notes[-1])

    def score_rows(
        self, rows: Any, variants: Sequence[Variant], context: np.ndarray | None = None
    ) -> Scores:
        """As `score`, for a task's rows."""
        by_text = [variant for variant in variants if not isinstance(variant.detector, RowDetector)]
        if context is not None and len(by_text) < len(variants):
            raise AigtError("A file of scores cannot score a text after a given context.")
        scores = self.score(rows.texts, by_text, context)
        machine = {
            variant.label: variant.sign * variant.detector.score(rows)
            if isinstance(variant.detector, RowDetector)
            else scores.machine[variant.label]
            for variant in variants
        }
        return Scores(machine, scores.n_tokens, scores.cut)

    def score(
        self,
        texts: Sequence[str],
        only: Sequence[Variant] | None = None,
        context: np.ndarray | None = None,
        progress: bool = True,
    ) -> Scores:
        """`context` counts each text's first tokens that the backbone reads but nothing scores."""
        variants = self.variants if only is None else only
        normalizing = [variant for variant in variants if variant.detector.normalizes]
        if not normalizing:
            return self.score_as_written(texts, variants, context, progress)

        # A text that normalising leaves alone takes one pass for all the detectors.
        changed = np.fromiter((normalize(text) != text for text in texts), bool, len(texts))
        normalized = LazyStrings(lambda index: normalize(texts[index]), range(len(texts)))
        moved = None if context is None else self._normalized_context(texts, context, changed)
        plain = [variant for variant in variants if variant not in normalizing]
        scores = Scores.empty(variants, len(texts))
        for group, version, counts, mask in (
            (variants, texts, context, ~changed),
            (normalizing, normalized, moved, changed),
            (plain, texts, context, changed),
        ):
            if group and len(rows := np.flatnonzero(mask)):
                row_counts = None if counts is None else counts[rows]
                part = self.score_as_written(picked(version, rows), group, row_counts, progress)
                for label, values in part.machine.items():
                    scores.machine[label][rows] = values
                scores.n_tokens[rows], scores.cut[rows] = part.n_tokens, part.cut
        return scores

    def _normalized_context(
        self, texts: Sequence[str], context: np.ndarray, changed: np.ndarray
    ) -> np.ndarray:
        backbone, counts = self.resources.backbone, context.copy()
        for index in np.flatnonzero(changed & (context > 0)).tolist():
            prompt = normalize(backbone.prefix(texts[index], context[index]))
            counts[index] = len(backbone.encode([prompt], self.settings.max_tokens)[0].ids)
        return counts

    def score_as_written(
        self,
        texts: Sequence[str],
        variants: Sequence[Variant],
        context: np.ndarray | None = None,
        progress: bool = True,
        callback: RecordCallback | None = None,
    ) -> Scores:
        """As `score`, with nothing normalised."""
        scores = Scores.empty(variants, len(texts))
        for variant in variants:
            if isinstance(variant.detector, TextDetector):
                if context is not None:
                    raise AigtError(f"{variant.label} cannot score a text after a given context.")
                shortened = self._shortened(texts, variant.length)
                answer = variant.detector.score(shortened)
                published, counts, cut = _three_arrays(variant, answer, len(texts))
                scores.machine[variant.label][:] = variant.sign * published
                np.maximum(scores.n_tokens, counts, out=scores.n_tokens)
                scores.cut[cut] = True

        needs = {variant: variant.detector.columns for variant in variants}
        if columns := frozenset().union(*needs.values(), callback.columns if callback else ()):
            chunk, tokens = {}, 0
            scored_texts = self._after_context(texts, context)
            features = self.resources.features(self.settings)
            for index, record in features.stream(texts, columns, progress):
                if callback:
                    callback.on_record(index, record)
                if context is not None:
                    record = record.window(max(context[index] - 1, 0))
                scores.n_tokens[index] = len(record)
                scores.cut[index] |= record.cut
                if len(record):
                    chunk[index], tokens = record, tokens + len(record)
                if tokens >= _CHUNK_TOKENS:
                    self._score_chunk(needs, chunk, scored_texts, scores)
                    chunk, tokens = {}, 0
            if chunk:
                self._score_chunk(needs, chunk, scored_texts, scores)

        for label, values in scores.machine.items():
            if np.isinf(values).any():
                raise AigtError(f"{label} gave text {np.isinf(values).argmax()} an infinite score.")
        return scores

    def _score_chunk(
        self,
        needs: dict[Variant, frozenset[str]],
        chunk: dict[int, TokenStats],
        texts: Sequence[str],
        scores: Scores,
    ) -> None:
        indices = list(chunk)
        for variant, columns in needs.items():
            if isinstance(variant.detector, TokenDetector):
                records = [record.only(columns) for record in chunk.values()]
                if variant.detector.name not in BUILT_IN:
                    records = [record.copy() for record in records]
                if variant.length is not None:
                    records = [record.window(0, variant.length) for record in records]
                shortened = self._shortened(picked(texts, indices), variant.length)
                published = list(variant.detector.score(records, shortened))
                scores.machine[variant.label][indices] = variant.sign * _one_each(
                    variant, published, len(indices)
                )

    def _after_context(self, texts: Sequence[str], context: np.ndarray | None) -> Sequence[str]:
        if context is None:
            return texts
        prefix = self.resources.backbone.prefix

        def rest(index: int) -> str:
            text, tokens = texts[index], int(context[index])
            return text[len(prefix(text, tokens)) :] if tokens else text

        return LazyStrings(rest, range(len(texts)))

    def _shortened(self, texts: Sequence[str], length: int | None) -> Sequence[str]:
        if length is None:
            return texts
        prefix = self.resources.backbone.prefix
        return LazyStrings(lambda index: prefix(texts[index], length), range(len(texts)))


def columns_of(variants: Sequence[Variant]) -> frozenset[str]:
    return frozenset().union(*(variant.detector.columns for variant in variants))


def _three_arrays(
    variant: Variant, answer: Any, texts: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What a `TextDetector` gave, in the types that are meant: integers would index, not mask."""
    if not isinstance(answer, tuple | list) or len(answer) != 3 or not np.ndim(answer[0]):
        raise AigtError(
            f"The method score of {variant.label} must give three arrays: the scores, the counts "
            f"of tokens, and whether each text was cut. It gave {answer!r:.80}."
        )
    scores, counts, cut = answer
    if not {np.shape(counts), np.shape(cut)} <= {(), (texts,)}:
        raise AigtError(f"{variant.label} must give a count of tokens, and a cut, for each text.")
    cut = np.broadcast_to(np.asarray(cut, bool), texts)
    return _one_each(variant, scores, texts), np.asarray(counts, np.int64), cut


def _one_each(variant: Variant, scores: Any, texts: int) -> np.ndarray:
    """NumPy would spread a lone score over all the texts."""
    if (values := np.asarray(scores, np.float64)).shape != (texts,):
        raise AigtError(f"{variant.label} gave scores of shape {values.shape} for {texts} texts.")
    return values
