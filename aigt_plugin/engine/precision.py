"""Choosing the fastest arithmetic that leaves a backbone's scores where float32 puts them."""

import logging

import torch
from torch import Tensor

from aigt_plugin.engine.backbone import Backbone
from aigt_plugin.engine.network import Network
from aigt_plugin.engine.probe import PASSAGES, PROBE_TOKENS
from aigt_plugin.engine.reduction import reduce_batch
from aigt_plugin.errors import AigtError

logger = logging.getLogger(__name__)

# Users are promised a drift of at most 0.05: the largest change of a score, over the scores'
# standard deviation. Among 120 texts that is up to eight times the probe's root-mean-square change,
# and a corpus has more.
_PROBE_LIMIT = 0.05 / 14

_COLUMNS = ("log_prob", "entropy", "variance", "log_temp_norm@0.8")


def network_for(backbone: Backbone, precision: str) -> Network:
    exact = Network(backbone, torch.float32)
    if precision in ("float16", "bfloat16"):
        named = Network(backbone, getattr(torch, precision), exact)
        if precision == "float16" and not probe_scores(backbone, named).isfinite().all():
            raise AigtError(f"{backbone.name} overflows float16. Choose another precision.")
        return named
    candidates = fast_types(backbone.device) if precision == "auto" else []
    if not candidates:
        return exact.packed()
    reference = probe_scores(backbone, exact)
    for dtype in candidates:
        try:
            fast = Network(backbone, dtype, exact)
            change = probe_scores(backbone, fast) - reference
        except RuntimeError as error:
            logger.info("%s does not run in %s: %s", backbone.name, dtype, error)
            continue
        if (change.square().mean(0).sqrt() <= _PROBE_LIMIT * reference.std(0)).all():
            return fast
        logger.info("%s drifts too far in %s", backbone.name, dtype)
    return exact.packed()


def fast_types(device: torch.device) -> list[torch.dtype]:
    """The half precisions that `device` multiplies in hardware, the most exact first."""
    if device.type == "cuda":
        recent = torch.cuda.get_device_capability(device) >= (8, 0)
        return [torch.float16, torch.bfloat16] if recent else [torch.float16]
    if device.type == "cpu":
        features = torch.cpu.get_capabilities()
        return [torch.bfloat16] if features.get("amx_bf16") or features.get("avx512_bf16") else []
    return []


def probe_scores(backbone: Backbone, network: Network) -> Tensor:
    """For each passage, the three quantities that the smooth detectors are built from."""
    batch = [passage.ids for passage in backbone.encode(PASSAGES, PROBE_TOKENS)]
    statistics = reduce_batch([network], batch, _COLUMNS)[0].cpu().double()
    scores = []
    for text in statistics.split([len(ids) for ids in batch], dim=1):
        log_prob, entropy, variance, log_temp_norm = text[:, :-1]
        surprise = (log_prob + entropy).sum() / variance.sum().sqrt()
        tempered = (log_temp_norm - log_prob / 4).mean()
        scores.append(torch.stack([log_prob.mean(), surprise, tempered]))
    return torch.stack(scores)
