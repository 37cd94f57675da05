import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Real benchmark text, which is kept beside the checkout and not in it."""
    if not SHARED_DATA.is_dir():
        pytest.skip("no real data beside this checkout")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test sees the user's settings, data or cache."""
    for name in [name for name in os.environ if name.startswith("AIGT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    monkeypatch.setenv("AIGT_CACHE_DIR", str(tmp_path / "aigt-cache"))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a small random GPT-2."""
    import tiny

    return tiny.save(tmp_path_factory.mktemp("tiny-gpt2"))


@pytest.fixture(scope="session")
def generated_folder(tmp_path_factory):
    from generated_benchmarks import write_benchmarks

    folder = tmp_path_factory.mktemp("benchmarks")
    write_benchmarks(folder)
    return folder


@pytest.fixture
def generated_data(generated_folder, own_folders, monkeypatch):
    """Small made-up MAGE, M4 and RAID files, as the run's data."""
    monkeypatch.setenv("AIGT_DATA_DIR", str(generated_folder))
    return generated_folder


@pytest.fixture
def aigt(monkeypatch, capsys):
    """Runs the command, and returns what it printed, or its error."""
    from aigt_plugin.cli import main

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["aigt", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr().out
        return stop.value.code or printed

    return run
