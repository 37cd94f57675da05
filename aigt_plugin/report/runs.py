"""lm-eval's results files. One file is one run, and a run has one result for each task."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from aigt_plugin.errors import AigtError
from aigt_plugin.locations import bundled
from aigt_plugin.measures import Estimate
from aigt_plugin.results.metrics import FILTER, Metric, MetricValues, by_metric, from_row
from aigt_plugin.results.migration import read_provenance
from aigt_plugin.results.provenance import FoldRecord, TaskProvenance, VariantRecord
from aigt_plugin.results.published import Published

_STAMP = re.compile(r"_(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.json$")


@dataclass(frozen=True)
class Run:
    number: int
    path: Path
    model: str

    @property
    def stamp(self) -> str:
        return _stamp(self.path)


@dataclass(frozen=True, eq=False)
class Result:
    """A task's metric values in one run, or a group's average over its `members`."""

    run: Run
    name: str
    values: MetricValues
    provenance: TaskProvenance
    """A group has its first member's: read only the backbone, settings and `report` from it."""
    caveats: list[str]
    published: Sequence[Published]
    members: Sequence[Result] = ()

    @property
    def tasks(self) -> Sequence[Result]:
        return self.members or [self]

    @property
    def official(self) -> bool:
        return all(task.provenance.official for task in self.tasks)

    @cached_property
    def folds(self) -> list[FoldRecord]:
        """The ones that had rows."""
        return [fold for task in self.tasks for fold in task.provenance.folds if not fold.skipped]

    @cached_property
    def variants(self) -> dict[str, VariantRecord]:
        """By label. Its name, parameters and length are the same in every fold."""
        return {label: variant for fold in self.folds for label, variant in fold.detectors.items()}

    @property
    def averaged(self) -> list[FoldRecord]:
        """The ones that had both classes."""
        return [fold for fold in self.folds if not fold.lacks]

    @property
    def sizes(self) -> tuple[int, int]:
        """Human and machine test rows."""
        tests = [fold.test for fold in self.averaged or self.folds]
        return sum(test.human for test in tests), sum(test.machine for test in tests)

    @property
    def samples_path(self) -> Path:
        return self.run.path.with_name(f"samples_{self.name}_{self.run.stamp}.jsonl")

    @cached_property
    def _causes(self) -> dict[tuple[str, Metric], list[str]]:
        causes: dict[tuple[str, Metric], list[str]] = {}
        for fold in self.folds:
            for label, variant in fold.detectors.items():
                for metric, note in by_metric(variant.notes).items():
                    for reported in {metric, metric.within(fold.slice) if fold.slice else metric}:
                        causes.setdefault((label, reported), []).append(note)
        return causes

    def why_missing(self, label: str, metric: Metric) -> str:
        """The folds' notes on a metric with no value."""
        causes = self._causes.get((label, metric))
        if not causes:
            return "no cause was recorded"
        share = f" (in {len(causes)} of {len(self.folds)} folds)" if len(self.folds) > 1 else ""
        return "; ".join(list(dict.fromkeys(causes))[:3]) + share


@dataclass(frozen=True)
class System:
    """One variant of a detector in one run."""

    result: Result
    label: str

    @property
    def name(self) -> str:
        return f"{self.result.run.number}/{self.label}"

    @property
    def variant(self) -> VariantRecord:
        return self.result.variants[self.label]

    @property
    def values(self) -> dict[Metric, Estimate]:
        return self.result.values.get(self.label, {})


def read_results(paths: Sequence[Path]) -> list[Result]:
    """Runs are numbered from the oldest, so a new one leaves the others' numbers alone."""
    files = {file.resolve(): file for path in paths for file in _results_files(path)}
    results: list[Result] = []
    for file in sorted(files.values(), key=lambda file: (_stamp(file), file)):
        number = results[-1].run.number + 1 if results else 1
        try:
            results += _read_run(file, number)
        except (AttributeError, KeyError, TypeError) as error:
            raise AigtError(f"{file} is not laid out as lm-eval's results: {error!r}") from None
    if not results:
        raise AigtError(
            f"No result of an aigt-plugin task in {', '.join(map(str, files.values()))}."
        )
    return results


