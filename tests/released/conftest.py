import shutil
import sys

import pytest
from released import programs
from released.recorded import V1

from aigt_plugin.detectors import catalog


@pytest.fixture(autouse=True)
def users_folder(tmp_path, own_folders, monkeypatch):
    """Each test runs in a copy of v1/, with its cache, and with the outside detectors installed."""
    folder = shutil.copytree(V1, tmp_path / "v1")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("AIGT_CACHE_DIR", str(folder / "cache"))
    programs.install_entry_points(tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    catalog._added.cache_clear()
    yield
    catalog._added.cache_clear()
    sys.modules.pop("outside_detectors", None)
