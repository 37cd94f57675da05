"""Zero-shot detectors that need one pass of each of two models with one vocabulary.

The backbone is the scoring model p, and `second_model` the sampling model q.
"""

from torch import Tensor

from aigt_plugin.detectors.decorators import detector
from aigt_plugin.detectors.zero_shot.one_pass import TINY, z_score
from aigt_plugin.engine import TokenStats


def _log_cross_perplexity(tokens: TokenStats) -> Tensor:
    return tokens.with_last("cross_entropy").mean().clamp(min=TINY)


@detector(machine_is="low", needs=["pair_log_prob", "cross_entropy"])
def binoculars(tokens: TokenStats) -> Tensor:
    """Log-perplexity over the two models' log cross-perplexity."""
    return -tokens.pair_log_prob.mean() / _log_cross_perplexity(tokens)


@detector(machine_is="high", needs=["pair_log_prob", "cross_entropy", "cross_variance"])
def fast_detectgpt_pair(tokens: TokenStats) -> Tensor:
    """The log-likelihood as a z-score among the second model's samples."""
    return z_score(tokens.pair_log_prob, -tokens.cross_entropy, tokens.cross_variance)


@detector(machine_is="low", needs=["pair_log_prob", "pair_max_log_prob", "cross_entropy"])
def dna_detectllm(tokens: TokenStats) -> Tensor:
    """Binoculars, averaged over the text and its repair to the likeliest tokens."""
    both = tokens.pair_log_prob.mean() + tokens.pair_max_log_prob.mean()
    return -both / (2 * _log_cross_perplexity(tokens))


@detector(machine_is="high", needs=["pair_log_prob", "second_log_prob"])
def irm(tokens: TokenStats) -> Tensor:
    """The implicit reward: the text's log-likelihood ratio between the two models."""
    return (tokens.pair_log_prob - tokens.second_log_prob).sum()


@detector(
    machine_is="high",
    needs=["pair_log_prob", "second_log_prob", "discrepancy_mean", "discrepancy_variance"],
)
def lapd(tokens: TokenStats) -> Tensor:
    """The surprise-weighted likelihood ratio, as a z-score among the second model's samples."""
    discrepancy = -tokens.pair_log_prob * (tokens.pair_log_prob - tokens.second_log_prob)
    return z_score(discrepancy, tokens.discrepancy_mean, tokens.discrepancy_variance)
