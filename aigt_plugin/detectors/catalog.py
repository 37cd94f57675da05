"""Finds the detector that a user names: ours, an entry point, a file, a module or an object."""

import ast
import hashlib
import importlib.util
import inspect
import os
import re
import sys
import traceback
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from aigt_plugin.code_version import is_installed
from aigt_plugin.detectors.base import Detector
from aigt_plugin.detectors.scores_file import ScoresFile
from aigt_plugin.errors import AigtError
from aigt_plugin.results.labels import key_safe

ENTRY_POINT_GROUP = "aigt_plugin.detectors"

ONE_PASS = {
    "temptest": "zero_shot.one_pass:temptest",
    "topk_test": "zero_shot.one_pass:topk_test",
    "fast_detectgpt": "zero_shot.one_pass:fast_detectgpt",
    "log_likelihood": "zero_shot.one_pass:log_likelihood",
    "entropy": "zero_shot.one_pass:entropy",
    "rank": "zero_shot.one_pass:rank",
    "log_rank": "zero_shot.one_pass:log_rank",
    "lrr": "zero_shot.one_pass:lrr",
    "gltr": "trained.gltr:Gltr",
    "telescope": "zero_shot.one_pass:telescope",
    "specdetect": "zero_shot.one_pass:specdetect",
    "lastde": "zero_shot.one_pass:lastde",
}
BUILT_IN = ONE_PASS | {
    "blend": "trained.blend.detector:Blend",
    "pawn": "trained.pawn.detector:Pawn",
    "pawn_plus": "trained.pawn.detector:PawnPlus",
    "pawn_mpn": "trained.pawn.detector:PawnMetricsOnly",
    "pawn_hsff": "trained.pawn.detector:PawnHiddenOnly",
    "binoculars": "zero_shot.two_models:binoculars",
    "fast_detectgpt_pair": "zero_shot.two_models:fast_detectgpt_pair",
    "dna_detectllm": "zero_shot.two_models:dna_detectllm",
    "irm": "zero_shot.two_models:irm",
    "lapd": "zero_shot.two_models:lapd",
    "detectgpt": "model_based.perturbation:DetectGpt",
    "npr": "model_based.perturbation:Npr",
    "phd": "model_based.phd:Phd",
    "classifier": "model_based.classifier:Classifier",
    "encoder": "trained.encoder:Encoder",
    "ngram": "trained.ngram.detector:Ngram",
}
GROUPS = {"all": (*ONE_PASS, "pawn")}

_FILE_MODULE = "aigt_user_"
_CODE = re.compile(r"(?P<place>.+\.py|[\w.]+):(?P<name>\w+)")
_TABLE = re.compile(r".+\.(csv|tsv|jsonl|ndjson|json|parquet|xlsx)", re.IGNORECASE)


def detector_names() -> list[str]:
    """The detectors that are installed, and so can go by a name alone."""
    return list(BUILT_IN | _added())


def is_built_in(kind: type[Detector]) -> bool:
    return kind.name in BUILT_IN and kind is detector_class(kind.name)


def detector_class(reference: Any) -> type[Detector]:
    """The detector that a user named. Never pass this a name that was read from a stored file."""
    if isinstance(reference, os.PathLike):
        reference = os.fspath(reference)
    if not isinstance(reference, str):
        return _checked(reference, f"{getattr(reference, '__name__', reference)!s:.80}")
    if reference in BUILT_IN:  # No other package can take one of our names.
        return EntryPoint(reference, f"{__package__}.{BUILT_IN[reference]}", "").load()
    if point := _added().get(reference):
        return _checked(point.load(), f"The entry point {point.value}")
    if code := _CODE.fullmatch(reference):
        return _checked(load_object(code["place"], code["name"]), reference)
    if _TABLE.fullmatch(reference):
        path = Path(reference).expanduser().resolve()
        return _checked(_scores_file(path, key_safe(Path(reference).stem)), reference)
    raise AigtError(
        f"Unknown detector {reference!r}; the valid ones are {', '.join(detector_names())}. "
        "Name your own as mine.py:function, package.module:function or scores.csv."
    )


