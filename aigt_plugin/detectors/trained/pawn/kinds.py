"""The network of each detector that has a head."""

from typing import Any

import torch

from aigt_plugin.detectors.trained.pawn.network import (
    HeadNetwork,
    HiddenOnly,
    MetricsOnly,
    Weighted,
)
from aigt_plugin.detectors.trained.pawn.plus import Experts

NETWORKS: dict[str, Any] = {
    "pawn": Weighted,
    "pawn_plus": Experts,
    "pawn_mpn": MetricsOnly,
    "pawn_hsff": HiddenOnly,
}


def new_network(detector: str, width: int, seed: int) -> HeadNetwork:
    """Seeded, without touching the caller's random state."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return NETWORKS[detector](width)
