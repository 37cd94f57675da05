"""An ensemble: a detector made of detectors, whose scores it averages."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aigt_plugin.detectors.base import Detector, TextDetector, TokenDetector
from aigt_plugin.detectors.fitting import mismatch, note_heads, prepare, with_head
from aigt_plugin.detectors.training_data import Stage
from aigt_plugin.engine import TokenStats
from aigt_plugin.errors import AigtError


def ensemble(members: Sequence[Detector]) -> Detector:
    """The ensemble of detectors of one class, each of which has a head of its own."""
    return _TokenEnsemble(members) if members[0].columns else _TextEnsemble(members)


class _Ensemble(Detector):
    def __init__(self, members: Sequence[Any]) -> None:
        first = members[0]
        super().__init__(first.settings, first.resources)
        if len({member.normalizes for member in members}) > 1:
            raise AigtError(
                "Only some of the heads were trained on normalised text. Set normalize."
            )
        self.members = list(members)
        self.name, self.machine_is = first.name, first.machine_is
        self.natural_threshold, self.normalizes = first.natural_threshold, first.normalizes
        self.given_heads = [head for member in members for head in member.given_heads]

    def fit(self, stages: Sequence[Stage]) -> None:
        for member in self.members:
            prepare(member, ())
        note_heads(self, self.given_heads)


class _TextEnsemble(_Ensemble, TextDetector):
    def score(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scores, tokens, cut = zip(*(member.score(texts) for member in self.members), strict=True)
        return np.mean(scores, axis=0), np.max(tokens, axis=0), np.any(cut, axis=0)


class _TokenEnsemble(_Ensemble, TokenDetector):
    """A member that was trained on another backbone runs on the one that its head names."""

    def __init__(self, members: Sequence[Any]) -> None:
        super().__init__(members)
        self.needs, self.weighs_tokens = members[0].needs, members[0].weighs_tokens
        self._first = members[0]

    @property
    def columns(self) -> frozenset[str]:
        return self._first.columns

    def fit(self, stages: Sequence[Stage]) -> None:
        strangers = [member for member in self.members if mismatch(member, *member.given_heads)]
        for member in strangers if len(strangers) < len(self.members) else ():
            (head,), settings = member.given_heads, member.settings
            if not any(statistic.pair for statistic in member.statistics().values()):
                settings = settings.with_values({"second_model": None})
            resources = self.resources.for_model(head.config.backbone)
            moved = with_head(type(member), settings, resources, head)
            self.members[self.members.index(member)] = moved
        super().fit(stages)

    def _shares_records(self, member: TokenDetector) -> bool:
        return member.resources is self.resources and member.columns == self.columns

    def score(self, records: Sequence[TokenStats], texts: Sequence[str]) -> np.ndarray:
        scores = np.full((len(self.members), len(records)), np.nan)
        for row, member in zip(scores, self.members, strict=True):
            if self._shares_records(member):
                row[:] = list(member.score(records, texts))
            elif separate := dict(member.records(texts)):
                indices = list(separate)
                row[indices] = list(member.score([*separate.values()], [texts[i] for i in indices]))
        return scores.mean(0)

    def score_tokens(self, record: TokenStats) -> Sequence[float] | None:
        values = [m.score_tokens(record) for m in self.members if self._shares_records(m)]
        return None if not values or values[0] is None else np.mean(values, axis=0).tolist()
