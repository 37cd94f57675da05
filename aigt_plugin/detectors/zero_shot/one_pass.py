"""Zero-shot detectors that need one pass of one model."""

import math

import torch
from pydantic import Field
from torch import Tensor

from aigt_plugin.detectors.base import Decomposition, Legend
from aigt_plugin.detectors.decorators import detector
from aigt_plugin.engine import TokenStats
from aigt_plugin.schema import Schema
from aigt_plugin.settings import Settings

TINY = 1e-12
"""Stands in for a denominator of 0, which a perfectly predicted text gives."""


def z_score(values: Tensor, means: Tensor, variances: Tensor) -> Tensor:
    """Of a sum of independent terms."""
    return (values.sum() - means.sum()) / variances.sum().clamp(min=TINY).sqrt()


def tempered_odds(tokens: TokenStats, settings: Settings) -> Tensor:
    """Each token's log odds of pure sampling against temperature sampling."""
    assert isinstance(settings.temperature, float)
    slope = 1 / settings.temperature - 1
    return tokens.log_temp_norm - slope * tokens.log_prob


@detector(
    machine_is="low", needs=["log_prob", "log_temp_norm"], threshold=0, by_token=tempered_odds
)
def temptest(tokens: TokenStats, settings: Settings) -> Tensor:
    """Per-token log odds of pure sampling against temperature sampling."""
    return tempered_odds(tokens, settings).mean()


temptest.decomposition = Decomposition(
    base="log_likelihood",
    base_title="Mean log-likelihood",
    term_title="Mean log TempNorm",
    slope=lambda settings: 1 / settings["temperature"] - 1,
    title="Likelihood and TempNorm",
)
temptest.legend = Legend(
    title="TempTest's evidence",
    meaning="Whether a token suits a machine that favours likely words, or freer choice.",
    edges=(-1, -0.3, 0, 0.15),
    bins={
        "much freer": "#a9cdf3",
        "freer": "#dbeafb",
        "even": "none",
        "machine-like": "#ffe1bf",
        "most machine-like": "#ffc98f",
    },
)


class TopK(Schema):
    k: int = Field(default=50, ge=1)
    min_run: int = Field(default=30, ge=1)


def top_k_runs(rank: Tensor, topk: TopK) -> list[slice]:
    """The maximal runs of at least `topk.min_run` positions that all rank within `topk.k`."""
    inside = torch.nn.functional.pad((rank <= topk.k).int(), (1, 1))
    edges = inside.diff().nonzero().view(-1, 2).tolist()
    return [slice(start, stop) for start, stop in edges if stop - start >= topk.min_run]


@detector(machine_is="low", needs=["rank", "log_top_mass"])
def topk_test(tokens: TokenStats, settings: Settings) -> Tensor | None:
    """Mean log mass of the top k tokens, over long runs that never leave the top k."""
    runs = [tokens.log_top_mass[run] for run in top_k_runs(tokens.rank, settings.value_of("topk"))]
    return torch.cat(runs).mean() if runs else None


# The statistic `log_top_mass` reads `topk.k` too, whichever detector needs it.
topk_test.config_class, topk_test.config_name, topk_test.config_is_recipe = TopK, "topk", True


@detector(machine_is="high", needs=["log_prob", "entropy", "variance"])
def fast_detectgpt(tokens: TokenStats) -> Tensor:
    """The log-likelihood as a z-score among the model's own samples."""
    return z_score(tokens.log_prob, -tokens.entropy, tokens.variance)


@detector(machine_is="high", needs=["log_prob"], by_token=lambda tokens: tokens.log_prob)
def log_likelihood(tokens: TokenStats) -> Tensor:
    """Mean log-probability of a token."""
    return tokens.log_prob.mean()


@detector(machine_is="high", needs=["entropy"])
def entropy(tokens: TokenStats) -> Tensor:
    """Mean entropy of the next-token distribution. It often scores below chance."""
    return tokens.entropy.mean()


@detector(machine_is="high", needs=["rank"])
def rank(tokens: TokenStats) -> Tensor:
    """Minus the mean rank of a token."""
    return -tokens.rank.mean()


@detector(machine_is="high", needs=["rank"])
def log_rank(tokens: TokenStats) -> Tensor:
    """Minus the mean log-rank of a token."""
    return -tokens.rank.log().mean()


_LRR_CEILING = 1e6


@detector(machine_is="high", needs=["log_prob", "rank"])
def lrr(tokens: TokenStats) -> Tensor | float:
    """Mean negative log-likelihood over mean log-rank."""
    mean_log_rank = tokens.rank.log().mean()
    if mean_log_rank == 0:
        return _LRR_CEILING
    return (-tokens.log_prob.mean() / mean_log_rank).clamp(max=_LRR_CEILING)


@detector(machine_is="high", needs=["repeat_log_prob"])
def telescope(tokens: TokenStats) -> Tensor:
    """Mean cost of repeating the token just read."""
    return -tokens.repeat_log_prob.mean()


@detector(machine_is="high", needs=["log_prob"])
def specdetect(tokens: TokenStats) -> Tensor | None:
    """Minus the spectral energy of the log-probabilities."""
    if len(tokens) < 4:  # Only the constant bin is left, and its 0 would be the most-machine score.
        return None
    spectrum = torch.fft.rfft(tokens.log_prob - tokens.log_prob.mean(), norm="forward")
    return -spectrum[: len(tokens) // 2].abs().square().sum()


_WINDOW, _SCALES, _BINS_PER_TOKEN = 3, 5, 10


@detector(machine_is="high", needs=["log_prob"], stepped=True)
def lastde(tokens: TokenStats) -> Tensor | None:
    """Mean log-probability over the spread of its multiscale diversity entropy."""
    if len(tokens) < _WINDOW + _SCALES:
        return None
    log_prob, bins, entropies = tokens.log_prob, _BINS_PER_TOKEN * len(tokens), []
    for scale in range(1, _SCALES + 1):
        orbits = log_prob.unfold(0, scale, 1).mean(1).unfold(0, _WINDOW, 1)
        cosines = torch.cosine_similarity(orbits[:-1], orbits[1:]).clamp(-1, 1)
        shares = cosines.histc(bins, -1, 1) / len(cosines)
        entropies.append(torch.special.entr(shares).sum() / math.log(bins))
    spread = torch.stack(entropies).std()
    return log_prob.mean() / spread if spread > 0 else None
