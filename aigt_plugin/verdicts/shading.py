"""What the page shows of each token, taken from the pass that gives the verdict."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise

from aigt_plugin.detectors.base import Unavailable
from aigt_plugin.detectors.trained.pawn.detector import Pawn
from aigt_plugin.detectors.trained.pawn.weights import relative_weights
from aigt_plugin.detectors.zero_shot.one_pass import tempered_odds, temptest
from aigt_plugin.engine import TokenStats
from aigt_plugin.settings import Settings
from aigt_plugin.verdicts.pipeline import Pipeline


@dataclass(frozen=True)
class Tokens:
    """`pieces` spell the passage. The first is only context, so each layer has one value fewer."""

    pieces: list[str]
    layers: dict[str, list[float]]


class Shading:
    def __init__(self, pipeline: Pipeline) -> None:
        self._backbone = pipeline.resources.backbone
        own = pipeline.member.detector
        shared = {"detectors", "precision", "max_tokens", "second_model", "temperature"}
        self._settings = Settings.layered(own.settings.model_dump(include=shared))
        if isinstance(self._settings.temperature, tuple):
            first = {"temperature": self._settings.temperature[0]}
            self._settings = self._settings.model_copy(update=first)
        self._temptest = temptest(self._settings, pipeline.resources).columns | {"rank"}
        self._pawn = own if type(own) is Pawn else None
        if self._pawn is None:
            with suppress(Unavailable), pipeline.resources.working():
                built_in = Pawn(self._settings, pipeline.resources)
                built_in.fit(())
                self._pawn = built_in
        self.columns = self._temptest.union(self._pawn.columns if self._pawn else ())
        self.layers = ("rank", "temptest", *(["pawn"] if self._pawn else []))
        self._seen: dict[int, dict[str, list[float]]] = {}

    def see(self, index: int, record: TokenStats) -> None:
        tokens = record.only(self._temptest)
        layers = {
            "rank": tokens.rank.tolist(),
            "temptest": (-tempered_odds(tokens, self._settings)).tolist(),
        }
        if self._pawn:
            layers["pawn"] = relative_weights(self._pawn, record)
        self._seen[index] = layers

    def take(self, index: int, text: str) -> Tokens:
        tokenizer = self._backbone.tokenizer
        if tokenizer.is_fast:
            # Tokens that share a character, as bytes do, leave all of it to the first.
            found = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
            ends = accumulate((end for _, end in found["offset_mapping"][:-1]), max, initial=0)
            pieces = [text[start:end] for start, end in pairwise([*ends, len(text)])]
        else:
            pieces = [
                tokenizer.decode([i]) for i in tokenizer.encode(text, add_special_tokens=False)
            ]
        return Tokens([""] * len(self._backbone.start) + pieces, self._seen.pop(index))
