import pytest


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
