"""The network of `pawn_plus`: two linear experts on averages over a text's tokens."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from aigt_plugin.detectors.trained.pawn.network import Batch, HeadNetwork
from aigt_plugin.detectors.training_data import Labelled
from aigt_plugin.engine import MIDDLE

# A model that was never tuned to follow instructions imitates human style, so its texts would
# teach a style detector to flag people. They go to an expert of their own.
_BASE_MODEL = re.compile(
    r"(?!.*(chat|instruct|iml))"
    r"(gpt-?2|gpt[-_]?(j|neo)|davinci|opt[-_]|bloom(?!z)|glm130|(llama[-_]?)?\d+b$|(mpt|mistral)$)",
    re.IGNORECASE,
)
# The ridge penalty of each expert, over the training rows: tuned models, then base models.
_L2_PENALTIES = (125.0, 1250.0)
# The few metrics would otherwise be shrunk as hard as the many channels of the state.
_METRIC_GAIN = 8.0
_MASS_EDGES = (0, 0.1, 0.3, 0.5, 0.7, 0.85, 0.93, 0.96, 0.98, 0.995, 1)
_RANK_EDGES = (1, 10, 50, 100, 1000)
_METRICS = 6 + len(_MASS_EDGES) - 1 + len(_RANK_EDGES)


class Experts(HeadNetwork):
    """A text is machine-like if either expert finds it so."""

    needs = ("log_prob", "entropy", "variance", "max_log_prob", "rank", "top_p", MIDDLE)
    weighs_by_facets = True
    mean: Tensor
    spread: Tensor
    mass_edges: Tensor
    rank_edges: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.width, features = width, 2 * width + _METRICS
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.register_buffer("mass_edges", torch.tensor(_MASS_EDGES), persistent=False)
        self.register_buffer("rank_edges", torch.tensor(_RANK_EDGES), persistent=False)
        self.experts = nn.Linear(features, len(_L2_PENALTIES))
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, batch: Batch) -> Tensor:
        return self.trained_logits(batch).logsumexp(1) - math.log(len(_L2_PENALTIES))

    def trained_logits(self, batch: Batch) -> Tensor:
        return self.experts((self._features(batch) - self.mean) / self.spread)

    def _features(self, batch: Batch) -> Tensor:
        """[B, features]: the mean state, the context's state times surprise, and the metrics."""
        assert batch.context is not None and batch.metrics is not None
        states = batch.context[:, :-1].unflatten(1, (2, self.width))
        before, after = layer_norm(states, [self.width]).unbind(1)
        log_prob, entropy, variance, max_log_prob, rank, top_p = batch.metrics.T[..., None]
        surprise = (log_prob + entropy) / (variance + 0.5).sqrt()
        # The first token's state is the model's attention sink, and says nothing of the text.
        local = (before - self.mean[: self.width]) * (surprise * (batch.context[:, -1:] > 0))
        # The token's own stretch of the distribution's mass, shared among fixed bins.
        share = log_prob.exp().clamp(min=1e-6)
        bins = (1 + (self.mass_edges - top_p.clamp(max=1)) / share).clamp(0, 1).diff()
        metrics = [surprise, log_prob, entropy, max_log_prob, rank.log(), top_p, bins]
        parts = (after, local, torch.cat([*metrics, (rank > self.rank_edges).float()], 1))
        return torch.cat([batch.mean(part) for part in parts], 1)

    @torch.no_grad()
    def prepare(self, sample: Callable[[], Iterable[Batch]]) -> None:
        # The mean state is part of a feature, so the first round finds it for the second.
        for _ in range(2):
            features = torch.cat([self._features(batch) for batch in sample()])
            self.mean = features.mean(0)
        self.spread = features.std(0, correction=0).clamp(min=1e-3)
        self.spread[-_METRICS:] /= _METRIC_GAIN

    @staticmethod
    def row_weights(rows: Labelled) -> np.ndarray:
        """Each expert weighs the classes alike, and within a class the domains."""
        machine = rows.labels == 1
        base = machine.copy()
        if "generator" in rows.facets:
            names = rows.facets["generator"]
            base &= names.isin([n for n in names.unique() if _BASE_MODEL.match(n)]).to_numpy()
        domains = np.zeros(len(machine), np.intp)
        if "domain" in rows.facets:
            domains = rows.facets["domain"].factorize()[0]
        weights = np.zeros((len(machine), len(_L2_PENALTIES)))
        for expert, machines in enumerate((machine & ~base, base)):
            for group in (~machine, machines if machines.any() else machine):
                sizes = np.bincount(domains[group])
                cells = 2 * np.count_nonzero(sizes)
                weights[group, expert] = len(machine) / (cells * sizes[domains[group]])
        return weights

    def penalty(self, start: Self) -> Tensor:
        """It draws towards the start, so fine-tuning on a few rows keeps what was learnt."""
        distances = (self.experts.weight - start.experts.weight.detach()).square().sum(1)
        return distances @ distances.new_tensor(_L2_PENALTIES)
