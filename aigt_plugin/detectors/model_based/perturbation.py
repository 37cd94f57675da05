"""DetectGPT and NPR, which compare a text with one shared set of its perturbations."""

import gzip
import json
import logging
import zlib
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from aigt_plugin.cache import short_digest
from aigt_plugin.detectors.batched import (
    NO_SCORE,
    BatchedTextDetector,
    TextScore,
    TextScores,
    random_generator,
)
from aigt_plugin.detectors.model_based.mask_filling import MaskFiller, Perturbation, mask_count
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.detectors.training_data import Stage
from aigt_plugin.detectors.zero_shot.one_pass import TINY
from aigt_plugin.files import atomic_write
from aigt_plugin.settings import Settings
from aigt_plugin.store import text_key

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
# Copies of one text differ by about this much between the rows of a batch.
_NO_SPREAD = 1e-6


class Neighbourhoods:
    """For each text, its own mean log-likelihood and log-rank beside its perturbations'."""

    def __init__(self, checkpoint: Checkpoint, settings: Settings, resources: Resources) -> None:
        self._settings = settings
        self._filler = resources.shared(
            ("filler", checkpoint), lambda: MaskFiller(checkpoint, resources.device)
        )
        features, cache = resources.features(settings), resources.cache(settings)
        self.engine = features.engine
        self._known: dict[str, np.ndarray] = {}
        self._folder: Path | None = None
        if cache is not None and features.store is not None:
            recipe = settings.value_of("perturbation").model_dump(exclude={"model"})
            address = short_digest([FORMAT_VERSION, checkpoint.revision, recipe, settings.seed])
            self._folder = cache / "generated" / f"perturbations-{address}"
        self._backbone = features.store.folder.name if features.store else ""

    def of(self, text: str) -> np.ndarray:
        """[3, 2]: the text's own, the perturbations' mean and their deviation, by the two kinds."""
        key = text_key(text).hex()
        if key not in self._known:
            name = f"{self._backbone}/{key}"
            self._known[key] = np.array(self._kept(name, lambda: self._measure(text, key)))
        return self._known[key]

    def _measure(self, text: str, key: str) -> list[list[float]]:
        recipe, random = (
            self._settings.value_of("perturbation"),
            random_generator(self._settings, text),
        )
        others = self._kept(f"texts/{key}", lambda: self._filler.perturb(text, recipe, random))
        means = np.empty((1 + len(others), 2))
        for index, tokens in self.engine.run([text, *others], ("log_prob", "rank"), progress=False):
            means[index] = float(tokens.log_prob.mean()), float(tokens.rank.log().mean())
        return np.stack([means[0], np.nanmean(means[1:], 0), np.nanstd(means[1:], 0)]).tolist()

    def _kept(self, name: str, make: Callable[[], Any]) -> Any:
        """gzip's checksum tells a damaged file, which is made again."""
        if self._folder is None:
            return make()
        path = self._folder / f"{name}.json.gz"
        with suppress(OSError, EOFError, ValueError, zlib.error):
            return json.loads(gzip.decompress(path.read_bytes()))["value"]
        value = make()
        try:
            with atomic_write(path) as file:
                record = {"version": FORMAT_VERSION, "value": value}
                file.write(gzip.compress(json.dumps(record).encode()))
        except OSError as error:
            logger.warning("Perturbations cannot be kept: %s. The run goes on without.", error)
            self._folder = None
        return value


class _Perturbed(BatchedTextDetector):
    config_class, config_name, config_is_recipe = Perturbation, "perturbation", True

    @abstractmethod
    def compare(self, likelihood: np.ndarray, log_rank: np.ndarray) -> float:
        """Each holds the text's own value, and the perturbations' mean and standard deviation."""

    def fit(self, stages: Sequence[Stage]) -> None:
        settings, resources, recipe = self.settings, self.resources, self.config
        checkpoint = Checkpoint.shared(resources, recipe.model, "perturbation.model")
        key = ("neighbourhoods", checkpoint, recipe, settings.seed, resources.features(settings))
        self._neighbourhoods = resources.shared(
            key, lambda: Neighbourhoods(checkpoint, settings, resources)
        )
        engine = self._neighbourhoods.engine
        self.provenance = checkpoint.provenance | {
            "perturbations": recipe.count,
            "backbone": engine.backbone.name,
            "backbone_revision": engine.backbone.revision,
            "precision": engine.precision,
            "max_tokens": engine.max_tokens,
        }

    def score_batch(self, texts: list[str]) -> TextScores:
        engine = self._neighbourhoods.engine
        for index, (ids, cut) in enumerate(engine.backbone.encode(texts, engine.max_tokens)):
            text = engine.backbone.prefix(texts[index], engine.max_tokens)
            words = len(text.strip().split(" "))
            if len(ids) > 1 and mask_count(words, self.config):
                score = self.compare(*self._neighbourhoods.of(text).T)
                yield index, TextScore(score, len(ids) - 1, cut)
            else:
                yield index, NO_SCORE._replace(cut=cut)


class DetectGpt(_Perturbed):
    """The log-likelihood as a z-score among the text's perturbations."""

    name = "detectgpt"

    def compare(self, likelihood: np.ndarray, log_rank: np.ndarray) -> float:
        own, mean, deviation = likelihood
        return (own - mean) / (deviation if deviation > _NO_SPREAD else 1)


class Npr(_Perturbed):
    """The perturbations' mean log-rank over the text's own."""

    name = "npr"
    stepped = True

    def compare(self, likelihood: np.ndarray, log_rank: np.ndarray) -> float:
        own, mean, _ = log_rank
        return max(mean, TINY) / max(own, TINY)
