"""What the page shows of each token, taken from the pass that gives the verdict."""

from contextlib import suppress
from dataclasses import dataclass

from aigt_plugin.detectors import TokenDetector, detector_class, read_settings
from aigt_plugin.detectors.base import Legend, Unavailable
from aigt_plugin.detectors.catalog import BUILT_IN
from aigt_plugin.detectors.fitting import prepare
from aigt_plugin.engine import TokenStats
from aigt_plugin.verdicts.pipeline import Pipeline

_RANK = Legend(
    title="Rank",
    meaning="Where each token stood among the model's guesses. Darker is more predictable.",
    edges=(10, 100, 1000),
    bins={"top 10": "#ffc98f", "top 100": "#ffe1bf", "top 1,000": "#fff3e4", "rarer": "none"},
)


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
        self.layers = {"rank": _RANK}
        """Each token's rank, and the values of every built-in detector that has a legend."""
        for name, kind in zip(BUILT_IN, map(detector_class, BUILT_IN), strict=True):
            if issubclass(kind, TokenDetector) and kind.legend is not None:
                with suppress(Unavailable), pipeline.resources.working():
                    detector = judging
                    if judging.name != name:
                        prepare(detector := kind(settings, pipeline.resources), ())
                    assert isinstance(detector, TokenDetector)
                    self._detectors[name] = detector, detector.columns
                    self.layers[name] = kind.legend
        self.columns = frozenset(["rank"]).union(*(needs for _, needs in self._detectors.values()))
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
