"""The scores that human writing got from one pipeline, as a versioned file with no text in it."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat

from aigt_plugin.errors import AigtError
from aigt_plugin.files import atomic_write, require_writable
from aigt_plugin.locations import DEFAULT_DETECTOR
from aigt_plugin.measures.conformal import p_value, texts_needed
from aigt_plugin.schema import Schema
from aigt_plugin.verdicts.likeness import OutOfDistributionFilter
from aigt_plugin.verdicts.pipeline import Fingerprint

FORMAT = "aigt-calibration"
FORMAT_VERSIONS = (1, 2)
BUILT_IN = Path(__file__).parent / "builtin"
"""A file for each detector that has a built-in calibration."""

_LARGEST_FILE = 200_000_000


class Calibration(Schema):
    format: Literal["aigt-calibration"] = "aigt-calibration"
    version: Literal[1, 2] = 1
    fpr: float = Field(gt=0, lt=1)
    margin: float = Field(default=1, ge=1)
    """Multiplies each p-value, where the texts to be judged may be unlike the references."""
    description: str
    """What the references were, in the words of whoever made it."""
    texts: int
    detector: str
    backbone: str | None
    """None, in version 2, where the detector reads no backbone and the tokens are words."""
    settings: dict[str, Any]
    fingerprint: Fingerprint
    range: OutOfDistributionFilter
    scores: Annotated[dict[int, tuple[FiniteFloat, ...]], Field(min_length=1)]
    """By a length in tokens, the machine scores of the references that come near it or pass it."""

    @classmethod
    def load(
        cls, where: str | os.PathLike[str] = "builtin", detector: str = DEFAULT_DETECTOR
    ) -> Self:
        """`detector` chooses among the built-in calibrations."""
        path = _built_in(detector) if where == "builtin" else Path(where).expanduser()
        written = _read(path)
        if written.get("version") not in FORMAT_VERSIONS:
            raise AigtError(
                f"{path} has format version {written.get('version')}, and this release reads up to "
                f"version {FORMAT_VERSIONS[-1]}. Upgrade aigt-plugin."
            )
        return cls.parse(written, str(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(Path(path).expanduser()) as file:
            file.write(self.model_dump_json().encode() + b"\n")

    @property
    def scorer(self) -> str:
        """The detector, with its backbone if it has one."""
        return f"{self.detector} on {self.backbone}" if self.backbone else self.detector

    @property
    def window(self) -> int:
        """The most tokens that are scored at once."""
        return max(self.scores)

    @property
    def fewest(self) -> int:
        """The references at the length that has the fewest."""
        return min(map(len, self.scores.values()))

    def require_enough(self, fpr: float) -> None:
        if self.fewest < (needed := texts_needed(fpr / self.margin)):
            raise AigtError(
                f"A false-positive rate of {percent(fpr)} needs {needed:,} reference "
                f"texts of each length, and this calibration has {self.fewest:,} of its longest. "
                "Raise the rate, or make a calibration for it with `aigt calibrate`."
            )

    def p_value(self, score: float, tokens: int) -> float:
        """The larger of the p-values at the next shorter length and the next longer one."""
        shorter = max((n for n in self.scores if n <= tokens), default=min(self.scores))
        longer = min((n for n in self.scores if n >= tokens), default=self.window)
        larger = max(p_value(self._ascending[length], score) for length in (shorter, longer))
        return min(self.margin * larger, 1.0)

    @cached_property
    def _ascending(self) -> dict[int, np.ndarray]:
        return {length: np.sort(scores) for length, scores in self.scores.items()}


def checked_fpr(fpr: float) -> float:
    if not isinstance(fpr, int | float) or not 1e-6 <= fpr < 0.5:
        raise AigtError(
            f"fpr is a share from 1e-6 to under 0.5, such as 0.01 for 1% (got {fpr!r})."
        )
    return fpr


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def require_replaceable(path: Path) -> None:
    """A slip of the hand must not put a calibration in the place of an essay."""
    if (path := path.expanduser()).exists():
        try:
            _read(path)
        except AigtError:
            raise AigtError(f"{path} exists and is no calibration. Choose another name.") from None
    require_writable(path.parent)


def _built_in(detector: str) -> Path:
    paths = {path.stem: path for path in sorted(BUILT_IN.glob("*.json"))}
    if detector not in paths:
        raise AigtError(
            f"There is no built-in calibration for {detector}, only for {', '.join(paths)}. "
            "Make one with `aigt calibrate`, and give it as the calibration."
        )
    return paths[detector]


def _read(path: Path) -> dict[str, Any]:
    try:
        written = json.loads(path.read_bytes()) if path.stat().st_size <= _LARGEST_FILE else None
    except (OSError, ValueError, RecursionError) as error:
        raise AigtError(f"{path} is not a readable calibration: {error}") from None
    if not isinstance(written, dict) or written.get("format") != FORMAT:
        raise AigtError(f"{path} is not a calibration. `aigt calibrate` makes one.")
    return written
