"""A task's result: its metric values, their provenance, and what keeps it from being official."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from aigt_plugin.detectors import read_settings
from aigt_plugin.detectors.catalog import is_built_in
from aigt_plugin.measures.groups import slice_name
from aigt_plugin.protocol.provenance import run_facts
from aigt_plugin.protocol.samples import Samples
from aigt_plugin.protocol.spec import TaskSpec
from aigt_plugin.protocol.trial import FoldResult, Trial
from aigt_plugin.results.metrics import MetricValues, averaged
from aigt_plugin.results.provenance import TASK_FORMAT, FoldRecord, TaskProvenance
from aigt_plugin.settings import Settings

# Settings that change what a metric value means, beside the parameters of the detectors.
_FOR_EVERY_DETECTOR = ("threshold", "normalize")
_FOR_WRITTEN_TEXT = ("generator", "paraphraser")


@dataclass(frozen=True)
class Outcome:
    values: MetricValues
    provenance: TaskProvenance
    samples: list[Samples]

    @property
    def rows(self) -> int:
        return sum(map(len, self.samples))

    @property
    def size(self) -> int:
        """The test rows before any sample was taken."""
        return sum(fold.test.rows_selected for fold in self.provenance.folds)

    @property
    def has_both_classes(self) -> bool:
        return any(not fold.lacks for fold in self.provenance.folds)


def outcome_of(
    spec: TaskSpec, settings: Settings, trials: Sequence[Trial], results: Sequence[FoldResult]
) -> Outcome:
    ran = [result for result in results if not result.record.skipped]
    whole = [result for result in ran if not result.record.lacks or len(results) == 1]
    values = averaged([result.values for result in whole], None)
    folds = []
    for result in results:
        fold = result.record
        if spec.leave_one_out and fold.name is not None and not fold.skipped:
            name = slice_name(spec.leave_one_out, fold.name)
            fold = fold.model_copy(update={"slice": name})
            for label, estimates in result.values.items():
                for metric, estimate in estimates.items():
                    values.setdefault(label, {})[metric.within(name)] = estimate
        folds.append(fold)

    facts = run_facts(trials[0].collection)
    max_tokens = facts.get("max_tokens", settings.max_tokens)
    caveats = [*_fold_caveats(spec, folds), *_setting_caveats(spec, settings, max_tokens, folds)]
    provenance = TaskProvenance(
        **facts,
        version=TASK_FORMAT,
        notes=list(dict.fromkeys(note for trial in trials for note in trial.collection.notes)),
        folds=folds,
        official_data=all(rows.official for fold in folds for _, rows in fold.rows_by_role()),
        official=not caveats,
        caveats=list(dict.fromkeys(caveats)),
        report=trials[0].report,
        published=list(spec.published),
        licence=spec.licence,
        citation=spec.citation,
    )
    samples = [result.samples for result in ran if result.samples is not None]
    return Outcome(values, provenance, samples)


def _fold_caveats(spec: TaskSpec, folds: Sequence[FoldRecord]) -> Iterator[str]:
    """How the rows, or what the detectors learnt from, differ from the benchmark's own."""
    for fold in folds:
        if fold.lacks:
            yield f"{fold.name}: {fold.lacks}" if fold.name else fold.lacks
        if fold.skipped:
            continue
        for role, rows in fold.rows_by_role():
            if rows.sampled:
                yield f"sampled {role} rows"
            if not rows.official:
                yield f"unofficial {role} data"
        for label, variant in fold.detectors.items():
            if seen := [v for values in variant.has_seen_held_out.values() for v in values]:
                yield f"{label} has seen held-out {' '.join(seen)}"
            if variant.has_seen_test_rows:
                yield f"{label} has seen test rows"
            if spec.stages() and variant.borrowed:
                yield f"{label} trained elsewhere"
            if spec.stages() and variant.unfitted:
                yield f"{label} not fitted"


def _setting_caveats(
    spec: TaskSpec, settings: Settings, max_tokens: int, folds: Sequence[FoldRecord]
) -> Iterator[str]:
    """How the settings differ from those that the task declares."""
    built_in = type(read_settings()).model_fields.keys() - {"detectors"}
    declared = read_settings({k: v for k, v in spec.settings.items() if k in built_in})
    if max_tokens != declared.max_tokens:
        yield f"cut at {max_tokens} tokens"
    ran = {variant.name for fold in folds for variant in fold.detectors.values()}
    recipes = [
        path
        for kind in settings.detector_classes
        if kind.name in ran and is_built_in(kind)
        for path in kind.parameter_paths()
        if kind.config_is_recipe or not path.startswith(f"{kind.section()}.")
    ]
    for path in (*recipes, *_FOR_EVERY_DETECTOR, *(_FOR_WRITTEN_TEXT if spec.derive else ())):
        # A sweep's values are named in the keys.
        if path not in settings.sweeps and settings.value_of(path) != declared.value_of(path):
            yield f"other {path.partition('.')[0]} setting"
