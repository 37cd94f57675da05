"""PAWN and its two ablations, on texts laid end to end with no padding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from aigt_plugin.detectors.trained.loop import torch_seeded
from aigt_plugin.detectors.training_data import Labelled, class_weights
from aigt_plugin.engine import HIDDEN, STATES, TokenStats

METRICS = ("entropy", "max_log_prob", "log_prob", "rank_quantile", "top_p")
FEATURES = 256
POSITION_SCALE = 512


@dataclass(frozen=True)
class Batch:
    """N scored positions of B texts."""

    text: Tensor
    """[N]: the text that each position belongs to."""
    member: Tensor
    """[B, N]: 1 where a position belongs to a text. A product with it sums each text."""
    metrics: Tensor | None
    """[N, statistics], in the order of the network's `needs`."""
    context: Tensor | None
    """[N, 2 * width + 1]: the state at each position, that at the next, and the position."""

    @classmethod
    def of(
        cls,
        records: Sequence[TokenStats],
        needs: Sequence[str],
        device: torch.device,
        kept: Sequence[Tensor] | None = None,
    ) -> Batch:
        """`kept` gives each text's positions. To leave one out is to set its gates to -inf."""
        kept = kept or [torch.arange(len(record)) for record in records]
        text = torch.repeat_interleave(torch.tensor([len(positions) for positions in kept]))
        starts = torch.tensor([0, *accumulate(len(record.ids) for record in records)])
        position = torch.cat(list(kept))
        rows = starts[text] + position
        metrics = context = None
        if names := [name for name in needs if name not in STATES]:
            columns = [torch.cat([record.columns[name] for record in records]) for name in names]
            metrics = torch.stack(columns, 1)[rows].to(device)
        if needs[-1] in STATES:
            states = torch.cat([record.columns[needs[-1]] for record in records]).to(device)
            pairs = torch.stack([rows, rows + 1], 1).flatten().to(device)
            hidden = states.index_select(0, pairs).view(len(rows), -1)
            context = torch.cat([hidden, position.to(device)[:, None] / POSITION_SCALE], 1)
        text = text.to(device)
        member = (text == torch.arange(len(records), device=device)[:, None]).float()
        return cls(text, member, metrics, context)

    def mean(self, values: Tensor) -> Tensor:
        return self.member @ values / self.member.sum(1, keepdim=True)


@contextmanager
def without_onednn() -> Iterator[None]:
    """oneDNN keeps a GELU kernel for each batch shape, which costs megabytes a batch."""
    backend: Any = torch.backends.mkldnn
    enabled, backend.enabled = backend.enabled, False
    try:
        yield
    finally:
        backend.enabled = enabled


class Mlp(nn.Module):
    def __init__(self, inputs: int, outputs: int, hidden_layers: int = 3) -> None:
        super().__init__()
        blocks = range(hidden_layers - 1)
        self.first = nn.Linear(inputs, FEATURES)
        self.layers = nn.ModuleList(nn.Linear(FEATURES, FEATURES) for _ in blocks)
        self.norms = nn.ModuleList(nn.LayerNorm(FEATURES, bias=False) for _ in blocks)
        self.last = nn.Linear(FEATURES, outputs)

    @without_onednn()
    def forward(self, values: Tensor) -> Tensor:
        values = self.first(values)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            values = norm(values + layer(gelu(values)))
        return self.last(gelu(values))


class HeadNetwork(nn.Module):
    """From a `Batch` to one logit a text, above 0 for machine text."""

    needs: tuple[str, ...]
    """Statistics, and last at most one kind of state."""
    weighs_by_facets = False

    def __init__(self, width: int) -> None:
        """`width` is that of the backbone's states."""
        super().__init__()

    @classmethod
    def seeded(cls, width: int, seed: int) -> Self:
        """A new network, made without touching the caller's random state."""
        with torch_seeded(seed):
            return cls(width)

    def prepare(self, sample: Callable[[], Iterable[Batch]]) -> None:
        """Called once on a new network, with a sample of its training rows."""

    def trained_logits(self, batch: Batch) -> Tensor:
        """[B, E]: the logits that each have a loss of their own."""
        return self(batch)[:, None]

    @staticmethod
    def row_weights(rows: Labelled) -> np.ndarray:
        """[rows, E]. Both classes weigh the same, so a logit of 0 is even odds."""
        return class_weights(rows.labels)[rows.labels][:, None]

    def penalty(self, start: Self) -> Tensor | None:
        """Added to the loss of all the training rows together."""
        return None


class Weighted(HeadNetwork):
    """PAWN: features of the metrics, summed with weights from hidden states and position."""

    needs = (*METRICS, HIDDEN)

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.metrics = Mlp(len(METRICS), FEATURES)
        self.gate = Mlp(2 * width + 1, FEATURES)
        self.aggregate = Mlp(FEATURES, 1)

    def forward(self, batch: Batch) -> Tensor:
        mass = self._gate_mass(batch)
        summary = batch.member @ (mass * self.metrics(batch.metrics)) / (batch.member @ mass)
        return self.aggregate(summary)[:, 0]

    def weights(self, batch: Batch) -> Tensor:
        """[N, gates]. Each gate's weights sum to 1 over a text."""
        mass = self._gate_mass(batch)
        return mass / (batch.member @ mass)[batch.text]

    def _gate_mass(self, batch: Batch) -> Tensor:
        """The numerators of each gate's softmax over a text."""
        logits = self.gate(batch.context)
        top = logits.new_empty(len(batch.member), FEATURES).scatter_reduce_(
            0, batch.text[:, None].expand_as(logits), logits.detach(), "amax", include_self=False
        )
        return (logits - top.index_select(0, batch.text)).exp()


class MetricsOnly(HeadNetwork):
    needs = METRICS

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.metrics = Mlp(len(METRICS), FEATURES)
        self.aggregate = Mlp(FEATURES, 1)

    def forward(self, batch: Batch) -> Tensor:
        return self.aggregate(batch.mean(self.metrics(batch.metrics)))[:, 0]


class HiddenOnly(HeadNetwork):
    needs = (HIDDEN,)

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.logit = Mlp(2 * width + 1, 1, hidden_layers=6)

    def forward(self, batch: Batch) -> Tensor:
        return batch.mean(self.logit(batch.context))[:, 0]
