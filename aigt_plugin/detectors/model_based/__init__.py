"""Detectors that run a pretrained model of their own."""
