"""One fold with its detectors: fit, choose thresholds, score, measure."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from aigt_plugin.corpora import Rows
from aigt_plugin.detectors.base import RowDetector
from aigt_plugin.detectors.collection import DetectorCollection, Scores, Variant
from aigt_plugin.detectors.training_data import counted, require_both_classes
from aigt_plugin.errors import AigtError
from aigt_plugin.measures import (
    MEASURES,
    ReportSpec,
    equal_error_threshold,
    figures,
    fit_threshold,
)
from aigt_plugin.protocol.folds import Fold
from aigt_plugin.protocol.plan import Plan
from aigt_plugin.protocol.provenance import decomposition_record, seen_held_out, variant_record
from aigt_plugin.protocol.samples import Samples
from aigt_plugin.results.metrics import MetricValues, by_metric
from aigt_plugin.results.provenance import FoldRecord, MeasuredVariant
from aigt_plugin.settings import Settings

CONTEXT_FACET = "context_tokens"
"""Rows with this facet begin with that many tokens which are read, but not scored."""


@dataclass
class FoldResult:
    record: FoldRecord
    values: MetricValues = field(default_factory=dict)
    samples: Samples | None = None


def needs_threshold(report: ReportSpec) -> bool:
    return any(MEASURES[name].needs_threshold for name in report.measures + report.group_measures)


def fits_threshold(natural_threshold: float | None, settings: Settings, report: ReportSpec) -> bool:
    """Whether a detector's threshold must be found on validation rows."""
    natural = settings.threshold == "natural" and natural_threshold is not None
    return needs_threshold(report) and not natural


class Trial:
    """Making one checks all that can be checked before any text is scored."""

    def __init__(self, fold: Fold, collection: DetectorCollection, report: ReportSpec) -> None:
        self.fold, self.collection, self.report = fold, collection, report
        detectors = list(collection.detectors.values())
        self._learners = [detector for detector in detectors if detector.learns and fold.stages]
        self._tuned = [
            detector
            for detector in (detectors if fold.stages else ())
            if fits_threshold(detector.natural_threshold, collection.settings, report)
        ]
        needed = [stage.train for stage in fold.stages] if self._learners else []
        if self._tuned:
            needed.append(fold.stages[-1].valid)
        # Files that lack a fold's generator or domain leave it with no rows, or with one class.
        self.lacks = _lacking(fold.test)
        self.skipped = self.lacks if not len(fold.test) or any(map(_lacking, needed)) else None
        if self.skipped:
            return
        report.check(fold.test.facets.columns)
        for rows in needed:
            require_both_classes(rows.labels, f"What is fitted on, from {rows.provenance['file']},")
        collection.fit((), [detector for detector in detectors if detector not in self._learners])
        for detector in detectors:
            if isinstance(detector, RowDetector):
                self._check_rows(detector)

    def _check_rows(self, detector: RowDetector) -> None:
        valid = self.fold.stages[-1].valid if detector in self._tuned else None
        if not detector.check_rows(self.fold.test, valid) and valid is not None:
            self._tuned.remove(detector)
            self.collection.notes.append(
                f"{detector.name} has no threshold: it has no scores of validation rows."
            )

    @property
    def _tuned_variants(self) -> list[Variant]:
        return [variant for variant in self.collection.variants if variant.detector in self._tuned]

    def add_to(self, plan: Plan) -> None:
        if self.skipped:
            return
        if self._learners:
            plan.add_training(self.collection, self.fold.stages)
        if self._tuned:
            plan.add_scoring(self.fold.stages[-1].valid, self._tuned_variants)
        plan.add_scoring(self.fold.test, self.collection.variants)

    def run(self) -> FoldResult:
        fold, collection, test = self.fold, self.collection, self.fold.test
        record = {
            "name": fold.name,
            "test": counted(test),
            "skipped": self.skipped,
            "lacks": self.lacks,
        }
        if self.skipped:
            return FoldResult(FoldRecord.model_validate(record))
        collection.fit(fold.stages, self._learners)
        thresholds, variants = self._thresholds(), collection.variants
        scores = self._score(test, variants)
        values: MetricValues = {}
        measured_variants = {}
        for variant in variants:
            label, detector = variant.label, variant.detector
            threshold = thresholds[label]
            measured = figures(
                test.labels, scores.machine[label], test.facets, threshold, self.report
            )
            values[label] = by_metric(measured.estimates)
            rule = self._tuning_rule() if detector in self._tuned else "natural"
            measured_variants[label] = variant_record(
                MeasuredVariant,
                variant,
                decomposition=decomposition_record(variant, variants),
                threshold_rule=None if threshold is None else rule,
                has_seen_test_rows=detector.has_seen(test),
                has_seen_held_out=seen_held_out(detector.seen, fold.held_out),
                **measured.details,
            )
        used = fold.stages if self._learners else fold.stages[-1:] if self._tuned else []
        stages = [
            {"valid": counted(stage.valid)}
            | ({"train": counted(stage.train)} if self._learners else {})
            for stage in used
        ]
        ran = {"texts_cut": int(scores.cut.sum()), "detectors": measured_variants, "stages": stages}
        samples = Samples.of(fold, scores, thresholds)
        return FoldResult(FoldRecord.model_validate(record | ran), values, samples)

    def _tuning_rule(self) -> str:
        return "equal_error" if self.collection.settings.threshold == "equal_error" else "fitted"

    def _thresholds(self) -> dict[str, float | None]:
        natural = self.collection.settings.threshold == "natural"
        thresholds = {
            variant.label: variant.natural_threshold if natural else None
            for variant in self.collection.variants
        }
        if self._tuned:
            valid = self.fold.stages[-1].valid
            choose = fit_threshold if self._tuning_rule() == "fitted" else equal_error_threshold
            for label, values in self._score(valid, self._tuned_variants).machine.items():
                if len(np.unique(valid.labels[~np.isnan(values)])) == 2:
                    thresholds[label] = choose(valid.labels, values)
                else:
                    self.collection.notes.append(
                        f"{label} has no threshold: it scored too few rows."
                    )
        return thresholds

    def _score(self, rows: Rows, variants: Sequence[Variant]) -> Scores:
        context = None
        if CONTEXT_FACET in rows.facets:
            try:
                context = rows.facets[CONTEXT_FACET].to_numpy().astype(np.int64)
            except ValueError:
                raise AigtError(f"The facet {CONTEXT_FACET} must hold counts of tokens.") from None
        return self.collection.score_rows(rows, variants, context)


def _lacking(rows: Rows) -> str | None:
    missing = [kind for label, kind in enumerate(("human", "machine")) if label not in rows.labels]
    return {0: None, 1: f"no {''.join(missing)} rows", 2: "no rows"}[len(missing)]
