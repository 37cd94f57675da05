"""What the page shows of each token, taken from the pass that gives the verdict."""

from contextlib import suppress
from dataclasses import dataclass

from aigt_plugin.detectors import TokenDetector, detector_class, read_settings
from aigt_plugin.detectors.base import Unavailable
from aigt_plugin.detectors.fitting import prepare
from aigt_plugin.engine import TokenStats
from aigt_plugin.verdicts.pipeline import Pipeline

SHADING_DETECTORS = ("temptest", "pawn")
"""The detectors whose token scores the page offers, beside each token's rank."""


@dataclass(frozen=True)
class Tokens:
    """`pieces` spell the passage. The first is only context, so each layer has one value fewer."""

    pieces: list[str]
    layers: dict[str, list[float]]


class Shading:
    """A callback that keeps each passage's token values until its verdict takes them."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._backbone, judging = pipeline.resources.backbone, pipeline.detector
        shared = judging.settings.model_dump(include={"max_tokens", "second_model", "temperature"})
        if isinstance(shared["temperature"], tuple):
            shared["temperature"] = shared["temperature"][0]
        settings = read_settings(shared, {"precision": judging.settings.engine_precision})
        self._detectors: dict[str, tuple[TokenDetector, frozenset[str]]] = {}
        for name in SHADING_DETECTORS:
            with suppress(Unavailable), pipeline.resources.working():
                detector = judging
                if judging.name != name:
                    prepare(detector := detector_class(name)(settings, pipeline.resources), ())
                assert isinstance(detector, TokenDetector)
                self._detectors[name] = detector, detector.columns
        self.columns = frozenset(["rank"]).union(*(needs for _, needs in self._detectors.values()))
        self.layers = ("rank", *self._detectors)
        self._waiting: dict[int, dict[str, list[float]]] = {}

    def on_record(self, index: int, record: TokenStats) -> None:
        layers = {"rank": record.rank.tolist()}
        for name, (detector, columns) in self._detectors.items():
            sign = 1 if detector.machine_is == "high" else -1
            layers[name] = [sign * v for v in detector.score_tokens(record.only(columns)) or ()]
        self._waiting[index] = layers

    def take(self, index: int, text: str) -> Tokens:
        pieces = [text[start:end] for start, end in self._backbone.offsets(text)]
        return Tokens(pieces, self._waiting.pop(index))
