"""Detectors that are formulas of the backbone's statistics, with nothing to train."""
