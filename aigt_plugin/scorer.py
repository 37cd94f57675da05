"""Scoring texts from Python."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

from aigt_plugin.detectors import Resources, TokenDetector, read_settings
from aigt_plugin.detectors.collection import DetectorCollection, Scores
from aigt_plugin.detectors.heads import require_free
from aigt_plugin.detectors.saving import save_heads
from aigt_plugin.detectors.token_scores import TokenScores, TokenWeights, token_scores
from aigt_plugin.detectors.variants import learns, reads_backbone
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.protocol.inputs import checked_labels, checked_texts
from aigt_plugin.protocol.provenance import scorer_provenance
lazy from aigt_plugin.corpora import Rows, Stage, sample
lazy from aigt_plugin.corpora.sampling import VALID_SHARE, split_off
lazy from aigt_plugin.detectors.transfer import Packed, pack, unpack


class Scorer:
    """Detectors on one backbone: a hub id, a folder, or a loaded model with its `tokenizer`.

    The keyword arguments are the settings. Nothing is written to disk unless `store` asks for it.
    """

    def __init__(
        self,
        model: Any = DEFAULT_MODEL,
        tokenizer: Any = None,
        *,
        device: Any = None,
        **settings: Any,
    ) -> None:
        self.settings = read_settings(settings)
        shared = isinstance(model, Resources)
        self._resources = model if shared else Resources(model, tokenizer, device=device)
        with self._resources.working():
            self._collection = DetectorCollection(self.settings, self._resources)
        self._ready = False
        if reads_backbone(self.settings):
            self._resources.features(self.settings)

    def score(self, texts: Iterable[str]) -> dict[str, list[float | None]]:
        """By detector, each text's score: higher is more machine-like, and None is no score."""
        return {name: listed(values) for name, values in self.measure(texts).machine.items()}

    def measure(self, texts: Iterable[str]) -> Scores:
        """As `score`, in arrays with NaN for None, and with each text's count of scored tokens."""
        checked = checked_texts(texts)
        with self._resources.working():
            return self.collection.score(checked)

    def fit(self, texts: Iterable[str], labels: Iterable[int]) -> Self:
        """Train the detectors that learn. A fifth of the rows choose a head's best epoch."""
        checked, settings = checked_texts(texts), self.settings
        rows = Rows.of(checked, checked_labels(labels, len(checked)))
        if settings.train_limit == 0 or not learns(settings):
            raise AigtError("With these detectors and settings there is nothing to train.")
        parts = split_off(rows, VALID_SHARE, settings.seed)
        train, valid = (sample(part, settings.train_limit, settings.seed) for part in parts)
        with self._resources.working(), self._resources.scratch():
            collection = DetectorCollection(settings, self._resources)
            collection.fit([Stage(train, valid)])
        self._collection, self._ready = collection, True
        return self

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write whatever was fitted. The setting `head` loads it again."""
        require_free(path := Path(folder).expanduser(), overwrite)
        with self._resources.working():
            save_heads(self._collection, path)

    def token_scores(self, texts: Iterable[str]) -> dict[str, list[TokenScores]]:
        """For each detector that has a value for every token, those values in each text."""
        checked = checked_texts(texts)
        with self._resources.working():
            return {
                label: scores
                for label, detector in self.collection.detectors.items()
                if isinstance(detector, TokenDetector)
                and (scores := token_scores(detector, checked)) is not None
            }

    def token_weights(self, texts: Iterable[str]) -> TokenWeights:
        """The weight of each token, by the first detector that weighs tokens."""
        for detector in self.collection.detectors.values():
            if isinstance(detector, TokenDetector) and detector.weighs_tokens:
                with self._resources.working():
                    weights = token_scores(detector, checked_texts(texts)) or []
                decode = self._resources.backbone.tokenizer.decode
                pairs = (zip(text.ids, text.values, strict=True) for text in weights)
                return TokenWeights([[(decode([i]), w) for i, w in text] for text in pairs])
        raise AigtError("None of this scorer's detectors weighs tokens, as pawn does.")

    @property
    def provenance(self) -> dict[str, Any]:
        """The backbone, the precision, the settings, and what each detector was fitted on."""
        with self._resources.working():
            return scorer_provenance(self.collection).as_dict()

    @property
    def collection(self) -> DetectorCollection:
        """The detectors, ready to score."""
        if not self._ready:
            with self._resources.working():
                detectors = self._collection.detectors.values()
                if not self._ready:  # Another thread may have had its turn first.
                    self._collection.fit((), [d for d in detectors if not d.training_record])
                self._ready = True
        return self._collection

    def __getstate__(self) -> tuple[Resources, Packed]:
        """A copy loads a named model for itself, and takes along whatever was fitted."""
        with self._resources.working():
            return self._resources, pack(self._collection)

    def __setstate__(self, state: tuple[Resources, Packed]) -> None:
        self._resources, packed = state
        with self._resources.working():
            self._collection, self._ready = unpack(packed, self._resources), False
        self.settings = self._collection.settings


def listed(scores: np.ndarray) -> list[float | None]:
    return [None if math.isnan(score) else score for score in scores.tolist()]
