"""Started by torchrun. lm-eval's own model shards only over GPUs, so this one does it over gloo."""

import json
import sys
from pathlib import Path

import torch.distributed as distributed
from lm_eval.models.huggingface import HFLM
from running import evaluate

from aigt_plugin.detectors.trained.pawn.training import Trainer
from aigt_plugin.engine import Engine


class Gloo(HFLM):
    rank = property(lambda self: distributed.get_rank())
    world_size = property(lambda self: distributed.get_world_size())

    def barrier(self):
        distributed.barrier()

    def all_gather(self, tensor):
        parts = [tensor.clone() for _ in range(self.world_size)]
        distributed.all_gather(parts, tensor)
        return tensor.new_tensor([part.item() for part in parts])

    def gather_object(self, obj, dst=0):
        gathered = [None] * self.world_size if self.rank == dst else None
        distributed.gather_object(obj, gathered, dst)
        return gathered


def main(model, tasks, settings, folder):
    distributed.init_process_group("gloo")
    lm = Gloo(model, device="cpu")
    done = {"texts": [], "heads": 0}
    run, train = Engine.run, Trainer.train

    def counted_run(engine, texts, *args):
        done["texts"].extend(texts)
        return run(engine, texts, *args)

    def counted_train(*args):
        done["heads"] += 1
        return train(*args)

    Engine.run, Trainer.train = counted_run, counted_train
    if results := evaluate(lm, tasks.split(","), json.loads(settings)):
        done["results"] = results["results"]
        done["samples"] = {task: len(rows) for task, rows in results["samples"].items()}
    Path(folder, f"{lm.rank}.json").write_text(json.dumps(done))
    distributed.barrier()  # Or gloo, still freeing what it sent, may abort the exit.
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
