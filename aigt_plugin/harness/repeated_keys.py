"""Refuses a key that a task's YAML repeats, of which lm-eval would keep only the last value."""

from pathlib import Path

import yaml
from lm_eval.tasks._yaml_loader import load_yaml

from aigt_plugin.errors import AigtError


def refuse_repeated_keys(path: Path) -> None:
    """Check a YAML file that lm-eval has read, and the files that it includes."""
    waiting, visited = [yaml.compose(path.read_bytes(), yaml.SafeLoader)], set()
    while waiting:
        if (node := waiting.pop()) in visited:  # An alias.
            continue
        visited.add(node)
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            names = []
            for key, value in node.value:
                if key.value in names and key.value != "<<":
                    raise AigtError(
                        f"{path}, line {key.start_mark.line + 1}: {key.value} is given twice. "
                        "Give it once, and several values as a list, such as [a, b]."
                    )
                names.append(key.value)
                waiting.append(value)
    included = load_yaml(path, resolve_func=False, recursive=False).get("include", [])
    for name in included if isinstance(included, list) else [included]:
        refuse_repeated_keys(path.parent / name)
