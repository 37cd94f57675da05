"""Which tokens a PAWN head attends to."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

import torch

from aigt_plugin.detectors.pawn.detector import Pawn
from aigt_plugin.detectors.pawn.network import Batch, Weighted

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


@torch.inference_mode()
def token_weights(pawn: Pawn, texts: Sequence[str]) -> TokenWeights:
    features, device = pawn.resources.features(pawn.settings), pawn.resources.device
    networks = [head.network for head in pawn.heads if isinstance(head.network, Weighted)]
    weighed: list[list[tuple[str, float]]] = [[] for _ in texts]
    for index, record in features.stream(texts, pawn.needs):
        if len(record):
            batch = Batch.of([record], pawn.needs, device)
            weights = torch.stack([each.to(device).weights(batch) for each in networks])
            tokens = features.engine.backbone.tokenizer.batch_decode(record.ids[1:, None].tolist())
            relative = weights.mean((0, 2)) * len(record)
            weighed[index] = list(zip(tokens, relative.tolist(), strict=True))
    return TokenWeights(weighed)


def _means(pairs: Iterable[tuple[K, float]], min_count: int) -> dict[K, float]:
    groups = defaultdict(list)
    for key, weight in pairs:
        groups[key].append(weight)
    return {key: fmean(group) for key, group in groups.items() if len(group) >= min_count}
