"""DetectGPT and NPR, which compare a text with one shared set of its perturbations."""

import json
import zlib
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from aigt_plugin.cache import CacheEntry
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
from aigt_plugin.settings import Settings
from aigt_plugin.store import text_key

# Copies of one text differ by about this much between the rows of a batch.
_NO_SPREAD = 1e-6


class Neighbourhoods:
    """For each text, its own mean log-likelihood and log-rank beside its perturbations'."""

    def __init__(self, checkpoint: Checkpoint, settings: Settings, resources: Resources) -> None:
        self._settings = settings
        self._filler = resources.shared(
            ("filler", checkpoint), lambda: MaskFiller(checkpoint, resources.device)
        )
        self._recipe, features = settings.value_of("perturbation"), resources.features(settings)
        self.engine = features.engine
        self._known: dict[str, np.ndarray] = {}
        # The feature store's folder is named for the backbone's weights, precision and max_tokens.
        backbone = features.store.folder.name if features.store else None
        root = resources.cache(settings) if backbone else None
        key = [checkpoint.revision, self._recipe.model_dump(exclude={"model"}), settings.seed]
        self._cached_texts = CacheEntry(root, "generated", "perturbations", key)
        self._cached_statistics = CacheEntry(root, "generated", "neighbourhoods", [*key, backbone])

    def of(self, text: str) -> np.ndarray:
        """[3, 2]: the text's value, and its perturbations' mean and deviation, of both kinds."""
        name = text_key(text).hex()
        if name not in self._known:
            if (statistics := self._cached_statistics.read_json(name)) is None:
                statistics = self._measure(text, self._perturbations(text, name))
                self._cached_statistics.write_json(name, statistics)
            self._known[name] = np.array(statistics)
        return self._known[name]

    def _perturbations(self, text: str, name: str) -> list[str]:
        if (compressed := self._cached_texts.read(name)) is not None:
            return json.loads(zlib.decompress(compressed))
        texts = self._filler.perturb(text, self._recipe, random_generator(self._settings, text))
        self._cached_texts.write(name, zlib.compress(json.dumps(texts).encode()))
        return texts

    def _measure(self, text: str, perturbations: list[str]) -> list[list[float]]:
        texts = [text, *perturbations]
        means = np.empty((len(texts), 2))
        for index, tokens in self.engine.run(texts, ("log_prob", "rank"), progress=False):
            means[index] = float(tokens.log_prob.mean()), float(tokens.rank.log().mean())
        return np.stack([means[0], np.nanmean(means[1:], 0), np.nanstd(means[1:], 0)]).tolist()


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
        original, mean, deviation = likelihood
        return (original - mean) / (deviation if deviation > _NO_SPREAD else 1)


class Npr(_Perturbed):
    """The perturbations' mean log-rank over the text's own."""

    name = "npr"
    stepped = True

    def compare(self, likelihood: np.ndarray, log_rank: np.ndarray) -> float:
        original, mean, _ = log_rank
        return max(mean, TINY) / max(original, TINY)
