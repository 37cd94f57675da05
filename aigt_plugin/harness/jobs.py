"""A task's or a group's jobs by name, for the commands that run without lm-eval's evaluator."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lm_eval.tasks import TaskManager

from aigt_plugin.corpora import Library
from aigt_plugin.detectors import read_settings
from aigt_plugin.errors import AigtError
from aigt_plugin.harness.task import DetectionTask
from aigt_plugin.locations import bundled
from aigt_plugin.protocol.run import Job


def load_jobs(names: str, settings: Mapping[str, Any]) -> list[Job]:
    """`names` is a comma-separated list of our tasks and groups, or of YAML files."""
    # A parameter of a detector that only the task names cannot be checked without the task.
    built_in = type(read_settings()).model_fields
    read_settings(
        {k: v for k, v in settings.items() if k in built_in or not isinstance(v, Mapping)}
    )
    manager = TaskManager(
        include_path=bundled("tasks"), include_defaults=False, metadata={"aigt": dict(settings)}
    )
    listed = names.split(",")
    for name in listed:
        if name not in manager.all_tasks and not Path(name).is_file():
            raise AigtError(f"{name} is neither a file nor a task. `lm_eval ls tasks` lists those.")
    tasks = manager.load(listed)["tasks"].values()
    if not all(isinstance(task, DetectionTask) for task in tasks):
        raise AigtError(f"{names} is not a detection task.")
    return [task.job for task in tasks]


def rows_in_limit(job: Job, limit: float | None) -> int | None:
    """A `--limit` as lm-eval reads it: under 1, it is a share of the test rows."""
    if limit is None:
        return None
    return math.ceil(job.size(Library()) * limit) if limit < 1 else int(limit)
