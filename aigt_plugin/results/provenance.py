"""The provenance of a task's result and of a scorer: all that a reader needs, as plain data."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, PlainSerializer

from aigt_plugin.measures import ReportSpec
from aigt_plugin.results.published import Published

# A version goes up when a reader needs something that older files lack. See `migration.py`.
TASK_FORMAT = 2
SCORER_FORMAT = 1

_WITH_DEFAULTS = PlainSerializer(lambda model: model.model_dump(mode="json"))


class Record(BaseModel):
    """Keeps the keys that it does not declare, since detectors and corpora add facts."""

    model_config = ConfigDict(frozen=True, extra="allow")

    def as_dict(self) -> dict[str, Any]:
        """The record as users get it. A field that does not apply is left out."""
        return self.model_dump(exclude_unset=True)


class RowsOrigin(Record):
    """Where some rows are from."""

    file: str | None = None


class RowsRecord(RowsOrigin):
    """The rows that a fold tested, trained or validated on."""

    rows_in_file: int
    rows_selected: int
    """Before any sample was taken."""
    rows_used: int
    official: bool
    sampled: bool
    licence: str | None
    human: int
    machine: int


class StageRecord(Record):
    valid: RowsRecord
    train: RowsRecord | None = None
    """None when only thresholds were fitted."""


class DecompositionRecord(Record):
    """Says that a variant's published score is `term - slope * base`."""

    base: str
    """The label of the variant whose published score is the base."""
    slope: float
    sign: Literal[-1, 1]
    """The factor that turns the variant's machine score into its published score."""
    base_sign: Literal[-1, 1]
    title: str
    base_title: str
    term_title: str
    defaults: dict[str, Any]
    """By path, the default of each swept parameter that has one."""


class VariantRecord(Record):
    """One detector at one point of its sweep."""

    name: str
    """The detector's. It is only a name: the code may not be installed, and is never looked for."""
    parameters: dict[str, Any]
    """By path, its value of each setting that is swept."""
    length: int | None
    normalize: bool = False
    fitted_on: list[RowsOrigin] = []
    borrowed: bool = False
    """Whether it rests on a model that was trained elsewhere."""
    unfitted: bool = False
    """Whether it can learn, and had no rows to learn from."""


class Counts(Record):
    """Texts by class, and the confusion matrix if there is a threshold."""

    machine: int
    human: int
    unscored: int
    negatives: int
    tp: int | None = None
    fn: int | None = None
    fp: int | None = None
    tn: int | None = None


class OperatingPointRecord(Record):
    threshold: float
    fpr: float
    humans: int


class MeasuredVariant(VariantRecord):
    """A variant as one fold measured it."""

    decomposition: DecompositionRecord | None = None
    """None unless the detector declares one and its base ran too."""
    threshold_rule: Literal["natural", "fitted", "equal_error"] | None
    has_seen_test_rows: bool
    has_seen_held_out: dict[str, list[str]]
    """By facet, the held-out values that a borrowed model was trained on."""
    protocol: str
    threshold: float | None
    counts: Counts
    group_counts: dict[str, Counts]
    """By slice."""
    operating_points: dict[str, OperatingPointRecord]
    notes: dict[str, str]
    """By metric, why it has no value."""


class FoldRecord(Record):
    name: str | None
    """The value that is left out, in a task with `leave_one_out`."""
    slice: str | None = None
    """The slice under which such a task reports this fold."""
    test: RowsRecord
    skipped: str | None
    """Why the fold did not run."""
    lacks: str | None
    """The class that its test rows lack, in words."""
    texts_cut: int = 0
    detectors: dict[str, MeasuredVariant] = {}
    """By label."""
    stages: list[StageRecord] = []

    def rows_by_role(self) -> Iterator[tuple[Literal["test", "training"], RowsRecord]]:
        yield "test", self.test
        for stage in self.stages:
            yield from (("training", rows) for rows in (stage.valid, stage.train) if rows)


class Provenance(Record):
    """The settings and the backbone. A run in which no detector reads a backbone has none."""

    version: int
    aigt_plugin: str
    settings: dict[str, Any]
    notes: list[str]
    backbone: str | None = None
    revision: str | None = None
    adapter: Any = None
    weights_sha256: str | None = None
    device: str | None = None
    precision: str | None = None
    max_tokens: int | None = None
    models: dict[str, str] | None = None
    """By role, when there is a second model."""
    second_revision: str | None = None
    second_precision: str | None = None


class ScorerProvenance(Provenance):
    detectors: dict[str, VariantRecord]
    """By label."""


class TaskProvenance(Provenance):
    folds: list[FoldRecord]
    official_data: bool
    official: bool
    caveats: list[str]
    """Each way in which the result is not the benchmark's own."""
    report: Annotated[ReportSpec, _WITH_DEFAULTS]
    published: list[Annotated[Published, _WITH_DEFAULTS]]
    licence: str | None
    citation: str | None
