"""Where this package finds and keeps its files, and the defaults that `--help` shows."""

import os
from pathlib import Path

DEFAULT_MODEL = "openai-community/gpt2"
DEFAULT_DETECTOR = "blend"
DEFAULT_FPR = 0.01


def bundled(name: str) -> Path:
    """The `tasks` or `metrics` folder: inside an installed package, beside a checked-out one."""
    package = Path(__file__).parent
    installed = package / "_bundled" / name
    return installed if installed.is_dir() else package.parent / name


def cache_dir() -> Path:
    """The folder for features, trained heads, generated text and downloads."""
    if chosen := os.environ.get("AIGT_CACHE_DIR"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "aigt"


def data_dir() -> Path | None:
    """The user's folder of benchmark files, which is looked in before any download."""
    chosen = os.environ.get("AIGT_DATA_DIR")
    return Path(chosen).expanduser() if chosen else None
