"""Every change that this package makes to lm-eval and `evaluate`. None touches others' tasks."""

import functools
import importlib
import inspect
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any

from aigt_plugin.harness.markers import REQUEST_TYPE, SOURCE_KEY, is_ours
from aigt_plugin.locations import bundled
lazy from aigt_plugin.harness import launch

NAMESPACE = "aigt/"

_RUN_HAS_OUR_TASKS = ContextVar("run_has_our_tasks", default=False)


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
        paths, ours = call.arguments.get("include_path") or [], bundled("tasks")
        paths = list(paths) if isinstance(paths, list | tuple) else [paths]
        if call.arguments.get("include_defaults", True) and ours.is_dir():
            call.arguments["include_path"] = [str(ours), *paths]
        original(*call.args, **call.kwargs)

    def load_yaml(original: Callable[..., Any], path: Any, **options: Any) -> Any:
        """`--tasks file.yaml` passes on the file's content alone, but its paths are relative."""
        config, included = original(path, **options), "_seen" in options
        if is_ours(config.get("class")) and not included:
            config[SOURCE_KEY] = str(Path(path).expanduser().resolve())
        return config

    _wrap(manager.TaskManager, "__init__", init)
    _wrap(importlib.import_module("lm_eval.tasks._yaml_loader"), "load_yaml", load_yaml)


def start_our_runs(evaluator: ModuleType) -> None:
    """lm-eval loads its model before its tasks, so what ours ask of the model is settled here."""
    from lm_eval.config.evaluate_config import EvaluatorConfig

    def process_tasks(original: Callable[..., Any], command: Any, *args: Any, **kwargs: Any) -> Any:
        """The command prints its own `model_args` above the table."""
        manager = original(command, *args, **kwargs)
        if launch.has_our_task(command.tasks, manager):
            command.model_args = launch.with_backbone(command.model, command.model_args)
        return manager

    def simple_evaluate(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        arguments = inspect.signature(original).bind(*args, **kwargs).arguments
        if not arguments.get("tasks"):
            return original(*args, **kwargs)
        manager = launch.task_manager(arguments)
        if not launch.has_our_task(arguments["tasks"], manager):
            return original(**arguments | {"task_manager": manager})
        _load_our_backbones()
        with _RUN_HAS_OUR_TASKS.set(True):
            return original(**launch.with_defaults(arguments) | {"task_manager": manager})

    _wrap(EvaluatorConfig, "process_tasks", process_tasks)
    _wrap(evaluator, "simple_evaluate", simple_evaluate)


def _load_our_backbones() -> None:
    """For a run of our tasks, lm-eval loads its model as we do: from the cache, and whole."""
    from lm_eval.models.huggingface import HFLM

    from aigt_plugin.harness import backend

    def in_our_runs(ours: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            if _RUN_HAS_OUR_TASKS.get():
                return ours(original, *args, **kwargs)
            return original(*args, **kwargs)

        return wrapper

    _wrap(HFLM, "__init__", in_our_runs(backend.init_from_cache))
    _wrap(HFLM, "_create_model", in_our_runs(backend.create_whole_model))
    _wrap(HFLM, "get_model_info", in_our_runs(backend.model_info_from_cache))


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

    def evaluate(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Refuses now what would be refused after other tasks have done their work."""
        arguments = inspect.signature(original).bind(*args, **kwargs).arguments
        tasks = arguments["task_dict"].get("tasks", {}).values()
        jobs = {task: task.job for task in tasks if is_ours(task)}
        if jobs:
            backend.backbone_of(arguments["lm"])
        for group in arguments["task_dict"].get("groups", {}).values():
            table.average_of(group)
        try:
            if (seed := _seed_of_run(evaluator)) is not None:
                for task in jobs:
                    task.use_seed(seed)
            return original(*args, **kwargs)
        finally:  # A task that runs again takes that run's seed.
            for task, job in jobs.items():
                task.job = job

    def aggregations(original: Callable[..., Any], task: Any, *args: Any, **kwargs: Any) -> Any:
        if is_ours(task):  # Our metrics are of a corpus, not means of documents.
            return table.cells(task.outcome.values), task.outcome.rows
        return original(task, *args, **kwargs)

    def aggregate(original: Callable[..., Any], group: Any, *args: Any, **kwargs: Any) -> Any:
        return original(group, *args, **kwargs) | table.group_row(group)

    setattr(LM, REQUEST_TYPE, backend.answer)
    _wrap(evaluator, "evaluate", evaluate)
    _wrap(evaluator_utils, "_compute_task_aggregations", aggregations)
    _wrap(Group, "aggregate", aggregate)


def _seed_of_run(evaluator: ModuleType) -> int | None:
    """The first value of `--seed`, from the `simple_evaluate` that is running, if one is.

    lm-eval passes it to no task, and without the hook that call began before we were imported.
    """
    code = inspect.unwrap(evaluator.simple_evaluate).__code__
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    return next((frame.f_locals["random_seed"] for frame in frames if frame.f_code is code), None)