def relative_to(reference: Any, folder: Path) -> Any:
    """A reference from a task's YAML in `folder`, as it is written from the working folder."""
    if isinstance(reference, str):
        code = _CODE.fullmatch(reference)
        file = code["place"] if code else reference
        if (file.endswith(".py") or _TABLE.fullmatch(file)) and (folder / file).is_file():
            return str(folder / reference)
    return reference


def file_reference(kind: type[Detector]) -> str | None:
    """The reference by which another process finds a detector that was named by its file."""
    if kind.__module__.startswith(_FILE_MODULE):
        module = sys.modules[kind.__module__]
        names = (name for name, value in vars(module).items() if value is kind)
        return next((f"{module.__file__}:{name}" for name in names), None)
    return None


def load_object(place: str, name: str) -> Any:
    """The object `name` of a Python file or a module."""
    try:
        module = _load_file(place) if place.endswith(".py") else importlib.import_module(place)
    except AigtError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename).name == Path(place).name]
        where = f"{place}, line {lines[-1]}" if lines else f"Cannot import {place}"
        hint = f" For the file, write {place}.py:{name}." if Path(f"{place}.py").is_file() else ""
        raise AigtError(f"{where}: {type(error).__name__}: {error}.{hint}") from error
    if not hasattr(module, name):
        names = [k for k, v in vars(module).items() if _is_detector(v) and hasattr(v, "name")]
        raise AigtError(f"{place} has no {name!r}. Its detectors: {', '.join(names) or 'none'}.")
    return getattr(module, name)


def _load_file(place: str) -> ModuleType:
    """A file runs once a process, and again after it is edited."""
    path = Path(place).expanduser().resolve()
    if not path.is_file():
        raise AigtError(f"There is no Python file at {path}.")
    source = path.read_bytes()
    name = _FILE_MODULE + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        if str(path.parent) not in sys.path:  # It may import the files beside it.
            sys.path.append(str(path.parent))
        _refuse_others_modules(path, set())
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # Cached bytecode would miss an edit within the same second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _refuse_others_modules(path: Path, checked: set[Path]) -> None:
    """Python has one module of each name, so two folders' `helpers.py` would both be the first."""
    checked.add(path)
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [node.module]
        for name in (dotted.partition(".")[0] for dotted in names):
            beside = PathFinder.find_spec(name, [str(path.parent)])
            if beside is None or beside.origin is None:
                continue
            used = getattr(importlib.util.find_spec(name), "origin", None) or beside.origin
            if Path(used).is_file() and not is_installed(used):
                if not Path(used).samefile(beside.origin):
                    raise AigtError(
                        f"{path} imports {name}, and would get {used} in place of the one beside "
                        "it. Rename one of the two."
                    )
                if (file := path.with_name(f"{name}.py")).is_file() and file not in checked:
                    _refuse_others_modules(file, checked)


def _is_detector(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, Detector)


def _checked(kind: Any, origin: str) -> type[Detector]:
    if not _is_detector(kind):
        raise AigtError(
            f"{origin} is not a detector: decorate a function with @detector or @text_detector, "
            "or give a class that derives from TokenDetector or TextDetector."
        )
    name = getattr(kind, "name", None)
    if not isinstance(name, str) or not name or name != key_safe(name):
        raise AigtError(f"{origin} needs a `name` without , / : @ | or _stderr (got {name!r}).")
    if inspect.isabstract(kind):
        raise AigtError(f"{origin} lacks the method {min(kind.__abstractmethods__)}.")
    if kind.machine_is not in ("high", "low"):
        raise AigtError(f"{origin}: machine_is is 'high' or 'low', not {kind.machine_is!r}.")
    if name in BUILT_IN | GROUPS and not is_built_in(kind):
        raise AigtError(f"{origin} has the name of the built-in detector {name}. Rename it.")
    return kind


_scores_file = cache(ScoresFile.at)


@cache
def _added() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}
