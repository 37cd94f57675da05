"""Scores and labels to figures.

A label of 1 is machine, a higher score is more machine-like, NaN is a text with no score, and a
text is flagged when its score is at or above the threshold.
"""

from aigt_plugin.measures.breakdown import Figures, figures
from aigt_plugin.measures.catalog import MEASURES
from aigt_plugin.measures.estimate import Estimate, average
from aigt_plugin.measures.raid import unit_interval
from aigt_plugin.measures.significance import Comparison, binomial_interval, mcnemar, paired_auroc
from aigt_plugin.measures.spec import ReportSpec
from aigt_plugin.measures.thresholds import equal_error_threshold, fit_threshold

__all__ = [
    "MEASURES",
    "Comparison",
    "Estimate",
    "Figures",
    "ReportSpec",
    "average",
    "binomial_interval",
    "equal_error_threshold",
    "figures",
    "fit_threshold",
    "mcnemar",
    "paired_auroc",
    "unit_interval",
]
