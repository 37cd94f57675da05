"""Only a detector's own folder knows it by name or class. `lint-imports` holds the layers."""

import ast
import re
from pathlib import Path

import pytest

from aigt_plugin.detectors.catalog import BUILT_IN
from aigt_plugin.engine.statistics import STATISTICS

PACKAGE = Path(__file__).parents[1] / "aigt_plugin"
FOLDERS = {PACKAGE / "detectors" / place.partition(".")[0] for place in BUILT_IN.values()}
# `rank` and `entropy` are statistics too, which any code may know.
NAMES = BUILT_IN.keys() - STATISTICS.keys()
OBJECTS = {place.partition(":")[2] for place in BUILT_IN.values()}


def branches(source):
    """The detectors that code tests for, looks up or imports. Naming a default is neither."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom(module=str(module), names=names) if "detectors." in module:
                yield from OBJECTS.intersection(alias.name for alias in names)
            case (
                ast.Compare()
                | ast.MatchValue()
                | ast.Subscript()
                | ast.Call(func=ast.Attribute(attr="startswith" | "endswith" | "get"))
            ):
                constants = (
                    part.value for part in ast.walk(node) if isinstance(part, ast.Constant)
                )
                yield from NAMES.intersection(constants)


@pytest.mark.parametrize(
    "source",
    [
        "if name == 'pawn': pass",
        "heads = name in ('pawn', 'other')",
        "name.startswith('pawn')",
        "scores['pawn']",
        "match name:\n case 'pawn': pass",
        "from aigt_plugin.detectors.trained.pawn.detector import Pawn",
    ],
)
def test_the_search_finds_each_kind_of_branch(source):
    assert [name.lower() for name in branches(source)] == ["pawn"]


def test_no_code_outside_a_detectors_folder_branches_on_it():
    paths = [path for path in PACKAGE.rglob("*.py") if FOLDERS.isdisjoint(path.parents)]
    assert len(paths) > 100
    assert [(path, name) for path in paths for name in branches(path.read_bytes())] == []


def test_no_page_knows_a_detector():
    pages = list(PACKAGE.rglob("*.jinja"))
    words = {word for page in pages for word in re.findall(r"\w+", page.read_text("utf-8"))}
    assert pages and not NAMES & words
