"""PHD: the persistent-homology dimension of a text's token embeddings."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from torch import Tensor

from aigt_plugin.detectors.base import Stage
from aigt_plugin.detectors.model_based.encoding import Encoding, Tokenized
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.detectors.readings import Reader, Readings, randomness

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


class Phd(Reader):
    """The intrinsic dimension of the text's token embeddings, which is lower for machine text."""

    name = "phd"
    machine_is = "low"

    def fit(self, stages: Sequence[Stage]) -> None:
        from transformers import AutoModel

        resources = self.resources
        checkpoint = Checkpoint.shared(resources, self.settings.phd.model, "phd.model")
        if checkpoint.config.is_encoder_decoder:
            raise checkpoint.unfit("is an encoder-decoder, and PHD needs an encoder")
        model = resources.shared(
            ("phd", checkpoint), lambda: checkpoint.load(AutoModel, resources.device, new_head=True)
        )
        self._encoding = Encoding(checkpoint, model, self.settings.max_tokens, "last_hidden_state")
        self.remember_under(checkpoint)
        self.provenance = self._encoding.provenance

    def read(self, texts: list[str]) -> Readings:
        lines = [text.replace("\n", " ").replace("  ", " ") for text in texts]
        return self._encoding.read(lines, self._score, least=_SMALLEST + _STEPS)

    def _score(self, hidden: Tensor, text: Tokenized) -> float:
        random = randomness(self.settings, str(text.inputs["input_ids"]))
        return dimension(hidden[text.own].numpy(), random)
