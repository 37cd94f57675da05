import json
import sys
from pathlib import Path

import pytest
import tiny
from accelerate.big_modeling import _attach_context_parallel_hooks
from processes import launch
from transformers import AutoModelForCausalLM

from aigt_plugin import AigtError
from aigt_plugin.engine import Backbone

SIZES = {"intermediate_size": 32, "num_key_value_heads": 2}


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_every_process_refuses_a_model_that_is_really_sharded(tmp_path):
    dense = tiny.save(tmp_path / "dense", "llama", **SIZES)
    experts = tiny.save(tmp_path / "experts", "mixtral", **SIZES)
    for printed in launch(Path(__file__).with_name("sharded_models.py"), dense, experts):
        assert json.loads(printed.splitlines()[-1]) == {
            "tensor": "it is tensor-parallel",
            "pipeline": "it is pipeline-parallel",
            "expert": "it is expert-parallel",
            "fsdp": "it is sharded by FSDP",
            "fsdp1": "it is sharded by FSDP",
            "fsdp2 of one block": "it is sharded by FSDP",
            "dtensor": "it is sharded as DTensors",
        }


def test_a_context_parallel_model_is_refused():
    model = tiny.model("llama", **SIZES)
    _attach_context_parallel_hooks(model)
    with pytest.raises(AigtError, match="context-parallel"):
        Backbone(model, tiny.tokenizer())


def test_a_parameter_that_deepspeed_has_marked_is_refused():
    model = tiny.model()
    model.transformer.ln_f.weight.ds_id = 0
    with pytest.raises(AigtError, match="ZeRO-3"):
        Backbone(model, tiny.tokenizer())


def test_plans_and_a_device_map_shard_nothing(tmp_path):
    folder = tiny.save(tmp_path, "mixtral", **SIZES)
    model = AutoModelForCausalLM.from_pretrained(folder, device_map={"": "cpu"})
    assert model._tp_plan and model._pp_plan and model._ep_plan
    assert Backbone(model, tiny.tokenizer()).model is model
