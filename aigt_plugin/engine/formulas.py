"""The built-in statistics: every number that is taken from a next-token distribution."""

import torch
from torch import Tensor

from aigt_plugin.engine.statistics import Tile, statistic

_GROUP = 32


@statistic()
def log_prob(p: Tile) -> Tensor:
    return p.log_prob_of(p.target)


@statistic()
def repeat_log_prob(p: Tile) -> Tensor:
    return p.log_prob_of(p.read)


@statistic()
def max_log_prob(p: Tile) -> Tensor:
    return -p.log_total


@statistic()
def entropy(p: Tile) -> Tensor:
    return p.log_total - p.mean_shifted


@statistic()
def variance(p: Tile) -> Tensor:
    """The variance of ln p(v) under p."""
    return p.variance(p.shifted, p.mean_shifted)


@statistic()
def rank(p: Tile) -> Tensor:
    """1 + the count of strictly likelier tokens."""
    return p.compared_with_target(torch.gt).sum(-1) + 1


@statistic()
def rank_quantile(p: Tile) -> Tensor:
    """The share of the vocabulary that is at least as likely as the target."""
    return p.at_least_target.mean(-1)


@statistic()
def top_p(p: Tile) -> Tensor:
    """The probability of all tokens that are at least as likely as the target."""
    return p.mean(p.at_least_target)


@statistic(setting="temperature")
def log_temp_norm(p: Tile, temperature: float) -> Tensor:
    """ln of the sum over v of p(v) ** (1 / temperature)."""
    return (p.shifted * (1 / temperature)).exp_().sum(-1).log() - p.log_total / temperature


@statistic(setting="topk.k")
def log_top_mass(p: Tile, k: int) -> Tensor:
    """The k likeliest tokens lie in the k groups with the highest peaks, so only those are read."""
    count = p.mass.shape[-1] // _GROUP
    groups, rest = (
        p.mass[:, : _GROUP * count].unflatten(1, (_GROUP, count)),
        p.mass[:, _GROUP * count :],
    )
    best = groups.amax(1).topk(min(k, count), sorted=False).indices
    in_best = groups.gather(2, best[:, None].expand(-1, _GROUP, -1)).flatten(1)
    candidates = torch.cat([in_best, rest], 1)
    top = candidates.topk(min(k, candidates.shape[-1]), sorted=False).values
    return top.sum(-1).log() - p.log_total


@statistic(pair=True)
def pair_log_prob(p: Tile, q: Tile) -> Tensor:
    return log_prob(p)


@statistic(pair=True)
def pair_max_log_prob(p: Tile, q: Tile) -> Tensor:
    return max_log_prob(p)


@statistic(pair=True)
def second_log_prob(p: Tile, q: Tile) -> Tensor:
    return log_prob(q)


@statistic(pair=True)
def cross_entropy(p: Tile, q: Tile) -> Tensor:
    """Minus the mean of ln p(v) under q."""
    if "cross_entropy" not in p.known:
        p.known["cross_entropy"] = -q.mean(p.log_probs)
    return p.known["cross_entropy"]


@statistic(pair=True)
def cross_variance(p: Tile, q: Tile) -> Tensor:
    """The variance of ln p(v) under q."""
    return q.variance(p.log_probs, -cross_entropy(p, q))


def _discrepancy(p: Tile, q: Tile) -> tuple[Tensor, Tensor]:
    """LAPD's g(v) = -ln p(v) * (ln p(v) - ln q(v)), and its mean under q."""
    if "discrepancy" not in p.known:
        p.known["discrepancy"] = (q.log_probs - p.log_probs).mul_(p.log_probs)
        p.known["discrepancy_mean"] = q.mean(p.known["discrepancy"])
    return p.known["discrepancy"], p.known["discrepancy_mean"]


@statistic(pair=True)
def discrepancy_mean(p: Tile, q: Tile) -> Tensor:
    return _discrepancy(p, q)[1]


@statistic(pair=True)
def discrepancy_variance(p: Tile, q: Tile) -> Tensor:
    return q.variance(*_discrepancy(p, q))
