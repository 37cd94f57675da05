"""From a declared task to the rows that train, validate and test."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from aigt_plugin.corpora import Library, Rows, Stage, sample
from aigt_plugin.corpora.rows import HUMAN, MACHINE
from aigt_plugin.corpora.sampling import among, split_off
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.fold_values import refuse_other_spellings, refuse_unknown_values
from aigt_plugin.protocol.selection import Catalogue, in_part, matching
from aigt_plugin.protocol.spec import Selection, StageSpec, TaskSpec, Values, merged

__all__ = ["Fold", "Library", "Rows", "Stage", "select", "select_training"]

MAX_FOLDS = 100
# RAID sets a threshold for each domain on its clean humans, and 1% of them must be a whole text.
RAID_HUMANS_PER_DOMAIN = 100
# Results on these compare with published ones only if their repeated texts stay where they are.
_KEPT_AS_PUBLISHED = {"mage", "m4"}


@dataclass(frozen=True)
class Fold:
    name: str | None
    test: Rows
    stages: list[Stage]
    held_out: dict[str, list[str]]


def select(
    spec: TaskSpec,
    library: Library,
    *,
    base: Path | None = None,
    limit: float | None = None,
    train_limit: int | None = None,
    seed: int = 0,
    fit: bool = True,
    learn: bool = True,
) -> list[Fold]:
    """One fold, or one for each value of `leave_one_out`.

    `base` is the folder of the task's YAML. A `limit` under 1 is a share. Without `fit`, or
    with a `train_limit` of 0, no training file is needed. Without `learn`, only thresholds are
    fitted, so training rows are left out where the validation rows can be had without them.
    """
    if not spec.files:
        raise AigtError("this task has no `files` to select rows from")
    catalogue = Catalogue(spec, library, base)
    declared = spec.stages()
    excluded = declared[0].train.exclude if declared and declared[0].train else {}
    fitted = declared if fit and train_limit != 0 else []
    # Without `learn`, a training file beside a validation file need not exist.
    used = [spec.test_selection(), *(stage.valid for stage in fitted)]
    used += [stage.train for stage in fitted if learn or not stage.valid]
    refuse_unknown_values(catalogue, list(filter(None, used)))
    folds = []
    for name, test, left_out in _tests(catalogue):
        stages = [
            _stage(catalogue, stage, test, left_out, train_limit, seed, learn) for stage in fitted
        ]
        unseen = merged(excluded, left_out, spec.held_out)
        held_out = {facet: list(values) for facet, values in unseen.items()}
        sampled = _sampled(catalogue, spec.test_selection(), test, limit, seed)
        folds.append(Fold(name, sampled, stages, held_out))
    return folds


def select_training(
    spec: TaskSpec,
    library: Library,
    *,
    base: Path | None = None,
    train_limit: int | None = None,
    seed: int = 0,
) -> list[Stage]:
    """The task's training rows, for which no test file is needed.

    A task with `leave_one_out` has no one fold to train for, so nothing is left out.
    """
    if not spec.files or train_limit == 0:
        return []
    catalogue = Catalogue(spec, library, base)
    refuse_unknown_values(catalogue, spec.fitting_selections())
    stages = []
    for stage in spec.stages():
        test = catalogue.rows(spec.test_selection()) if _meets_test(catalogue, stage) else None
        stages.append(_stage(catalogue, stage, test, {}, train_limit, seed))
    return stages


def _meets_test(catalogue: Catalogue, stage: StageSpec) -> bool:
    """Whether the test rows are at hand, and may repeat rows that this stage selects."""
    spec, train = catalogue.spec, stage.train or Selection()
    test, training = catalogue.files(spec.test_selection()), catalogue.files(train)
    if spec.leave_one_out:
        return False
    if all(file in training for file in test):
        return True
    return "table" in catalogue.formats(train) and all(map(catalogue.is_local, test))


def _tests(catalogue: Catalogue) -> Iterator[tuple[str | None, Rows, Values]]:
    spec = catalogue.spec
    selection = spec.test_selection()
    rows = catalogue.rows(selection)
    if (facet := spec.leave_one_out) is None or not len(rows):
        yield None, rows, {}
        return
    names = sorted(set(rows.facet(facet)[rows.labels == MACHINE].unique()) - {""})
    if not 0 < len(names) <= MAX_FOLDS:
        raise AigtError(
            f"{rows.provenance['file']}: the machine rows have {len(names)} values of {facet!r}, "
            f"and leave_one_out makes from 1 to {MAX_FOLDS} folds"
        )
    values = rows.facet(facet).cat.categories
    if len(alike := values[values.str.casefold().duplicated(keep=False)]):
        raise AigtError(
            f"{rows.provenance['file']}: the {facet} values {sorted(alike)} differ only in case, "
            "so a fold would train on what it leaves out; give each one spelling"
        )
    humans = spare = rows.labels == HUMAN
    training = [stage.train for stage in spec.stages() if stage.train]
    if selection.part is None and any(
        set(catalogue.files(train)) & set(catalogue.files(selection)) for train in training
    ):
        spare = humans & in_part(rows, spec.split, "test")
    for name in names:
        left_out: Values = {facet: (name,)}
        fold = matching(rows, left_out)
        # A generator has no humans of its own, so it is tested against those kept from training.
        yield name, rows.select(fold if (fold & humans).any() else fold | spare), left_out


def _stage(
    catalogue: Catalogue,
    stage: StageSpec,
    test: Rows | None,
    left_out: Values,
    limit: int | None,
    seed: int,
    learn: bool = True,
) -> Stage:
    assert stage.train is not None

    def rows_of(selection: Selection, *kept_apart: Rows | None) -> Rows:
        exclude = merged(selection.exclude, left_out)
        for file in catalogue.files(selection):
            refuse_other_spellings(catalogue.open(file), exclude)
        rows = selected = catalogue.rows(selection.model_copy(update={"exclude": exclude}))
        formats = catalogue.formats(selection)
        sameness = ["keys"] if formats <= _KEPT_AS_PUBLISHED else ["documents"]
        if "table" in formats:  # A user's documents may be named, and still share a text.
            sameness.append("contents")
        for others in filter(None, kept_apart):
            for by in sameness:
                rows = rows.select(~among(getattr(rows, by), getattr(others, by)))
        if len(selected) and not len(rows):
            raise AigtError(
                f"{rows.provenance['file']}: every row selected for fitting is held out too. "
                "To divide one file, write train: {part: train} and test: {part: test}"
            )
        return rows

    if stage.valid:
        valid = rows_of(stage.valid, test)
        train = rows_of(stage.train, test, valid) if learn else valid.take([])
    else:
        train, valid = split_off(rows_of(stage.train, test), catalogue.spec.valid_share, seed)
    train, valid = (_sampled(catalogue, stage.train, rows, limit, seed) for rows in (train, valid))
    return Stage(train, valid, stage.epochs)


def _sampled(
    catalogue: Catalogue, selection: Selection, rows: Rows, limit: float | None, seed: int
) -> Rows:
    formats = catalogue.formats(selection)
    raid = "raid" in formats or ("table" in formats and catalogue.spec.report.protocol == "raid")
    return sample(rows, limit, seed, humans_per_domain=RAID_HUMANS_PER_DOMAIN if raid else 1)