def _stamp(path: Path) -> str:
    return match[1] if (match := _STAMP.search(path.name)) else ""


def _results_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise AigtError(f"{path} does not exist.")
    # `--output_path name.json` gives name_<date>.json. Hidden files are editors' and macOS's.
    files = [f for f in path.rglob("[!.]*.json") if _stamp(f) or f.name.startswith("results")]
    if not files:
        raise AigtError(
            f"{path} holds no results_<date>.json. lm-eval writes one under its --output_path."
        )
    return files


def _read_run(file: Path, number: int) -> list[Result]:
    try:
        content = json.loads(file.read_bytes())
    except json.JSONDecodeError as error:
        raise AigtError(f"{file}, line {error.lineno}: broken JSON: {error.msg}") from None
    except UnicodeDecodeError as error:
        raise AigtError(f"{file} is not JSON text: {error}") from None

    def values_of(name: str) -> MetricValues:
        with _located(f"{file}: results of {name}"):
            return from_row(content["results"][name])

    stored = {}
    for name, config in content.get("configs", {}).items():
        # Other people's tasks get `--metadata` too, but settings have no version.
        metadata = (config.get("metadata") or {}).get("aigt")
        if isinstance(metadata, dict) and "version" in metadata:
            values = values_of(name)
            with _located(origin := f"{file}: task {name}"):
                stored[name] = values, read_provenance(metadata, values, origin)
    backbones = (provenance.backbone for _, provenance in stored.values() if provenance.backbone)
    run = Run(number, file, next(backbones, "no backbone"))
    tasks = {
        name: Result(run, name, values, provenance, provenance.caveats, provenance.published)
        for name, (values, provenance) in stored.items()
    }
    children = content.get("group_subtasks", {})
    groups = []
    for name in children:
        leaves = list(_leaves(name, children))
        if name not in tasks and all(leaf in tasks for leaf in leaves):
            members = [tasks[leaf] for leaf in leaves]
            if any(key.endswith(FILTER) for key in content["results"].get(name, ())):
                groups.append(_group(name, values_of(name), members))
    results = [*groups, *tasks.values()]
    for result in results:
        if unknown := result.values.keys() - result.variants.keys():
            raise AigtError(f"{file}: {result.name} has no provenance for {min(unknown)}.")
    return results


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))


@contextmanager
def _located(origin: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise AigtError(f"{origin}: {first_fault(error)}") from None


def _leaves(name: str, children: dict[str, list[str]]) -> Iterator[str]:
    if not children.get(name):
        yield name
    for child in children.get(name, ()):
        yield from _leaves(child, children)


def _group(name: str, values: MetricValues, members: list[Result]) -> Result:
    ran = [task for task in members if task.averaged]
    caveats = list(dict.fromkeys(caveat for task in ran for caveat in task.caveats))
    if empty := [task.name for task in members if not task.averaged]:
        caveats.insert(0, f"{len(empty)} of {len(members)} folds left out ({', '.join(empty)})")
    declared = _bundled_group(name)
    published = []
    # A user's group may have the name of a bundled one, and other folds.
    if set(declared.get("task", ())) == {task.name for task in members}:
        listed = declared.get("metadata", {}).get("published", ())
        published = [Published.parse(entry, f"group {name}") for entry in listed]
    first = (ran or members)[0]
    return Result(first.run, name, values, first.provenance, caveats, published, members)


@cache
def _bundled_group(name: str) -> dict[str, Any]:
    for file in bundled("tasks").rglob("*.yaml"):
        if re.search(rf"^group: {re.escape(name)}$", text := file.read_text("utf-8"), re.M):
            return yaml.safe_load(text)
    return {}
