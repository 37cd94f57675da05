"""Runs a declared task: select, fit, score, measure."""
