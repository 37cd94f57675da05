"""`TokenStats`, or texts, to scores."""

from aigt_plugin.detectors.base import Detector, TextDetector, TokenDetector, detector
from aigt_plugin.detectors.catalog import detector_class, detector_names
from aigt_plugin.detectors.resources import Resources

__all__ = [
    "Detector",
    "Resources",
    "TextDetector",
    "TokenDetector",
    "detector",
    "detector_class",
    "detector_names",
]
