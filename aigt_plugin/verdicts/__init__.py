"""Verdicts on documents, at a false-positive rate that a calibration on human writing states."""

from aigt_plugin.verdicts.calibrating import calibrate
from aigt_plugin.verdicts.calibration import Calibration
from aigt_plugin.verdicts.judge import Judge, Verdict, detect

__all__ = ["Calibration", "Judge", "Verdict", "calibrate", "detect"]
