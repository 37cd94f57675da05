"""Detectors that learn from labelled texts."""
