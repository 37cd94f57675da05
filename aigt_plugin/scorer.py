"""Scoring texts from Python."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.panel import Panel, Scores, columns_of
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.protocol.inputs import checked_labels, checked_texts
from aigt_plugin.protocol.provenance import panel_provenance
from aigt_plugin.settings import Settings

if TYPE_CHECKING:
    from aigt_plugin.detectors.trained.pawn.weights import TokenWeights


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
        self.settings = Settings.layered(settings)
        shared = isinstance(model, Resources)
        self._resources = model if shared else Resources(model, tokenizer, device=device)
        with self._resources.working():
            self._panel, self._fitted = Panel(self.settings, self._resources), False
        if columns_of(self._panel.members):
            self._resources.features(self.settings)

    def score(self, texts: Iterable[str]) -> dict[str, list[float | None]]:
        """By detector, each text's score: higher is more machine-like, and None is no score."""
        return {name: listed(values) for name, values in self.measure(texts).machine.items()}

    def measure(self, texts: Iterable[str]) -> Scores:
        """As `score`, in arrays with NaN for None, and with each text's count of scored tokens."""
        checked = checked_texts(texts)
        with self._resources.working():
            return self.panel.score(checked)

    def fit(self, texts: Iterable[str], labels: Iterable[int]) -> Self:
        """Train the detectors that learn. A fifth of the rows choose a head's best epoch."""
        from aigt_plugin.corpora import Rows, Stage, sample
        from aigt_plugin.corpora.sampling import VALID_SHARE, split_off

        checked, settings = checked_texts(texts), self.settings
        rows = Rows.of(checked, checked_labels(labels, len(checked)))
        with self._resources.working():
            panel = Panel(settings, self._resources)
        if settings.train_limit == 0 or not any(each.detector.learns for each in panel.members):
            raise AigtError("With these detectors and settings there is nothing to train.")
        parts = split_off(rows, VALID_SHARE, settings.seed)
        train, valid = (sample(part, settings.train_limit, settings.seed) for part in parts)
        with self._resources.working(), self._resources.scratch():
            panel.fit([Stage(train, valid)])
        self._panel, self._fitted = panel, True
        return self

    def token_weights(self, texts: Iterable[str]) -> TokenWeights:
        """The weight that `pawn` gives each token."""
        from aigt_plugin.detectors.trained.pawn.detector import Pawn
        from aigt_plugin.detectors.trained.pawn.weights import token_weights

        for member in self.panel.members:
            if type(member.detector) is Pawn:
                with self._resources.working():
                    return token_weights(member.detector, checked_texts(texts))
        raise AigtError("Token weights come from pawn, which is not among this scorer's detectors.")

    @property
    def provenance(self) -> dict[str, Any]:
        """The backbone, the precision, the settings, and what each detector was fitted on."""
        with self._resources.working():
            return panel_provenance(self.panel)

    @property
    def panel(self) -> Panel:
        """The detectors, ready to score."""
        with self._resources.working():
            if not self._fitted:
                self._panel.fit(())
                self._fitted = True
        return self._panel


def listed(scores: np.ndarray) -> list[float | None]:
    return [None if math.isnan(score) else score for score in scores.tolist()]
