"""The marks by which our tasks are told from other people's inside lm-eval."""

from typing import Any

REQUEST_TYPE = "aigt_detect"
"""The output type of our tasks, and the name of the model's method that answers them."""
SOURCE_KEY = "aigt_source"
"""The key of a task's config that holds the path of its YAML file."""


def is_ours(task: Any) -> bool:
    """Whether a task, or a task's class, is a detection task."""
    return getattr(task, "OUTPUT_TYPE", None) == REQUEST_TYPE
