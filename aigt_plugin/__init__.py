"""Measure and use detectors of AI-generated text.

Each import here is lazy, so that `aigt --help` and the start-up hook do not wait for torch.
"""

lazy from aigt_plugin.detectors import detector, text_detector
lazy from aigt_plugin.engine import statistic
lazy from aigt_plugin.errors import AigtError
lazy from aigt_plugin.scorer import Scorer
lazy from aigt_plugin.verdicts import Judge, calibrate, detect

__all__ = [
    "AigtError",
    "Judge",
    "Scorer",
    "calibrate",
    "detect",
    "detector",
    "statistic",
    "text_detector",
]
