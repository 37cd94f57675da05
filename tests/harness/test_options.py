"""lm-eval's other ways to name a task, load a model and launch a run."""

import functools

import lm_eval
import pytest
import tiny
import torch
from lm_eval.config.evaluate_config import EvaluatorConfig
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager
from running import documents, evaluate, provenance
from transformers import AutoModelForCausalLM

from aigt_plugin import AigtError
from aigt_plugin.harness.backend import backbone_of
from aigt_plugin.locations import bundled

pytestmark = pytest.mark.usefixtures("generated_data")

RANK = {"detectors": "rank", "train_limit": 0}


@pytest.fixture(autouse=True)
def no_pip_list(monkeypatch):
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)


@pytest.mark.parametrize("named", ["tasks/own.yaml", "tasks"])
def test_a_task_named_by_its_path_reads_the_file_beside_it(
    named, tiny_model, tmp_path, monkeypatch
):
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks/own.yaml").write_text(
        f"include: {bundled('tasks') / 'mage/mage_tb4.yaml'}\ntask: own\nfiles: {{test: rows.csv}}"
    )
    for folder, pairs in ((tmp_path, 1), (tmp_path / "tasks", 2)):
        (folder / "rows.csv").write_text("text,label\n" + "we did,human\nit did,ai\n" * pairs)
    monkeypatch.chdir(tmp_path)
    quick = functools.partial(TaskManager, include_defaults=False)
    monkeypatch.setattr("lm_eval.tasks.TaskManager", quick)
    command = EvaluatorConfig(tasks=[named])
    command.process_tasks()
    results = evaluate(tiny_model, command.tasks, RANK)
    assert len(documents(results, "own")) == 4 and not provenance(results, "own")["published"]


def test_a_group_cannot_pass_another_protocol_off_as_the_benchmarks(tiny_model):
    def group(**override):
        return [{"group": "own", "task": [{"task": "mage_tb7", **override}]}]

    results = evaluate(tiny_model, group(settings={"max_tokens": 4}), RANK)
    assert "cut at 4 tokens" in provenance(results, "mage_tb7")["caveats"]
    with pytest.raises(AigtError, match="Only the settings of mage_tb7"):
        evaluate(tiny_model, group(test={"file": "valid"}), RANK)


def test_a_faulty_average_is_refused_before_the_run(tiny_model, tmp_path, monkeypatch):
    monkeypatch.delattr("aigt_plugin.harness.backend.run")
    (tmp_path / "own.yaml").write_text(
        "{group: own, task: [mage_tb7], metadata: {aigt_average: mean}}"
    )
    with pytest.raises(AigtError, match="weighted or plain"):
        evaluate(tiny_model, ["own"], RANK, include=tmp_path)


def test_options_for_prompts_change_nothing(tiny_model):
    options = {"num_fewshot": 5, "system_instruction": "Be brief.", "predict_only": True}
    options |= {"torch_random_seed": 7, "numpy_random_seed": 7}
    plain, other = (evaluate(tiny_model, ["mage_tb7"], RANK, limit=8, **o) for o in ({}, options))
    assert other["results"] == plain["results"] and other["n-shot"] == {"mage_tb7": 0}


def test_a_task_that_runs_again_has_only_the_new_runs_caveats(tiny_model):
    manager = TaskManager(
        include_path=bundled("tasks"), include_defaults=False, metadata={"aigt": RANK}
    )
    lm, tasks = HFLM(tiny_model, device="cpu"), manager.load("mage_tb7")
    first, second = (lm_eval.evaluate(lm, tasks, limit=n)["results"] for n in (4, None))
    assert "sampled" in first["mage_tb7"]["alias"] and "sampled" not in second["mage_tb7"]["alias"]


def test_a_back_end_that_steers_its_model_is_refused(tiny_model, tmp_path):
    class Steered(HFLM):
        def _model_call(self, *args):
            return 2 * super()._model_call(*args)

    with pytest.raises(AigtError, match="Steered runs its model in a way of its own"):
        evaluate(Steered(tiny_model, device="cpu"), ["mage_tb7"], use_cache=str(tmp_path / "db"))


def test_several_nodes_are_refused(tiny_model):
    lm = HFLM(tiny_model, device="cpu")
    lm._world_size, lm.all_gather = 4, lambda rank: torch.tensor([0, 1, 0, 1])
    with pytest.raises(AigtError, match="one machine only"):
        backbone_of(lm)


def test_a_checkpoint_without_an_output_layer_is_not_scored_with_a_random_one(tmp_path):
    def body(tied):
        tiny.model(tie_word_embeddings=tied).base_model.save_pretrained(tmp_path / str(tied))
        tiny.tokenizer().save_pretrained(tmp_path / str(tied))
        return HFLM(str(tmp_path / str(tied)), device="cpu")

    assert backbone_of(body(tied=True)).name.endswith("True")
    with pytest.raises(AigtError, match="no output layer"):
        backbone_of(body(tied=False))


def test_an_adapters_result_is_not_named_for_its_base(tiny_model, tmp_path):
    import peft

    config = peft.LoraConfig(target_modules=["c_attn"], fan_in_fan_out=True)
    model = peft.get_peft_model(AutoModelForCausalLM.from_pretrained(tiny_model), config)
    model.save_pretrained(tmp_path / "adapter")
    arguments = {"pretrained": tiny_model, "peft": str(tmp_path / "adapter")}
    results = evaluate(tiny_model, ["mage_tb7"], RANK, model_args=arguments, limit=4)
    assert provenance(results, "mage_tb7")["backbone"] == arguments["peft"]


def test_a_model_that_was_handed_to_lm_eval_claims_no_revision(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "aigt_plugin.engine.backbone.cached_commit", lambda name, revision: revision
    )
    assert backbone_of(HFLM(tiny.model(), tokenizer=tiny.tokenizer())).revision is None
    assert backbone_of(HFLM(tiny.save(tmp_path), device="cpu", revision="v2")).revision == "v2"
