"""What a run of our tasks takes from lm-eval's arguments, and what it supplies in their absence."""

import functools
import json
import os
import subprocess
import sys

import pytest
import torch
from lm_eval.__main__ import cli_evaluate
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager
from running import documents, evaluate, provenance

from aigt_plugin import AigtError
from aigt_plugin.harness import launch
from aigt_plugin.locations import bundled

pytestmark = pytest.mark.usefixtures("generated_data")

RANK = {"detectors": "rank", "train_limit": 0}
TB7 = bundled("tasks") / "mage/mage_tb7.yaml"


@pytest.fixture(autouse=True)
def tiny_default(tiny_model, monkeypatch):
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
    monkeypatch.setattr(launch, "DEFAULT_MODEL", tiny_model)


@pytest.fixture
def manager(tmp_path):
    (tmp_path / "theirs.yaml").write_text("{task: theirs, tag: their_tag, dataset_path: json}")
    (tmp_path / "own.yaml").write_text(f"{{include: {TB7}, task: own, tag: own_tag}}")
    (tmp_path / "mixed.yaml").write_text("{group: mixed, task: [theirs, {task: own_tag}]}")
    (tmp_path / "foreign.yaml").write_text("{group: foreign, task: [their_tag]}")
    return TaskManager(include_path=[bundled("tasks"), tmp_path], include_defaults=False)


def test_our_tasks_are_recognised_however_they_are_named(manager, tmp_path):
    def is_ours(spec):
        return launch.has_our_task([spec], manager)

    built = manager.load(["mage_tb6"])
    ours = ["mage_tb7", "mage", "own", "own_tag", "mixed", str(tmp_path / "own.yaml")]
    ours += [{"task": "own"}, {"group": "new", "task": [{"group": "mixed"}]}]
    ours += [next(iter(built["tasks"].values())), built["groups"]["mage_tb6"]]
    theirs = ["theirs", "their_tag", "foreign", "nonesuch", str(tmp_path / "theirs.yaml")]
    theirs += [{"group": "new", "task": ["theirs"]}, {"task": "new", "class": dict}]
    assert [spec for spec in ours + theirs if is_ours(spec)] == ours


def test_the_bare_command_names_its_backbone_everywhere(
    tiny_model, tmp_path, monkeypatch, capsys, caplog
):
    quick = functools.partial(TaskManager, include_path=bundled("tasks"), include_defaults=False)
    monkeypatch.setattr("lm_eval.tasks.TaskManager", lambda metadata, **_: quick(metadata=metadata))
    monkeypatch.setattr("lm_eval.utils._LOGGING_CONFIGURED", True)
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    command = ["lm_eval", "--tasks", "mage_tb7", "--metadata", json.dumps({"aigt": RANK})]
    monkeypatch.setattr(sys, "argv", [*command, "--output_path", str(tmp_path / "out")])
    cli_evaluate()
    assert f"hf ({{'pretrained': '{tiny_model}'}})" in capsys.readouterr().out
    assert caplog.text.count(f"the backbone is {tiny_model}") == 1
    [path] = (tmp_path / "out").glob("*/results_*.json")
    results = json.loads(path.read_text())
    assert path.parent.name == tiny_model.replace("/", "__")
    assert results["model_name"] == results["config"]["model_args"]["pretrained"] == tiny_model


@pytest.mark.parametrize(
    ("model_args", "dtype"),
    [(None, "float32"), ("dtype=float64", "float64"), ({"dtype": "float64"}, "float64")],
)
def test_python_needs_neither_a_backbone_nor_a_device(model_args, dtype, tiny_model):
    before = str(model_args)
    results = evaluate("hf", ["mage_tb7"], RANK, model_args=model_args, device=None, limit=4)
    assert provenance(results, "mage_tb7")["backbone"] == tiny_model
    assert results["config"]["model_dtype"] == getattr(torch, dtype)
    assert str(model_args) == before


def test_other_peoples_tasks_get_no_backbone(manager, tmp_path):
    with pytest.raises(TypeError, match="pretrained"):
        evaluate("hf", ["foreign"], include=tmp_path, model_args=None)


def test_an_adapter_is_not_put_on_the_default_backbone():
    with pytest.raises(AigtError, match="add its base"):
        evaluate("hf", ["mage_tb7"], model_args="peft=adapter")


def sampled(results):
    """The recorded seed, and the rows that it drew."""
    ids = [row["id"] for row in documents(results, "mage_tb7")]
    return provenance(results, "mage_tb7")["settings"]["seed"], ids


def test_lm_evals_seed_is_ours_unless_the_setting_is_given(tiny_model):
    lm = HFLM(tiny_model, device="cpu")

    def run(settings=None, task="mage_tb7", **options):
        return sampled(evaluate(lm, [task], RANK | (settings or {}), limit=6, **options))

    zero, seven = run({"seed": 0}), run({"seed": 7})
    assert (zero[0], seven[0]) == (0, 7) and zero[1] != seven[1]
    assert run(random_seed=7) == seven
    assert run() == run(random_seed=None) == run({"seed": 0}, random_seed=7) == zero
    group = {"group": "own", "task": [{"task": "mage_tb7", "settings": {"seed": 0}}]}
    assert run(task=group, random_seed=7) == zero
    with pytest.raises(AigtError, match="--seed of 0 or more, got -1"):
        run(random_seed=-1)

    tasks = TaskManager(
        include_path=bundled("tasks"), include_defaults=False, metadata={"aigt": RANK}
    ).load("mage_tb7")["tasks"]
    assert [run(task=tasks["mage_tb7"], random_seed=seed) for seed in (7, 0)] == [seven, zero]


def test_lm_evals_seed_keeps_the_sweeps(tiny_model):
    sweeps = {"temperature": [0.7, 0.9], "topk": {"k": [3, 20]}}
    settings = {"detectors": ["temptest", "topk_test"], "train_limit": 0} | sweeps
    from_flag = evaluate(tiny_model, ["mage_tb7"], settings, limit=6, random_seed=7)
    from_setting = evaluate(tiny_model, ["mage_tb7"], settings | {"seed": 7}, limit=6)
    assert from_flag["results"] == from_setting["results"]
    assert len([key for key in from_flag["results"]["mage_tb7"] if key.endswith("/auroc,none")]) > 2
    recorded = provenance(from_flag, "mage_tb7")["settings"]
    assert (recorded["temperature"], recorded["topk"]["k"]) == ([0.7, 0.9], [3, 20])


def test_the_seed_arrives_without_the_hook(tiny_model):
    code = f"""
import sys, lm_eval.evaluator
from lm_eval.tasks import TaskManager
lm_eval.evaluator.add_env_info = lambda results: None
manager = TaskManager(None, {str(bundled("tasks"))!r}, False, {{"aigt": {RANK}}})
assert "aigt_plugin" not in sys.modules
results = lm_eval.simple_evaluate(
    model="hf", model_args="pretrained={tiny_model}", device="cpu", tasks=["mage_tb7"],
    task_manager=manager, limit=4, random_seed=7,
)
print(results["configs"]["mage_tb7"]["metadata"]["aigt"]["settings"]["seed"])
"""
    environment = os.environ | {"AIGT_NO_HOOKS": "1", "HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.split()[-1] == "7"
