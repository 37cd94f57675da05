"""Which tokens a PAWN head attends to."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

import torch

from aigt_plugin.detectors.trained.pawn.detector import Pawn
from aigt_plugin.detectors.trained.pawn.network import Batch, Weighted
from aigt_plugin.engine import TokenStats
from aigt_plugin.normalize import normalize

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class TokenWeights:
    """For each text, its scored tokens with their weights.

    A weight is the mean over gates and heads, times the text's length, so an average token has 1.
    """

    texts: list[list[tuple[str, float]]]

    def by_position(self) -> list[float]:
        pairs = ((at, weight) for text in self.texts for at, (_, weight) in enumerate(text))
        return list(_means(pairs, 1).values())

    def by_token(self, min_count: int = 10) -> dict[str, float]:
        """The tokens seen at least `min_count` times, heaviest first."""
        means = _means((pair for text in self.texts for pair in text), min_count)
        return dict(sorted(means.items(), key=lambda pair: -pair[1]))


def token_weights(pawn: Pawn, texts: Sequence[str]) -> TokenWeights:
    features = pawn.resources.features(pawn.settings)
    read = [normalize(text) for text in texts] if pawn.normalizes else texts
    weighed: list[list[tuple[str, float]]] = [[] for _ in texts]
    for index, record in features.stream(read, pawn.needs):
        if len(record):
            tokens = features.engine.backbone.tokenizer.batch_decode(record.ids[1:, None].tolist())
            weighed[index] = list(zip(tokens, relative_weights(pawn, record), strict=True))
    return TokenWeights(weighed)


@torch.inference_mode()
def relative_weights(pawn: Pawn, record: TokenStats) -> list[float]:
    device = pawn.resources.device
    batch = Batch.of([record], pawn.needs, device)
    networks = [head.network for head in pawn.heads if isinstance(head.network, Weighted)]
    weights = torch.stack([each.to(device).weights(batch) for each in networks])
    return (weights.mean((0, 2)) * len(record)).tolist()


def _means[K: Hashable](pairs: Iterable[tuple[K, float]], min_count: int) -> dict[K, float]:
    groups = defaultdict(list)
    for key, weight in pairs:
        groups[key].append(weight)
    return {key: fmean(group) for key, group in groups.items() if len(group) >= min_count}
