"""PHD: the persistent-homology dimension of a text's token embeddings."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor
lazy from scipy.cluster.hierarchy import linkage
lazy from scipy.spatial.distance import pdist, squareform
lazy from transformers import AutoModel

from aigt_plugin.detectors.batched import BatchedTextDetector, TextScores, random_generator
from aigt_plugin.detectors.model_based.encoding import Encoding, Tokenized
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.detectors.training_data import Stage
from aigt_plugin.schema import Schema, Source

_SMALLEST, _STEPS, _RERUNS = 40, 7, 3
_SUBSETS, _LARGE_SUBSETS = 9, 3


def dimension(points: np.ndarray, random: np.random.Generator) -> float:
    """From how fast the minimum spanning tree of a subset of `points`, [N, width], grows."""
    count, width = points.shape
    distances = squareform(pdist(points))

    def tree_length(size: int) -> float:
        subset = random.choice(count, size, replace=False)
        # Single linkage merges along the edges of the minimum spanning tree.
        merges = linkage(squareform(distances[np.ix_(subset, subset)], checks=False), "single")
        return merges[:, 2].sum()

    def median_length(size: int) -> float:
        subsets = _LARGE_SUBSETS if 2 * size >= count else _SUBSETS
        return float(np.median([tree_length(size) for _ in range(subsets)]))

    step = (count - _SMALLEST) // _STEPS
    sizes = range(_SMALLEST, count - step, step)
    lengths = [[median_length(size) for size in sizes] for _ in range(_RERUNS)]
    slope = np.polyfit(np.log(sizes), np.log(lengths).T, 1)[0].mean()
    # In a short text the slope can pass 1 by chance. That is a very high dimension, and must not
    # wrap round to a negative one, which would be the most machine-like score of all.
    return float(1 / max(1 - slope, 1 / width))


class PhdConfig(Schema):
    model: Source = "FacebookAI/roberta-base"


class Phd(BatchedTextDetector):
    """The intrinsic dimension of the text's token embeddings, which is lower for machine text."""

    name = "phd"
    machine_is = "low"
    config_class, config_is_recipe = PhdConfig, True

    def fit(self, stages: Sequence[Stage]) -> None:
        resources = self.resources
        checkpoint = Checkpoint.shared(resources, self.config.model, "phd.model")
        if checkpoint.config.is_encoder_decoder:
            raise checkpoint.unfit("is an encoder-decoder, and PHD needs an encoder")
        model = resources.shared(
            ("phd", checkpoint), lambda: checkpoint.load(AutoModel, resources.device, new_head=True)
        )
        self._encoding = Encoding(checkpoint, model, self.settings.max_tokens, "last_hidden_state")
        self.cache_key = [checkpoint.revision, self._encoding.max_tokens, self.settings.seed]
        self.provenance = self._encoding.provenance

    def score_batch(self, texts: list[str]) -> TextScores:
        lines = [text.replace("\n", " ").replace("  ", " ") for text in texts]
        return self._encoding.read(lines, self._score, least=_SMALLEST + _STEPS)

    def _score(self, hidden: Tensor, text: Tokenized) -> float:
        random = random_generator(self.settings, str(text.inputs["input_ids"]))
        return dimension(hidden[text.text_positions].numpy(), random)
