"""One detector on one backbone, as both a calibration and the verdicts that rest on it run it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.panel import Member, Onlooker, Panel, Scores, columns_of
from aigt_plugin.engine import Engine
from aigt_plugin.engine.identity import ANY_PRECISION, Identity
from aigt_plugin.engine.probe import PASSAGES
from aigt_plugin.errors import AigtError
from aigt_plugin.schema import Schema
from aigt_plugin.settings import Settings

_PROBES, _PROBE_TOKENS = 2, 32
_TASK_SETTINGS = ("lengths", "threshold", "measures", "slices", "train_limit", "init_head")
# Twice the drift that `auto` may have, in standard deviations of the reference scores.
_PROBE_TOLERANCE = 0.1


class Fingerprint(Schema):
    """What tells pipelines apart, wherever their files are kept."""

    backbone: Identity | None
    """None for a detector that brings its own model."""
    heads: tuple[str, ...]
    probe: tuple[float | None, ...]
    """The scores of fixed passages, which catch any change that the digests do not."""

    def difference(self, other: Fingerprint, spread: float) -> str | None:
        made, found = self.backbone, other.backbone
        if made and found and (part := made.difference(found, ANY_PRECISION)):
            return f"a backbone that differs in its {part}"
        if self.heads != other.heads:
            return "another head"
        for mine, theirs in zip(self.probe, other.probe, strict=False):
            if mine != theirs and (
                mine is None or theirs is None or abs(mine - theirs) > _PROBE_TOLERANCE * spread
            ):
                return "models or a precision that give other scores"
        return None


class Pipeline:
    """It is given normalised text, whatever the detector."""

    def __init__(self, resources: Resources, detector: str, given: Mapping[str, Any]) -> None:
        if "detectors" in given:
            raise AigtError("A verdict rests on one detector. Name it as detector.")
        if unused := [name for name in _TASK_SETTINGS if name in given]:
            raise AigtError(f"The setting {unused[0]} is for tasks, and has no part in a verdict.")
        self.resources = resources
        self.settings = Settings.layered(given, {"detectors": [detector]})
        if self.settings.normalize is False:
            raise AigtError("Verdicts are always on normalised text, so that layout moves none.")
        with resources.working():
            self.panel = Panel(self.settings, resources)
            if len(self.panel.members) > 1:
                raise AigtError("A verdict rests on one score: give one detector and temperature.")
            if self.panel.members[0].detector.must_be_trained:
                raise AigtError(
                    f"{detector} exists only within the run that trains it. Choose another."
                )
            self.panel.fit(())
        self.member = self.panel.members[0]

    @property
    def engine(self) -> Engine:
        return self.resources.features(self.settings).engine

    def score(
        self,
        texts: Sequence[str],
        lengths: Sequence[int | None] = (None,),
        onlooker: Onlooker | None = None,
        progress: bool = False,
    ) -> Scores:
        """The scores of each length are under its `str`."""
        members = [Member(str(each), self.member.detector, each) for each in lengths]
        with self.resources.working():
            return self.panel.score_as_written(texts, members, None, progress, onlooker)

    def fingerprint(self) -> Fingerprint:
        identity = None
        if columns_of([self.member]):
            with self.resources.working():
                identity = self.engine.identity
        probes = [self.resources.backbone.prefix(p, _PROBE_TOKENS) for p in PASSAGES[:_PROBES]]
        (scores,) = self.score(probes).machine.values()
        heads = self.member.detector.provenance.get("heads", ())
        return Fingerprint(
            backbone=identity,
            heads=tuple(sorted(head["sha256"] for head in heads)),
            probe=tuple(None if math.isnan(each) else each for each in scores.tolist()),
        )
