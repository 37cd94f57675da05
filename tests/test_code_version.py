"""Whatever can change a user's scores changes the digest under which they are stored."""

import importlib
import sys
from itertools import count

import pytest

from aigt_plugin.code_version import code_digest

PRELUDE = """
import argparse, dataclasses, decimal, string, types, urllib.request
import pandas as pd

@dataclasses.dataclass(slots=True)
class Slotted:
    size: int
"""


def digest(state, expression):
    """As in a notebook, which has no file to read the assignment from."""
    names = {"__name__": "__main__"}
    exec(f"{PRELUDE}\nstate = {state}\ndef score(texts): return {expression}", names)
    return code_digest(names["score"])


@pytest.mark.parametrize(
    ("state", "expression"),
    [
        ("argparse.Namespace(size=%d)", "state.size"),
        ("types.SimpleNamespace(inner=types.SimpleNamespace(size=%d))", "state.inner.size"),
        ("Slotted(%d)", "state.size"),
        ("string.Template('Rate $text from 0 to %d')", "state.substitute(text=texts)"),
        ("decimal.Decimal(%d)", "state"),
        ("types.MappingProxyType({'size': %d})", "state['size']"),
        ("pd.DataFrame({'text': ['a'], 'score': [%d]})", "state.score"),
    ],
)
def test_an_object_with_other_values_gives_another_digest(state, expression):
    first, again, other = (digest(state % value, expression) for value in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("name", ["output", "api_key"])
def test_an_unread_option_or_a_new_credential_does_not(name):
    state = f"argparse.Namespace(size=1, {name}='%s')"
    assert len({digest(state % value, "state.size, state.api_key") for value in "ab"}) == 1


@pytest.mark.parametrize(
    "source",
    [
        "lazy from .helper import weight\ndef score(texts): return weight()",
        "def score(texts):\n    from .helper import weight\n    return weight()",
        "def score(texts):\n    from . import helper\n    return helper.weight()",
    ],
)
def test_a_helper_counts_however_it_is_imported(source, tmp_path, monkeypatch):
    numbers = count()

    def digest_with(weight):
        (package := tmp_path / str(next(numbers)) / "users_package").mkdir(parents=True)
        (package / "__init__.py").touch()
        (package / "helper.py").write_text(f"def weight(): return {weight}")
        (package / "mine.py").write_text(source)
        monkeypatch.syspath_prepend(package.parent)
        try:
            score = importlib.import_module("users_package.mine").score
            before = code_digest(score)
            assert score([]) == weight and code_digest(score) == before
            return before
        finally:
            for name in [name for name in sys.modules if name.startswith("users_package")]:
                del sys.modules[name]

    assert digest_with(1) == digest_with(1) != digest_with(2)
