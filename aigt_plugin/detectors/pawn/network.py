"""PAWN and its two ablations, on texts laid end to end with no padding."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from aigt_plugin.engine import HIDDEN, TokenStats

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
    """[N, 5]"""
    context: Tensor | None
    """[N, 2 * width + 1]: the hidden state at each position, that at the next, and the position."""

    @classmethod
    def of(
        cls,
        records: Sequence[TokenStats],
        needs: Sequence[str],
        device: torch.device,
        kept: Sequence[Tensor] | None = None,
    ) -> "Batch":
        """`kept` gives each text's positions. To leave one out is to set its gates to -inf."""
        kept = kept or [torch.arange(len(record)) for record in records]
        text = torch.repeat_interleave(torch.tensor([len(each) for each in kept]))
        starts = torch.tensor([0, *accumulate(len(record.ids) for record in records)])
        position = torch.cat(list(kept))
        rows = starts[text] + position
        metrics = context = None
        if METRICS[0] in needs:
            columns = [torch.cat([each.columns[name] for each in records]) for name in METRICS]
            metrics = torch.stack(columns, 1)[rows].to(device)
        if HIDDEN in needs:
            states = torch.cat([record.hidden for record in records]).to(device)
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


class Weighted(HeadNetwork):
    """PAWN: features of the metrics, summed with weights from hidden states and position."""

    needs = (*METRICS, HIDDEN)

    def __init__(self, width: int) -> None:
        super().__init__()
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
        super().__init__()
        self.metrics = Mlp(len(METRICS), FEATURES)
        self.aggregate = Mlp(FEATURES, 1)

    def forward(self, batch: Batch) -> Tensor:
        return self.aggregate(batch.mean(self.metrics(batch.metrics)))[:, 0]


class HiddenOnly(HeadNetwork):
    needs = (HIDDEN,)

    def __init__(self, width: int) -> None:
        super().__init__()
        self.logit = Mlp(2 * width + 1, 1, hidden_layers=6)

    def forward(self, batch: Batch) -> Tensor:
        return batch.mean(self.logit(batch.context))[:, 0]


NETWORKS: dict[str, type[Weighted] | type[MetricsOnly] | type[HiddenOnly]] = {
    "pawn": Weighted,
    "pawn_mpn": MetricsOnly,
    "pawn_hsff": HiddenOnly,
}


def new_network(detector: str, width: int, seed: int) -> HeadNetwork:
    """Seeded, without touching the caller's random state."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return NETWORKS[detector](width)
