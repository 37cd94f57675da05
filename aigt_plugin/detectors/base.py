"""What a detector is, and the decorator that makes one from a formula."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, ClassVar, Literal, Protocol, Self, TypeVar, cast

import numpy as np
from torch import Tensor

from aigt_plugin.detectors.resources import Resources
from aigt_plugin.engine import STATES, STATISTICS, TokenStats
from aigt_plugin.errors import AigtError
from aigt_plugin.settings import Settings


class Labelled(Protocol):
    """Rows to learn from. A label of 1 is machine."""

    @property
    def texts(self) -> Sequence[str]: ...
    @property
    def labels(self) -> np.ndarray: ...
    @property
    def contents(self) -> np.ndarray: ...
    @property
    def facets(self) -> Any: ...
    @property
    def provenance(self) -> dict[str, Any]: ...
    @property
    def normalized(self) -> Self: ...
    def take(self, indices: Any) -> Labelled: ...


class Stage(Protocol):
    """One round of training. A later stage goes on from the one before."""

    @property
    def train(self) -> Labelled: ...
    @property
    def valid(self) -> Labelled: ...
    @property
    def epochs(self) -> int | None: ...
    @property
    def normalized(self) -> Self: ...


R = TypeVar("R", bound=Labelled | Stage)


class Unavailable(AigtError):
    """The detector cannot run here. If the user did not name it, it is left out with a note."""


class Detector(ABC):
    """Making one is cheap and checks its settings; models are loaded in `fit` or `score`.

    Scores are the published statistic with its published sign, and NaN where there is none.
    """

    name: ClassVar[str]
    machine_is: ClassVar[Literal["low", "high"]] = "high"
    natural_threshold: ClassVar[float | None] = None
    stepped: ClassVar[bool] = False
    """Whether a tiny change of a logit can make its score jump. Needing `rank` implies it."""

    normalizes = False
    """Whether it reads normalised text. The setting `normalize` overrides this."""
    learns = False
    """Whether `fit` reads training rows, when there are some."""
    must_be_trained = False
    """Whether it is nothing without them, as it has no saved form."""
    has_epochs = False
    """Whether it reads their features once an epoch, which a run's plan must allow time for."""

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self.settings, self.resources = settings, resources
        if settings.normalize is not None:
            self.normalizes = settings.normalize
        self.provenance: dict[str, Any] = {}
        """Whatever a reader of the result must know, as JSON: checkpoints, heads, choices."""
        self.seen: list[dict[str, list[str]]] = []
        """For each model that was trained elsewhere, the facet values that it was trained on."""
        self.seen_texts = np.empty(0, np.uint64)
        """The content hashes of some texts that those models were trained on."""

    def reading(self, rows: R) -> R:
        """Rows, or a stage, as this detector reads them."""
        return cast(R, rows.normalized) if self.normalizes else rows

    def described(self) -> dict[str, Any]:
        """Its entry in a result's provenance."""
        return {"name": self.name, "normalize": self.normalizes, "fitted_on": []} | self.provenance

    def has_seen(self, rows: Labelled) -> bool:
        """Whether a model that was trained elsewhere is known to have had one of these texts."""
        versions = [rows, self.reading(rows)]
        return any(np.isin(self.seen_texts, each.contents).any() for each in versions)

    def untrained(self, stages: Sequence[Stage]) -> Sequence[Stage]:
        """The stages whose rows `fit` will read: none that it has a stored result for."""
        return stages

    def fit(self, stages: Sequence[Stage]) -> None:  # noqa: B027
        """Called once before scoring. `stages` is empty when there is nothing to learn from."""


class TokenDetector(Detector):
    """Reads the backbone's record of a text, which it shares with all others of its kind."""

    needs: tuple[str, ...]

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(_column(name, self.settings) for name in self.needs)

    @abstractmethod
    def score(self, records: Sequence[TokenStats], texts: Sequence[str]) -> Iterable[float]:
        """Each record has at least one scored token."""


class TextDetector(Detector):
    """Reads the texts for itself."""

    @abstractmethod
    def score(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each text's score, the count of tokens that it rests on, and whether it was cut."""


Formula = Callable[[TokenStats, Settings], Tensor | float | None]


def detector(
    *,
    machine_is: Literal["low", "high"],
    needs: Sequence[str],
    threshold: float | None = None,
    stepped: bool = False,
) -> Callable[[Formula], type[TokenDetector]]:
    """Turn a function of one text's statistics into a detector of the function's name.

    The function returns None for a text that has no score. `threshold` is the natural one.
    """

    def build(formula: Formula) -> type[TokenDetector]:
        def score(self: TokenDetector, records: Sequence[TokenStats], texts: Any) -> list[float]:
            columns = self.columns
            values = (formula(record.only(columns), self.settings) for record in records)
            return [math.nan if value is None else float(value) for value in values]

        members = {
            "name": formula.__name__,
            "machine_is": machine_is,
            "natural_threshold": threshold,
            "needs": tuple(needs),
            "stepped": stepped,
            "score": score,
            "__doc__": formula.__doc__,
            "__module__": formula.__module__,
        }
        return type(formula.__name__, (TokenDetector,), members)

    return build


def require_both_classes(labels: np.ndarray, what: str) -> None:
    machine = int(np.sum(labels))
    if machine in (0, len(labels)):
        raise AigtError(
            f"{what} needs both human and machine texts, and has {len(labels) - machine:,} human "
            f"and {machine:,} machine."
        )


def counted(rows: Labelled) -> dict[str, Any]:
    """The rows' provenance, with the size of each class."""
    machine = int(np.count_nonzero(rows.labels))
    return {**rows.provenance, "human": len(rows.labels) - machine, "machine": machine}


def class_weights(labels: np.ndarray) -> np.ndarray:
    """By label, the weights that make both classes count alike and average 1 over the rows."""
    return len(labels) / (2 * np.bincount(labels, minlength=2))


def stage_digest(stage: Stage, max_tokens: int) -> str:
    """Of all that training reads."""
    digest = hashlib.sha256(repr([stage.epochs, len(stage.train.labels), max_tokens]).encode())
    for rows in (stage.train, stage.valid):
        digest.update(rows.labels.astype(np.int8).tobytes() + rows.contents.astype("<u8").tobytes())
    return digest.hexdigest()


def _column(name: str, settings: Settings) -> str:
    if name in STATES:
        return name
    if name not in STATISTICS:
        raise AigtError(f"Unknown statistic {name!r}; the valid ones are {', '.join(STATISTICS)}.")
    setting = STATISTICS[name].setting
    return name if setting is None else f"{name}@{attrgetter(setting)(settings)}"
