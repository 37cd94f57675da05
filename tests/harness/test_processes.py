import json
import sys
from pathlib import Path

import pytest
from processes import launch
from running import evaluate

from aigt_plugin.engine import Engine

SETTINGS = {"training": {"epochs": 1, "batch_size": 64}, "precision": "float32"}


pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")


def test_two_processes_share_the_work_and_give_the_figures_of_one(
    tiny_model, generated_data, tmp_path, monkeypatch
):
    tasks = ["mage_tb7", "mage_tb8", "mage_tb6_xsum"]
    launch(
        Path(__file__).with_name("two_processes.py"),
        tiny_model,
        ",".join(tasks),
        json.dumps(SETTINGS),
        tmp_path,
    )
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    assert first["texts"] and second["texts"] and not set(first["texts"]) & set(second["texts"])
    assert first["heads"] + second["heads"] == 2

    monkeypatch.setenv("AIGT_CACHE_DIR", str(tmp_path / "alone"))
    alone = evaluate(tiny_model, tasks, SETTINGS)
    for task in tasks:
        assert first["results"][task] == pytest.approx(alone["results"][task], abs=1e-9)
        assert first["samples"][task] == len(alone["samples"][task])


def test_extract_fills_one_store_from_two_processes(tiny_model, generated_data, monkeypatch):
    printed = launch(
        "-m", "aigt_plugin", "extract", "raid", "--model", tiny_model, "--precision", "float32"
    )
    assert all(f"Process {rank + 1} of 2 ran" in printed[rank] for rank in (0, 1))
    monkeypatch.delattr(Engine, "run_encoded")
    assert "pawn/auroc,none" in evaluate(tiny_model, ["raid"], SETTINGS)["results"]["raid"]
