"""One detector on one backbone, as both a calibration and the verdicts that rest on it run it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aigt_plugin.detectors import Detector, Resources, read_settings
from aigt_plugin.detectors.catalog import is_built_in
from aigt_plugin.detectors.collection import DetectorCollection, RecordCallback, Variant
from aigt_plugin.engine import Engine
from aigt_plugin.engine.identity import ANY_PRECISION, Identity
from aigt_plugin.engine.probe import PASSAGES
from aigt_plugin.errors import AigtError
from aigt_plugin.schema import Schema
from aigt_plugin.settings import TASK_SETTINGS, Settings
from aigt_plugin.verdicts.tokens import BackboneTokenizer, Tokenizer, WordTokenizer

_PROBES, _PROBE_TOKENS = 2, 32
_LONG_PROBE_TOKENS = 200
# Twice the drift that `auto` may have, in standard deviations of the reference scores.
_PROBE_TOLERANCE = 0.1
# A window of words must fit a detector that cuts texts at `max_tokens` parts of words.
_WORDS_PER_TOKEN = 0.75


class Fingerprint(Schema):
    """What tells pipelines apart, wherever their files are kept."""

    backbone: Identity | None
    """None for a detector that brings its own model."""
    heads: tuple[str, ...]
    probe: tuple[float | None, ...]
    """The scores of fixed passages, which catch any change that the digests do not."""

    def difference(self, other: Fingerprint, spread: float) -> str | None:
        then, now = self.backbone, other.backbone
        if then and now and (part := then.difference(now, ANY_PRECISION)):
            return f"a backbone that differs in its {part}"
        if self.heads != other.heads:
            return "another head"
        for mine, theirs in zip(self.probe, other.probe, strict=False):
            if mine != theirs and (
                mine is None or theirs is None or abs(mine - theirs) > _PROBE_TOLERANCE * spread
            ):
                return "models or a precision that give other scores"
        return None


def verdict_settings(kind: type[Detector], *layers: Mapping[str, Any]) -> Settings:
    """A layer may come from a calibration's file, which must not be able to name any code."""
    for layer in layers:
        if "detectors" in layer:
            raise AigtError("A verdict rests on one detector. Name it as detector.")
        if unused := [name for name in TASK_SETTINGS if name in layer]:
            raise AigtError(f"The setting {unused[0]} is for tasks, and has no part in a verdict.")
    settings = read_settings(*layers, {"detectors": [kind]})
    if settings.normalize is False:
        raise AigtError("Verdicts are always on normalised text, so that layout moves none.")
    return settings


class Pipeline:
    """It is given normalised text, whatever the detector. `in_words` loads no backbone to count."""

    def __init__(
        self, resources: Resources, kind: type[Detector], *layers: Mapping[str, Any], in_words: bool
    ) -> None:
        self.resources, self.settings = resources, verdict_settings(kind, *layers)
        with resources.working():
            self._collection = DetectorCollection(self.settings, resources)
            self.detector, *others = self._collection.detectors.values()
            if others:
                raise AigtError("A verdict rests on one score: give one value of each setting.")
            self._collection.fit(())
        self.in_words = in_words
        self.tokenizer: Tokenizer = (
            WordTokenizer() if in_words else BackboneTokenizer(resources.backbone)
        )

    @property
    def engine(self) -> Engine:
        return self.resources.features(self.settings).engine

    @property
    def max_tokens(self) -> int:
        """The most tokens of `tokenizer` that the detector reads."""
        if self.in_words:
            return int(_WORDS_PER_TOKEN * self.settings.max_tokens)
        return self.engine.max_tokens

    def score(
        self, texts: Sequence[str], callback: RecordCallback | None = None, progress: bool = False
    ) -> np.ndarray:
        return self._score(texts, [None], callback, progress)[0]

    def score_prefixes(self, texts: Sequence[str], lengths: Sequence[int]) -> list[np.ndarray]:
        """For each length, the scores of the texts' first tokens."""
        if self.in_words:
            # A short text is its own prefix at many lengths, and each score may cost money.
            places: dict[str, int] = {}
            prefix = self.tokenizer.prefix
            rows = [
                [places.setdefault(prefix(text, length), len(places)) for text in texts]
                for length in lengths
            ]
            scores = self.score(list(places))
            return [scores[row] for row in rows]
        return self._score(texts, lengths, None, progress=True)

    def _score(
        self,
        texts: Sequence[str],
        lengths: Sequence[int | None],
        callback: RecordCallback | None,
        progress: bool,
    ) -> list[np.ndarray]:
        variants = [Variant(str(length), self.detector, length) for length in lengths]
        with self.resources.working():
            scores = self._collection.score_as_written(texts, variants, None, progress, callback)
        return list(scores.machine.values())

    def fingerprint(self) -> Fingerprint:
        identity = None
        if self.detector.columns:
            with self.resources.working():
                identity = self.engine.identity
        probes = [self.tokenizer.prefix(p, _PROBE_TOKENS) for p in PASSAGES[:_PROBES]]
        if not is_built_in(*self.settings.detector_classes):  # Its code may be edited.
            probes.append(self.tokenizer.prefix(" ".join(PASSAGES), _LONG_PROBE_TOKENS))
        scores = self.score(probes)
        heads = self.detector.provenance.get("heads", ())
        return Fingerprint(
            backbone=identity,
            heads=tuple(sorted(head["sha256"] for head in heads)),
            probe=tuple(None if math.isnan(score) else score for score in scores.tolist()),
        )
