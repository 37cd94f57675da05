"""A task's result: its figures, their provenance, and what keeps it from being official."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aigt_plugin.detectors import read_settings
from aigt_plugin.detectors.catalog import is_built_in
from aigt_plugin.measures import Estimate, average
from aigt_plugin.measures.groups import slice_name
from aigt_plugin.protocol.provenance import scorer_provenance
from aigt_plugin.protocol.samples import Samples
from aigt_plugin.protocol.spec import TaskSpec
from aigt_plugin.protocol.trial import FoldResult, Trial
from aigt_plugin.settings import Settings

# Settings that change what a metric value means, beside the parameters of the detectors.
_FOR_EVERY_DETECTOR = ("threshold", "normalize")
_FOR_WRITTEN_TEXT = ("generator", "paraphraser")


@dataclass(frozen=True)
class Outcome:
    estimates: dict[str, Estimate]
    """By `<detector>/<measure>`, and `<detector>/<measure>/<slice>`."""
    provenance: dict[str, Any]
    samples: list[Samples]

    @property
    def rows(self) -> int:
        return sum(map(len, self.samples))

    @property
    def size(self) -> int:
        """The test rows before any sample was taken."""
        return sum(fold["test"]["rows_selected"] for fold in self.provenance["folds"])

    @property
    def has_both_classes(self) -> bool:
        return any(not fold["lacks"] for fold in self.provenance["folds"])


def outcome_of(
    spec: TaskSpec, settings: Settings, trials: Sequence[Trial], results: Sequence[FoldResult]
) -> Outcome:
    ran = [result for result in results if not result.record["skipped"]]
    whole = [result for result in ran if not result.record["lacks"] or len(results) == 1]
    estimates = averaged([result.estimates for result in whole], None)
    if spec.leave_one_out:
        for result in ran:
            name = slice_name(spec.leave_one_out, result.record["name"])
            estimates |= {f"{key}/{name}": value for key, value in result.estimates.items()}

    records = [result.record for result in results]
    provenance = scorer_provenance(trials[0].collection)
    del provenance["detectors"]  # Each fold has its own.
    notes = [note for trial in trials for note in trial.collection.notes]
    caveats = list(dict.fromkeys(_caveats(spec, settings, provenance, records)))
    provenance |= {
        "notes": list(dict.fromkeys(notes)),
        "folds": records,
        "official_data": all(rows["official"] for each in records for _, rows in _used(each)),
        "official": not caveats,
        "caveats": caveats,
        "report": trials[0].report.model_dump(mode="json"),
        "published": [each.model_dump(mode="json") for each in spec.published],
        "licence": spec.licence,
        "citation": spec.citation,
    }
    samples = [result.samples for result in ran if result.samples is not None]
    return Outcome(estimates, provenance, samples)


def averaged(
    folds: Sequence[Mapping[str, Estimate]], weights: Sequence[float] | None
) -> dict[str, Estimate]:
    """The figures that every fold has. A fold reports no coverage when it is complete."""
    if len(folds) == 1:
        return dict(folds[0])
    means = {}
    for key in dict.fromkeys(key for fold in folds for key in fold):
        complete = Estimate(1.0, 0.0) if key.endswith("/coverage") else None
        parts = [estimate for fold in folds if (estimate := fold.get(key, complete))]
        if len(parts) == len(folds):
            means[key] = average(parts, weights)
    return means


def _used(record: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    yield "test", record["test"]
    for stage in record.get("stages", ()):
        yield from (("training", rows) for rows in stage.values())


def _caveats(
    spec: TaskSpec,
    settings: Settings,
    provenance: Mapping[str, Any],
    records: Sequence[Mapping[str, Any]],
) -> Iterator[str]:
    """Each way in which the figures are not the benchmark's own, in a few words for the table."""
    for record in records:
        if record["lacks"]:
            yield f"{record['name']}: {record['lacks']}" if record["name"] else record["lacks"]
        if record["skipped"]:
            continue
        for role, rows in _used(record):
            if rows["sampled"]:
                yield f"sampled {role} rows"
            if not rows["official"]:
                yield f"unofficial {role} data"
        for label, detector in record["detectors"].items():
            if seen := [v for values in detector["has_seen_held_out"].values() for v in values]:
                yield f"{label} has seen held-out {' '.join(seen)}"
            if detector["has_seen_test_rows"]:
                yield f"{label} has seen test rows"
            if spec.stages() and detector.get("borrowed"):
                yield f"{label} trained elsewhere"
            if spec.stages() and detector.get("unfitted"):
                yield f"{label} not fitted"
    built_in = type(read_settings()).model_fields.keys() - {"detectors"}
    declared = read_settings({k: v for k, v in spec.settings.items() if k in built_in})
    if (cut := provenance.get("max_tokens", settings.max_tokens)) != declared.max_tokens:
        yield f"cut at {cut} tokens"
    ran = {entry["name"] for record in records for entry in record.get("detectors", {}).values()}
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
