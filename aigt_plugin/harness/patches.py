"""Every change that this package makes to lm-eval and `evaluate`. None touches others' tasks."""

import functools
import importlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from aigt_plugin.locations import bundled

NAMESPACE = "aigt/"
REQUEST_TYPE = "aigt_detect"
SOURCE_KEY = "aigt_source"


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace `owner.name` by `wrapper(original, ...)`, once."""
    original = getattr(owner, name)
    if getattr(original, "wrapped_by_aigt", False):
        return

    @functools.wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    wrapped.wrapped_by_aigt = True  # type: ignore[attr-defined]
    setattr(owner, name, wrapped)


def list_our_tasks(manager: ModuleType) -> None:
    """Our folder comes first in `include_path`, so that a user's own YAML can override ours."""

    def init(original: Callable[..., None], *args: Any, **kwargs: Any) -> None:
        call = inspect.signature(original).bind(*args, **kwargs)
        given, ours = call.arguments.get("include_path") or [], bundled("tasks")
        given = list(given) if isinstance(given, list | tuple) else [given]
        if call.arguments.get("include_defaults", True) and ours.is_dir():
            call.arguments["include_path"] = [str(ours), *given]
        original(*call.args, **call.kwargs)

    def load_yaml(original: Callable[..., Any], path: Any, **options: Any) -> Any:
        """`--tasks file.yaml` passes on the file's content alone, but its paths are relative."""
        config, included = original(path, **options), "_seen" in options
        if getattr(config.get("class"), "OUTPUT_TYPE", None) == REQUEST_TYPE and not included:
            config[SOURCE_KEY] = str(Path(path).expanduser().resolve())
        return config

    _wrap(manager.TaskManager, "__init__", init)
    _wrap(importlib.import_module("lm_eval.tasks._yaml_loader"), "load_yaml", load_yaml)


def load_our_metrics(loading: ModuleType) -> None:
    """`aigt/...` never reaches the hub, where a stranger could own the name."""

    def factory(original: Callable[..., Any], path: Any, *args: Any, **kwargs: Any) -> Any:
        # `evaluate` looks on the disk alone for a longer path, and for a script.
        on_hub = isinstance(path, str) and path.count("/") == 1 and not path.endswith(".py")
        names_a_file = isinstance(path, str) and ".py:" in path
        if not (on_hub or names_a_file) or not path.lower().startswith(NAMESPACE):
            return original(path, *args, **kwargs)
        from aigt_plugin.harness.metric import module_for

        return loading.ImportableModule(module_for(path[len(NAMESPACE) :]), hash="aigt")

    _wrap(loading, "evaluation_module_factory", factory)


def run_our_tasks() -> None:
    """Applied when one of our tasks is built, so `--include_path` works without the hook."""
    from lm_eval import evaluator, evaluator_utils
    from lm_eval.api.group import Group
    from lm_eval.api.model import LM

    from aigt_plugin.harness import backend, table
    from aigt_plugin.harness.task import DetectionTask

    def evaluate(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Refuse now what would be refused after other tasks have done their work."""
        given = inspect.signature(original).bind(*args, **kwargs).arguments
        tasks = given["task_dict"].get("tasks", {}).values()
        if any(isinstance(task, DetectionTask) for task in tasks):
            backend.backbone_of(given["lm"])
        for group in given["task_dict"].get("groups", {}).values():
            table.average_of(group)
        return original(*args, **kwargs)

    def aggregations(original: Callable[..., Any], task: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(task, DetectionTask):  # Our figures are of a corpus, not means of documents.
            return table.cells(task.outcome.estimates), task.outcome.rows
        return original(task, *args, **kwargs)

    def aggregate(original: Callable[..., Any], group: Any, *args: Any, **kwargs: Any) -> Any:
        return original(group, *args, **kwargs) | table.group_row(group)

    setattr(LM, REQUEST_TYPE, backend.answer)
    _wrap(evaluator, "evaluate", evaluate)
    _wrap(evaluator_utils, "_compute_task_aggregations", aggregations)
    _wrap(Group, "aggregate", aggregate)
