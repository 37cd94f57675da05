"""What commit 00c93e8 wrote and returned, and the comparison with it."""

import json
from pathlib import Path

import pytest

V1 = Path(__file__).with_name("v1")
EXPECTED = json.loads((V1 / "expected.json").read_text(encoding="utf-8"))


def assert_same(actual, expected, tolerance=1e-4):
    """Floats may differ by float32's rounding, and a dict may have gained keys."""
    actual_leaves, expected_leaves = dict(_leaves(actual)), dict(_leaves(expected))
    assert expected_leaves
    shared = {path: actual_leaves.get(path, "missing") for path in expected_leaves}
    assert shared == pytest.approx(expected_leaves, abs=tolerance)


def _leaves(tree, path=""):
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from _leaves(value, f"{path}[{key!r}]")
    elif isinstance(tree, list | tuple):
        yield f"len({path})", len(tree)
        for index, value in enumerate(tree):
            yield from _leaves(value, f"{path}[{index}]")
    else:
        yield path, tree


def file_states(folder, pattern):
    """Each file's bytes and time of writing, which also shows a rewrite with the same bytes."""
    states = {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob(pattern)
    }
    assert states
    return states
