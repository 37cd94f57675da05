"""One fold with its detectors: fit, choose thresholds, score, measure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.detectors.base import counted, require_both_classes
from aigt_plugin.detectors.panel import Member, Panel, Scores, columns_of
from aigt_plugin.errors import AigtError
from aigt_plugin.measures import (
    MEASURES,
    Estimate,
    ReportSpec,
    equal_error_threshold,
    figures,
    fit_threshold,
)
from aigt_plugin.protocol.folds import Fold
from aigt_plugin.protocol.plan import Plan
from aigt_plugin.protocol.provenance import seen_held_out
from aigt_plugin.protocol.samples import Samples

CONTEXT_FACET = "context_tokens"
"""Rows with this facet begin with that many tokens which are read, but not scored."""


@dataclass
class FoldResult:
    record: dict[str, Any]
    """The fold's provenance, as JSON."""
    estimates: dict[str, Estimate] = field(default_factory=dict)
    samples: Samples | None = None


def needing_thresholds(panel: Panel, report: ReportSpec) -> list[Member]:
    """The members whose threshold must be found on validation rows."""
    if not any(MEASURES[name].needs_threshold for name in report.measures + report.group_measures):
        return []
    natural = panel.settings.threshold == "natural"
    return [each for each in panel.members if not natural or each.natural_threshold is None]


def want_training(plan: Plan, panel: Panel, stages: Sequence[Stage]) -> None:
    for member in {each.detector: each for each in panel.members}.values():
        if member.detector.learns:
            own = [member.detector.reading(stage) for stage in stages]
            for stage in own[len(own) - len(member.detector.untrained(own)) :]:
                epochs = stage.epochs or panel.settings.training.epochs
                plan.want(stage.train, columns_of([member]), epochs * member.detector.has_epochs)
                plan.want(stage.valid, columns_of([member]))


def _want_scoring(plan: Plan, rows: Rows, members: Sequence[Member]) -> None:
    for read in dict.fromkeys(each.detector.reading(rows) for each in members):
        plan.want(read, columns_of([m for m in members if m.detector.reading(rows) is read]))


class Trial:
    """Making one checks all that can be checked before any text is scored."""

    def __init__(self, fold: Fold, panel: Panel, report: ReportSpec) -> None:
        self.fold, self.panel, self.report = fold, panel, report
        self._learners = [each for each in panel.members if each.detector.learns and fold.stages]
        needed = [stage.train for stage in fold.stages] if self._learners else []
        self._tuned = needing_thresholds(panel, report) if fold.stages else []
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
        panel.fit((), [each for each in panel.members if each not in self._learners])

    def want(self, plan: Plan) -> None:
        if self.skipped:
            return
        if self._learners:
            want_training(plan, self.panel, self.fold.stages)
        if self._tuned:
            _want_scoring(plan, self.fold.stages[-1].valid, self._tuned)
        _want_scoring(plan, self.fold.test, self.panel.members)

    def run(self) -> FoldResult:
        fold, panel, test = self.fold, self.panel, self.fold.test
        record: dict[str, Any] = {
            "name": fold.name,
            "test": counted(test),
            "skipped": self.skipped,
            "lacks": self.lacks,
        }
        if self.skipped:
            return FoldResult(record)
        panel.fit(fold.stages, self._learners)
        thresholds = self._thresholds()
        scores = self._score(test, panel.members)
        result = FoldResult(record | {"texts_cut": int(scores.cut.sum()), "detectors": {}})
        used = fold.stages if self._learners else fold.stages[-1:] if self._tuned else []
        result.record["stages"] = [
            {"valid": counted(stage.valid)}
            | ({"train": counted(stage.train)} if self._learners else {})
            for stage in used
        ]
        for member in panel.members:
            threshold, values = thresholds[member.label], scores.machine[member.label]
            found = figures(test.labels, values, test.facets, threshold, self.report)
            result.estimates |= {f"{member.label}/{k}": v for k, v in found.estimates.items()}
            rule = "natural" if member not in self._tuned else self._tuning_rule()
            result.record["detectors"][member.label] = {
                **member.detector.described(),
                "threshold_rule": None if threshold is None else rule,
                "has_seen_test_rows": member.detector.has_seen(test),
                "has_seen_held_out": seen_held_out(member.detector.seen, fold.held_out),
                **found.details,
            }
        result.samples = Samples.of(fold, scores, thresholds)
        return result

    def _tuning_rule(self) -> str:
        return "equal_error" if self.panel.settings.threshold == "equal_error" else "fitted"

    def _thresholds(self) -> dict[str, float | None]:
        natural = self.panel.settings.threshold == "natural"
        found = {m.label: m.natural_threshold if natural else None for m in self.panel.members}
        if self._tuned:
            valid = self.fold.stages[-1].valid
            choose = fit_threshold if self._tuning_rule() == "fitted" else equal_error_threshold
            for label, values in self._score(valid, self._tuned).machine.items():
                if len(np.unique(valid.labels[~np.isnan(values)])) == 2:
                    found[label] = choose(valid.labels, values)
                else:
                    self.panel.notes.append(f"{label} has no threshold: it scored too few rows.")
        return found

    def _score(self, rows: Rows, members: Sequence[Member]) -> Scores:
        context = None
        if CONTEXT_FACET in rows.facets:
            try:
                context = rows.facets[CONTEXT_FACET].to_numpy().astype(np.int64)
            except ValueError:
                raise AigtError(f"The facet {CONTEXT_FACET} must hold counts of tokens.") from None
        return self.panel.score(rows.texts, members, context)


def _lacking(rows: Rows) -> str | None:
    missing = [kind for label, kind in enumerate(("human", "machine")) if label not in rows.labels]
    return {0: None, 1: f"no {''.join(missing)} rows", 2: "no rows"}[len(missing)]
