"""The contract that every detector keeps, ours and anyone else's."""

import sys
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, cast

import numpy as np

from aigt_plugin.detectors.heads import Head, TrainingRecord
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.detectors.training_data import Labelled, Stage
from aigt_plugin.engine import STATES, TokenStats
from aigt_plugin.engine.statistics import Statistic, defined_beside, statistic_named
from aigt_plugin.errors import AigtError
from aigt_plugin.schema import Schema
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features


class Unavailable(AigtError):
    """The detector cannot run here. If the user did not name it, it is left out with a note."""


class Decomposition(NamedTuple):
    """Says that a published score is `term - slope * base`, so a report can plot the two apart."""

    base: str
    """The name of the detector whose score is the base."""
    base_title: str
    term_title: str
    slope: Callable[[Mapping[str, Any]], float]
    """From the settings, as JSON."""
    title: str | None = None
    """The chart's, if the two terms' titles do not make a good one."""


class Legend(NamedTuple):
    """How the page of verdicts shades tokens by their values, which are higher for machine text."""

    title: str
    meaning: str
    edges: tuple[float, ...]
    bins: dict[str, str]
    """The CSS colour of each bin that the edges make, by its caption."""


class TrainingRead(NamedTuple):
    """Rows whose features `fit` will read, so that a run can state its cost and share the work."""

    rows: Any
    columns: frozenset[str]
    epochs: int = 0


class Detector(ABC):
    """A detector at one value of each setting. Making one is cheap: models are loaded later.

    Before it scores, it gets one call of `fit`, or of `load` if the user gave it a head.
    Scores are the published statistic with its published sign, and NaN where there is none.
    """

    name: str
    machine_is: Literal["low", "high"] = "high"
    natural_threshold: float | None = None
    stepped = False
    """Whether a tiny change of a logit can make its score jump. Needing `rank` implies it."""
    normalizes = False
    """Whether it reads normalised text. The setting `normalize` overrides this."""
    decomposition: ClassVar[Decomposition | None] = None

    config_class: ClassVar[type[Schema] | None] = None
    """Its parameters. An instance has their values as `self.config`."""
    config_name: ClassVar[str | None] = None
    """The setting that holds them, if that is not `name`."""
    config_is_recipe: ClassVar[bool] = False
    """Whether their defaults are a paper's, so that a result with others gets a caveat."""
    config_is_for_training: ClassVar[bool] = False
    """Whether only training reads them, so that a head need not restore them."""

    settings_read: ClassVar[tuple[str, ...]] = ()
    """The run-wide settings that it reads for itself, and so follows through a sweep."""

    learns = False
    """Whether `fit` reads training rows, when there are some."""
    must_be_trained = False
    """Whether it needs either those rows or a head."""
    fine_tunes = False
    """Whether `fit` can go on from what `load` read, as the setting `init_head` asks."""
    built_in_head: ClassVar[Path | None] = None
    """The head to use when there is no other, and nothing to train on."""

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self.settings, self.resources = settings, resources
        if self.config_class is not None:
            self.config: Any = settings.value_of(self.section())
        if settings.normalize is not None:
            self.normalizes = settings.normalize
        self.provenance: dict[str, Any] = {}
        """Whatever a reader of the result must know, as JSON: checkpoints, heads, choices."""
        self.seen: list[dict[str, list[str]]] = []
        """For each model that was trained elsewhere, the facet values that it was trained on."""
        self.seen_texts = np.empty(0, np.uint64)
        """The content hashes of some texts that those models were trained on."""
        self.given_heads: list[Head] = []
        """The heads that the user gave it to use frozen."""
        self.init_head: Head | None = None
        self.training_logs: list[dict[str, Any]] = []
        """For each stage, whatever `fit` wants a saved head to record."""
        self.training_record: TrainingRecord | None = None
        """What it was fitted on in this run."""

    @classmethod
    def section(cls) -> str:
        """The name of the setting that holds its parameters."""
        return cls.config_name or cls.name

    @classmethod
    def implementation(cls) -> Any:
        """The class or function that its author wrote."""
        return cls

    @classmethod
    def statistics(cls) -> dict[str, Statistic]:
        """The statistics that it needs of the backbone, by name."""
        return {}

    @classmethod
    def parameter_paths(cls) -> list[str]:
        """The settings of its statistics, then its own parameters. Any of them can be swept."""
        paths = [statistic.setting for statistic in cls.statistics().values() if statistic.setting]
        paths += cls.settings_read
        if cls.config_class is not None:
            paths += [f"{cls.section()}.{name}" for name in cls.config_class.model_fields]
        return list(dict.fromkeys(paths))

    @property
    def columns(self) -> frozenset[str]:
        """What it needs of the backbone, under the names that the engine and the store use."""
        return frozenset()

    def fit(self, stages: Sequence[Stage]) -> None:  # noqa: B027
        """Get ready to score. `stages` is empty when there is nothing to learn from."""

    @classmethod
    def require_savable(cls) -> None:
        if cls.save is Detector.save or cls.load is Detector.load:
            raise AigtError(f"{cls.name} has no head: its class needs the methods save and load.")

    def save(self, folder: Path) -> None:
        """Write what `fit` has learnt into `folder`, which is empty."""
        self.require_savable()

    def load(self, folder: Path) -> None:
        """Get ready to score from the files that `save` wrote."""
        self.require_savable()

    def untrained(self, stages: Sequence[Stage]) -> Sequence[Stage]:
        """The stages whose rows `fit` will read: none that it has a stored result for."""
        return stages

    def epochs(self, stage: Stage) -> int:
        """How often it trains a network through a stage's features, for the estimate of time."""
        return 0

    def training_reads(self, stages: Sequence[Stage]) -> Iterator[TrainingRead]:
        for stage in self.untrained(stages):
            yield TrainingRead(stage.train, self.columns, self.epochs(stage))
            yield TrainingRead(stage.valid, self.columns)

    def reading[R: Labelled | Stage](self, rows: R) -> R:
        """Rows, or a stage, as this detector reads them."""
        return cast(R, rows.normalized) if self.normalizes else rows

    def described(self) -> dict[str, Any]:
        """Its entry in a result's provenance."""
        return {"name": self.name, "normalize": self.normalizes, "fitted_on": []} | self.provenance

    def has_seen(self, rows: Labelled) -> bool:
        """Whether a model that was trained elsewhere is known to have had one of these texts."""
        versions = [rows, self.reading(rows)]
        return any(np.isin(self.seen_texts, version.contents).any() for version in versions)


