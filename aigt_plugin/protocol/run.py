"""Runs any number of declared tasks on one backbone, in one process or several."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aigt_plugin.corpora import Library
from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.collection import DetectorCollection, columns_of
from aigt_plugin.detectors.variants import learns, reads_backbone, variant_specs
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol import derived
from aigt_plugin.protocol.folds import Fold, select
from aigt_plugin.protocol.outcome import Outcome, outcome_of
from aigt_plugin.protocol.plan import Plan
from aigt_plugin.protocol.spec import TaskSpec
from aigt_plugin.protocol.trial import Trial, fits_threshold
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features


@dataclass(frozen=True)
class Job:
    """A task as one run asks for it. `base` is the folder of its YAML."""

    name: str
    spec: TaskSpec
    settings: Settings
    base: Path | None = None
    limit: int | None = None

    @property
    def train_limit(self) -> int | None:
        return self.limit if self.settings.train_limit is None else self.settings.train_limit

    def check(self) -> None:
        """Refuse what is wrong without looking at a model or a file."""
        variant_specs(self.settings)
        if self.spec.derive is not None:
            derived.check(self.spec, self.settings)

    def folds(
        self, resources: Resources, library: Library, fit: bool, learn: bool = True
    ) -> list[Fold]:
        choice: dict[str, Any] = {
            "base": self.base,
            "limit": self.limit,
            "train_limit": self.train_limit,
            "fit": fit and self.train_limit != 0,
        }
        if self.spec.derive is None:
            return select(self.spec, library, seed=self.settings.seed, learn=learn, **choice)
        return derived.derive(self.spec, library, self.settings, resources, **choice)

    def size(self, library: Library) -> int:
        """The count of test rows, of which a fractional limit takes its share."""
        if self.spec.derive is not None or self.spec.leave_one_out:
            raise AigtError(f"{self.name} takes --limit as a count of rows, not as a share.")
        return len(select(self.spec, library, base=self.base, fit=False)[0].test)

    def trials(self, resources: Resources, library: Library) -> list[Trial]:
        settings, report = self.settings, self.spec.report
        if reads_backbone(settings):
            resources.features(settings)
        learn = learns(settings)
        thresholds = (kind.natural_threshold for kind in settings.detector_classes)
        tune = any(fits_threshold(natural, settings, report) for natural in thresholds)
        folds = self.folds(resources, library, learn or tune, learn)
        try:
            return [
                Trial(fold, DetectorCollection(settings, resources, for_task=True), report)
                for fold in folds
            ]
        except AigtError as error:
            raise AigtError(f"{self.name}: {error}") from None


@dataclass(frozen=True)
class World:
    """The processes of one run. They share features and heads through the cache folder."""

    rank: int = 0
    size: int = 1
    barrier: Callable[[], Any] = lambda: None


def extract(
    jobs: Sequence[Job], resources: Resources, library: Library, world: World
) -> list[list[Trial]]:
    """Check every job, then store this process's share of the features that they need."""
    trials = [job.trials(resources, library) for job in jobs]
    plans: dict[Features, Plan] = {}
    for trial in (trial for folds in trials for trial in folds):
        if columns_of(trial.collection.variants):
            features = resources.features(trial.collection.settings)
            trial.add_to(plans.setdefault(features, Plan(features)))
    for plan in plans.values():
        plan.run(world.rank, world.size)
    world.barrier()
    return trials


def run(
    jobs: Sequence[Job], resources: Resources, library: Library, world: World
) -> dict[str, Outcome]:
    """The outcomes of this process's share of the jobs."""
    trials = extract(jobs, resources, library, world)
    return {
        job.name: outcome_of(job.spec, job.settings, folds, [trial.run() for trial in folds])
        for job, folds in list(zip(jobs, trials, strict=True))[world.rank :: world.size]
    }
