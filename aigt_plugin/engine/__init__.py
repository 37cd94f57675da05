"""Texts to `TokenStats`: one pass of the backbone, one reduction of the vocabulary."""

from aigt_plugin.engine import formulas  # noqa: F401  Importing them registers them.
from aigt_plugin.engine.backbone import Backbone
from aigt_plugin.engine.engine import Engine
from aigt_plugin.engine.identity import Identity
from aigt_plugin.engine.statistics import STATISTICS, Tile, statistic
from aigt_plugin.engine.token_stats import HIDDEN, MIDDLE, STATES, TokenStats

__all__ = [
    "HIDDEN",
    "MIDDLE",
    "STATES",
    "STATISTICS",
    "Backbone",
    "Engine",
    "Identity",
    "Tile",
    "TokenStats",
    "statistic",
]