def checked_needs(needs: Any) -> tuple[str, ...]:
    if isinstance(needs, str) or not needs or not all(isinstance(name, str) for name in needs):
        raise AigtError(f'needs is a list of statistics, such as ["log_prob"] (got {needs!r}).')
    return tuple(needs)


class TokenDetector(Detector):
    """A detector that reads the backbone's record of a text, which all such detectors share."""

    needs: Sequence[str]
    """The names of statistics and states."""
    weighs_tokens = False
    """Whether `score_tokens` gives weights, which average 1, and not evidence."""
    legend: ClassVar[Legend | None] = None
    local_statistics: ClassVar[dict[str, Any]] = {}
    """By name, the statistics that were defined in the same call of a function as it was."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.local_statistics = cls.local_statistics | defined_beside(cls.implementation())

    @classmethod
    def statistics(cls) -> dict[str, Statistic]:
        return cls._statistics_among(checked_needs(cls.needs)) if hasattr(cls, "needs") else {}

    @classmethod
    def _statistics_among(cls, needs: Sequence[str]) -> dict[str, Statistic]:
        module = getattr(sys.modules.get(cls.__module__), "__dict__", {})
        namespace = getattr(cls.implementation(), "__globals__", module)
        namespace = ChainMap(cls.local_statistics, namespace)
        return {name: statistic_named(name, namespace) for name in needs if name not in STATES}

    @property
    def columns(self) -> frozenset[str]:
        needs = checked_needs(getattr(self, "needs", None))
        statistics = self._statistics_among(needs).values()
        columns = [statistic.column(self.settings.value_of) for statistic in statistics]
        return frozenset(columns).union(name for name in needs if name in STATES)

    @property
    def features(self) -> Features:
        return self.resources.features(self.settings)

    def records(self, texts: Sequence[str]) -> Iterator[tuple[int, TokenStats]]:
        """The index and record of each text that has a scored token, in no fixed order."""
        columns = self.columns
        for index, record in self.features.stream(texts, columns):
            if len(record):
                yield index, record.only(columns)

    @abstractmethod
    def score(self, records: Sequence[TokenStats], texts: Sequence[str]) -> Iterable[float]:
        """A score for each record, all of which have at least one scored token."""

    def score_tokens(self, record: TokenStats) -> Sequence[float] | None:
        """A value for each scored token, if the detector has such values."""
        return None


class TextDetector(Detector):
    """A detector that reads the texts for itself."""

    @abstractmethod
    def score(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each text's score, the count of tokens that it rests on, and whether it was cut."""


class RowDetector(Detector):
    """A detector that has scores for a task's rows by their ids, and so for no other text."""

    @abstractmethod
    def score(self, rows: Any) -> np.ndarray:
        """Each row's score."""

    @abstractmethod
    def check_rows(self, test: Any, valid: Any | None) -> bool:
        """Refuse rows that it has no entry for. Returns whether it covers the validation rows."""
