"""Answers all of a run's detection requests with the model that lm-eval has loaded."""

from collections.abc import Sequence
from typing import Any

import torch

from aigt_plugin.detectors import Resources
from aigt_plugin.engine import Backbone
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.outcome import Outcome
from aigt_plugin.protocol.run import World, run


def backbone_of(lm: Any) -> Backbone:
    model = getattr(lm, "model", None)
    if not isinstance(model, torch.nn.Module):
        raise AigtError(
            f"The lm-eval back end {type(lm).__name__} does not expose next-token logits, which "
            "the detectors need. Use --model hf."
        )
    backbone = Backbone(model, lm.tokenizer, getattr(lm, "revision", None))
    if stated := getattr(lm, "_max_length", None):  # --model_args max_length
        backbone.context = min(stated, backbone.context or stated)
    return backbone


def answer(lm: Any, requests: Sequence[Any]) -> list[Outcome | None]:
    """Each process gets one request a task. The first process ends up with every outcome."""
    tasks = [request.task for request in requests]
    distinct = list(dict.fromkeys(tasks))
    resources = Resources(backbone_of(lm), stores=True)
    world = World(lm.rank, lm.world_size, lm.barrier)
    with resources.working():
        outcomes = run([task.job for task in distinct], resources, distinct[0].library, world)
    if world.size > 1:
        shares = lm.gather_object(outcomes, dst=0) or []
        outcomes = {name: each for share in shares if share for name, each in share.items()}
    return [outcomes.get(task.job.name) if world.rank == 0 else None for task in tasks]
