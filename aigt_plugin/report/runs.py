"""lm-eval's results files. One file is one run, and a run has one result for each task."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from aigt_plugin.errors import AigtError
from aigt_plugin.locations import bundled
from aigt_plugin.measures import Estimate
from aigt_plugin.measures.groups import slice_name
from aigt_plugin.protocol.spec import Published
from aigt_plugin.report.provenance import FoldRecord, Provenance, first_fault, parse_provenance

_STAMP = re.compile(r"_(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)\.json$")
_FIGURES = TypeAdapter(dict[str, FiniteFloat | Literal["N/A"]])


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
    """A task's figures in one run, or a group's average over its `members`."""

    run: Run
    name: str
    figures: dict[str, dict[str, Estimate]]
    """By detector, then by `measure` or `measure/slice`."""
    provenance: Provenance
    """A group has its first member's: read only the backbone, settings and `report` from it."""
    caveats: list[str]
    published: Sequence[Published]
    members: Sequence[Result] = ()

    @property
    def official(self) -> bool:
        return all(each.provenance.official for each in self.members or [self])

    @cached_property
    def folds(self) -> list[FoldRecord]:
        """The ones that had rows."""
        tasks = self.members or [self]
        return [fold for each in tasks for fold in each.provenance.folds if not fold.skipped]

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

    def why_missing(self, detector: str, key: str) -> str:
        """The folds' notes on a figure with no value."""
        causes = []
        for fold in self.folds:
            own_key = key
            if fold.name is not None and key.endswith(suffix := slice_name("", fold.name)):
                own_key = key.removesuffix(suffix).rpartition("/")[0]
            if detector in fold.detectors and (note := fold.detectors[detector].notes.get(own_key)):
                causes.append(note)
        if not causes:
            return "no cause was recorded"
        share = f" (in {len(causes)} of {len(self.folds)} folds)" if len(self.folds) > 1 else ""
        return "; ".join(list(dict.fromkeys(causes))[:3]) + share


@dataclass(frozen=True)
class System:
    """One detector in one run."""

    result: Result
    detector: str

    @property
    def name(self) -> str:
        return f"{self.result.run.number}/{self.detector}"

    @property
    def figures(self) -> dict[str, Estimate]:
        return self.result.figures.get(self.detector, {})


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
    return found[1] if (found := _STAMP.search(path.name)) else ""


def _results_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise AigtError(f"{path} does not exist.")
    # `--output_path name.json` gives name_<date>.json. Hidden files are editors' and macOS's.
    found = [f for f in path.rglob("[!.]*.json") if _stamp(f) or f.name.startswith("results")]
    if not found:
        raise AigtError(
            f"{path} holds no results_<date>.json. lm-eval writes one under its --output_path."
        )
    return found


def _read_run(file: Path, number: int) -> list[Result]:
    try:
        content = json.loads(file.read_bytes())
    except json.JSONDecodeError as error:
        raise AigtError(f"{file}, line {error.lineno}: broken JSON: {error.msg}") from None
    except UnicodeDecodeError as error:
        raise AigtError(f"{file} is not JSON text: {error}") from None
    records = {}
    for name, config in content.get("configs", {}).items():
        # Other people's tasks get `--metadata` too, but settings have no version.
        given = (config.get("metadata") or {}).get("aigt")
        if isinstance(given, dict) and "version" in given:
            records[name] = parse_provenance(given, f"{file}: task {name}")
    backbones = (record.backbone for record in records.values() if record.backbone)
    run = Run(number, file, next(backbones, "no backbone"))

    def figures_of(name: str) -> dict[str, dict[str, Estimate]]:
        return _figures(content["results"][name], f"{file}: results of {name}")

    tasks = {
        name: Result(run, name, figures_of(name), record, record.caveats, record.published)
        for name, record in records.items()
    }
    children = content.get("group_subtasks", {})
    groups = []
    for name in children:
        leaves = list(_leaves(name, children))
        if name not in tasks and all(leaf in tasks for leaf in leaves):
            members = [tasks[leaf] for leaf in leaves]
            if any(key.endswith(",none") for key in content["results"].get(name, ())):
                groups.append(_group(name, figures_of(name), members))
    return [*groups, *tasks.values()]


def _figures(row: dict[str, Any], origin: str) -> dict[str, dict[str, Estimate]]:
    ours = {k.removesuffix(",none"): v for k, v in row.items() if "/" in k and k.endswith(",none")}
    try:
        values = {k: None if v == "N/A" else v for k, v in _FIGURES.validate_python(ours).items()}
    except ValidationError as error:
        raise AigtError(f"{origin}: {first_fault(error)}") from None
    found: dict[str, dict[str, Estimate]] = {}
    for name, value in values.items():
        if not name.endswith("_stderr"):
            detector, key = name.split("/", 1)
            found.setdefault(detector, {})[key] = Estimate(value, values.get(f"{name}_stderr"))
    return found


def _leaves(name: str, children: dict[str, list[str]]) -> Iterator[str]:
    if not children.get(name):
        yield name
    for child in children.get(name, ()):
        yield from _leaves(child, children)


def _group(name: str, figures: dict[str, dict[str, Estimate]], members: list[Result]) -> Result:
    ran = [each for each in members if each.averaged]
    caveats = list(dict.fromkeys(caveat for each in ran for caveat in each.caveats))
    if empty := [each.name for each in members if not each.averaged]:
        caveats.insert(0, f"{len(empty)} of {len(members)} folds left out ({', '.join(empty)})")
    declared = _bundled_group(name)
    published = []
    # A user's group may have the name of a bundled one, and other folds.
    if set(declared.get("task", ())) == {each.name for each in members}:
        listed = declared.get("metadata", {}).get("published", ())
        published = [Published.parse(each, f"group {name}") for each in listed]
    first = (ran or members)[0]
    return Result(first.run, name, figures, first.provenance, caveats, published, members)


@cache
def _bundled_group(name: str) -> dict[str, Any]:
    for file in bundled("tasks").rglob("*.yaml"):
        if re.search(rf"^group: {re.escape(name)}$", text := file.read_text("utf-8"), re.M):
            return yaml.safe_load(text)
    return {}
