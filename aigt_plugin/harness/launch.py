"""What an lm-eval run is about to do, read from its arguments, and our defaults for it."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from lm_eval.api.group import Group
from lm_eval.tasks._index import Kind, TaskIndex
from lm_eval.tasks._yaml_loader import load_yaml
from lm_eval.utils import simple_parse_args_string
lazy import torch
lazy from lm_eval import evaluator

from aigt_plugin.errors import AigtError
from aigt_plugin.harness.markers import is_ours
from aigt_plugin.locations import DEFAULT_MODEL

logger = logging.getLogger(__name__)

_HF_BACK_END = ("hf", "hf-auto", "huggingface")


def task_manager(arguments: Mapping[str, Any]) -> Any:
    """The manager that `simple_evaluate` was given, or the one that it would make."""
    if (manager := arguments.get("task_manager")) is not None:
        return manager
    metadata = _parsed(arguments.get("model_args")) | (arguments.get("metadata") or {})
    return evaluator.TaskManager(metadata=metadata)


def has_our_task(tasks: Any, manager: Any) -> bool:
    """Whether any of these tasks is ours. No task is built: that would download its data."""
    return any(map(is_ours, _task_classes(tasks, manager.task_index, set())))


def with_backbone(model: Any, model_args: Any) -> Any:
    """`model_args`, with the default backbone if lm-eval would otherwise have none to load."""
    parsed = _parsed(model_args)
    if model not in _HF_BACK_END or "pretrained" in parsed:
        return model_args
    for key in sorted(parsed.keys() & {"peft", "delta"}):
        raise AigtError(f"--model_args has {key}={parsed[key]}; add its base as pretrained=...")
    logger.warning(
        "aigt: the backbone is %s, the default. For another, add --model_args pretrained=...",
        DEFAULT_MODEL,
    )
    return {"pretrained": DEFAULT_MODEL} | parsed


def with_defaults(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """`simple_evaluate`'s arguments, with a backbone, and a device that this machine has."""
    model, model_args = arguments["model"], arguments.get("model_args")
    defaults = {"model_args": with_backbone(model, model_args)}
    names_device = arguments.get("device") or "device" in _parsed(model_args)
    if model in _HF_BACK_END and not names_device and not torch.cuda.is_available():
        defaults["device"] = "cpu"
    return {**arguments, **defaults}


def _parsed(model_args: Any) -> dict[str, Any]:
    return model_args if isinstance(model_args, dict) else simple_parse_args_string(model_args)


def _task_classes(spec: Any, index: Mapping[str, Any], visited: set[str]) -> Iterator[Any]:
    """The Python classes of the tasks under `spec`, in any form that lm-eval accepts."""
    match spec:
        case list() | tuple() | set():
            for member in spec:
                yield from _task_classes(member, index, visited)
        case {"class": task_class}:
            yield task_class
        case dict():
            yield from _task_classes([spec.get("group"), spec.get("task")], index, visited)
        case Group():
            yield from map(type, spec.get_all_tasks())
        case str() if spec not in visited:
            visited.add(spec)
            entry = index.get(spec) or TaskIndex.entry_from_path(Path(spec))
            if entry and entry.kind is Kind.TAG:
                yield from _task_classes(entry.tags, index, visited)
            elif entry and entry.kind is not Kind.TASK:
                config = load_yaml(entry.yaml_path) if entry.yaml_path else entry.cfg
                yield from _task_classes(config, index, visited)
        case _:
            yield type(spec)
