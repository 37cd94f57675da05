"""Detectors: from the backbone's statistics, or from texts, to scores."""

from aigt_plugin.detectors.base import Detector, TextDetector, TokenDetector
from aigt_plugin.detectors.catalog import detector_class, detector_names
from aigt_plugin.detectors.configuration import read_settings
from aigt_plugin.detectors.decorators import detector, text_detector
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.schema import Schema as Config

__all__ = [
    "Config",
    "Detector",
    "Resources",
    "TextDetector",
    "TokenDetector",
    "detector",
    "detector_class",
    "detector_names",
    "read_settings",
    "text_detector",
]
