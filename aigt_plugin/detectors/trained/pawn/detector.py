"""PAWN as a detector: given heads, a head trained on the spot, or the built-in one."""

from collections.abc import Sequence

import numpy as np

from aigt_plugin.detectors.base import Stage, TokenDetector, Unavailable
from aigt_plugin.detectors.catalog import named_in
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.detectors.trained.pawn.head import BUILT_IN, Head
from aigt_plugin.detectors.trained.pawn.kinds import NETWORKS
from aigt_plugin.detectors.trained.pawn.trained import Request
from aigt_plugin.engine import Engine, TokenStats
from aigt_plugin.errors import AigtError
from aigt_plugin.settings import Settings


class Pawn(TokenDetector):
    """The logit of a small network that weighs each token's metrics by its hidden states."""

    name = "pawn"
    natural_threshold = 0
    has_epochs = True

    def __init__(self, settings: Settings, resources: Resources) -> None:
        super().__init__(settings, resources)
        if settings.head and settings.init_head:
            raise AigtError("Give head, which is used frozen, or init_head, which is trained on.")
        self.needs = NETWORKS[self.name].needs
        self._given = self._own(settings.head)
        self._start = self._own([settings.init_head] if settings.init_head else [])
        self.learns = not self._given
        if settings.normalize is None:
            self._read_as_trained([*self._given.values(), *self._start.values()])
        self.heads: list[Head] = []
        self._elsewhere: list[Head] = []

    def _own(self, sources: Sequence[str]) -> dict[str, Head]:
        """The heads that are of this detector. The others must be of another one in the run."""
        heads = {source: Head.load(source, self.name) for source in sources}
        for source, head in heads.items():
            if head.config.detector not in named_in(self.settings):
                raise AigtError(
                    f"{source} is a {head.config.detector} head, not a {self.name} one."
                )
        return {source: head for source, head in heads.items() if head.config.detector == self.name}

    def _read_as_trained(self, heads: Sequence[Head]) -> None:
        habits = {head.config.stages[-1].get("normalize", False) for head in heads}
        if len(habits) > 1:
            raise AigtError(
                "Only some of the heads were trained on normalised text. Set normalize."
            )
        self.normalizes = next(iter(habits), self.normalizes)

    def _request(self, stage: Stage, start: Head | None) -> Request:
        settings = self.settings.model_copy(update={"normalize": self.normalizes})
        return Request(self.name, stage, start, settings, self.resources)

    @property
    def _engine(self) -> Engine:
        return self.resources.features(self.settings).engine

    def untrained(self, stages: Sequence[Stage]) -> Sequence[Stage]:
        head = self._initial()
        for index, stage in enumerate(stages):
            head = self._request(stage, head).cached()
            if head is None:
                return stages[index:]
        return ()

    def fit(self, stages: Sequence[Stage]) -> None:
        if stages:
            head = self._initial()
            for stage in stages:
                head = self._request(stage, head).head()
            assert head is not None
            sources = {"trained by this task": head}
        elif self._start:
            raise AigtError(
                "init_head needs rows to train on. To use it as it is, give it as head."
            )
        else:
            sources = self._given or {"builtin": self._built_in()}
        self._seat(sources)
        self.provenance = {
            "heads": [
                {
                    "source": source,
                    "backbone": head.config.backbone,
                    "sha256": head.config.weights_sha256,
                }
                for source, head in sources.items()
            ],
            "fitted_on": [s["train"] for head in sources.values() for s in head.config.stages],
        }
        # What a task trains on never holds what it tests, so only borrowed heads are on record.
        borrowed = [head.config for head in (self._start if stages else sources).values()]
        self.provenance["borrowed"] = bool(borrowed)
        self.seen = [config.seen for config in borrowed]
        hashes = [
            text for config in borrowed for s in config.stages for text in s["some_texts"].split()
        ]
        self.seen_texts = np.array([int(each, 16) for each in hashes], np.uint64)

    def _initial(self) -> Head | None:
        for source, head in self._start.items():
            if reason := head.mismatch(self._engine):
                raise AigtError(f"The head {source} {reason}.")
            return head
        return None

    def _built_in(self) -> Head:
        advice = "Train one with `aigt train`, and give it as the setting head."
        if not (BUILT_IN / self.name).is_dir():
            raise Unavailable(f"There is no {self.name} head, and nothing to train on. {advice}")
        head = Head.load("builtin", self.name)
        if reason := head.mismatch(self._engine):
            raise Unavailable(
                f"There is nothing to train on, and the built-in head {reason}. {advice}"
            )
        return head

    def _seat(self, sources: dict[str, Head]) -> None:
        """In an ensemble, a head of another backbone runs on the one that it names."""
        reasons = {source: head.mismatch(self._engine) for source, head in sources.items()}
        self.heads = [sources[source] for source, reason in reasons.items() if reason is None]
        self._elsewhere = []
        for source, reason in reasons.items():
            head = sources[source]
            if reason and self.heads:
                reason = head.mismatch(
                    self.resources.features(self.settings, head.config.backbone).engine
                )
                self._elsewhere.append(head)
            if reason:
                raise AigtError(f"The head {source} {reason}.")

    def score(self, records: Sequence[TokenStats], texts: Sequence[str]) -> np.ndarray:
        device = self.resources.device
        logits = [np.array(head.logits(records, device)) for head in self.heads]
        for head in self._elsewhere:
            own = self.resources.features(self.settings, head.config.backbone).gather(
                texts, self.needs
            )
            logits.append(np.full(len(own), np.nan))
            if scored := [index for index, record in enumerate(own) if len(record)]:
                logits[-1][scored] = head.logits([own[index] for index in scored], device)
        return np.mean(logits, axis=0)


class PawnPlus(Pawn):
    """The logit of two linear experts on a middle layer's states and on surprise in context."""

    name = "pawn_plus"
    normalizes = stepped = True


class PawnMetricsOnly(Pawn):
    """PAWN without its weights: features of the metrics, averaged over tokens."""

    name = "pawn_mpn"


class PawnHiddenOnly(Pawn):
    """PAWN without its metrics: features of the hidden states, averaged over tokens."""

    name = "pawn_hsff"
