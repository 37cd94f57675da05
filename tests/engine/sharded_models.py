"""Shards tiny models over two gloo processes, and prints what `Backbone` says of each."""

import json
import sys

import tiny
import torch
from torch import distributed
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.tensor.parallel import ColwiseParallel, parallelize_module
from transformers import AutoModelForCausalLM
from transformers.distributed import DistributedConfig

from aigt_plugin import AigtError
from aigt_plugin.engine import Backbone


def models(dense, experts):
    def load(folder, **sizes):
        config = DistributedConfig(**sizes)
        return AutoModelForCausalLM.from_pretrained(folder, distributed_config=config)

    mesh = distributed.init_device_mesh("cpu", (2,))
    yield "whole", AutoModelForCausalLM.from_pretrained(experts)
    yield "tensor", load(dense, tp_size=2)
    yield "pipeline", load(dense, pp_size=2)
    yield "expert", load(experts, tp_size=2, ep_size=2, tp_plan={})
    yield "fsdp", load(dense, fsdp_size=2)
    yield "fsdp1", FullyShardedDataParallel(tiny.model(), device_id=torch.device("cpu"))
    model = tiny.model()
    fully_shard(model.transformer.h[1], mesh=mesh)
    yield "fsdp2 of one block", model
    model = AutoModelForCausalLM.from_pretrained(dense)
    yield "dtensor", parallelize_module(model, mesh, {"lm_head": ColwiseParallel()})


def main(dense, experts):
    distributed.init_process_group("gloo")
    refusals = {}
    for name, model in models(dense, experts):
        try:
            Backbone(model, tiny.tokenizer(), name="it")
        except AigtError as error:
            refusals[name] = str(error).partition(".")[0]
    print(json.dumps(refusals))
    distributed.barrier()
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
