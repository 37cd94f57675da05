"""PAWN: a small network that weighs a frozen backbone's per-token metrics."""
