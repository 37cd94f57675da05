"""`aigt report`."""


def report() -> None:
    """Turn lm-eval's output folders into a leaderboard."""
