"""Answers all of a run's detection requests with the model that lm-eval has loaded."""

from collections.abc import Sequence
from typing import Any

import torch
from lm_eval.api.model import CachingLM
from lm_eval.models.huggingface import HFLM

from aigt_plugin.detectors import Resources
from aigt_plugin.engine import Backbone
from aigt_plugin.engine.loading import not_causal
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.outcome import Outcome
from aigt_plugin.protocol.run import World, run


def backbone_of(lm: Any) -> Backbone:
    """Refuses a back end, a model or a launch that cannot answer."""
    lm = lm.lm if isinstance(lm, CachingLM) else lm
    kind = type(lm)
    if not isinstance(getattr(lm, "model", None), torch.nn.Module):
        raise AigtError(
            f"The lm-eval back end {kind.__name__} does not expose next-token logits, which "
            "the detectors need. Use --model hf."
        )
    if isinstance(lm, HFLM) and kind._model_call is not HFLM._model_call:
        raise AigtError(
            f"The lm-eval back end {kind.__name__} runs its model in a way of its own, which "
            "the detectors would bypass. Use --model hf."
        )
    if lm.world_size > 1:
        # Its rank is the index of a process on its own machine.
        ranks = lm.all_gather(torch.tensor(lm.rank, device=lm.device)).tolist()
        if len(set(ranks)) < lm.world_size:
            raise AigtError(
                "lm-eval shares work within one machine only. Fill the store from several nodes "
                "with `aigt extract`, then run the task on one."
            )
    # lm-eval states the revision "main" even for a model that it was handed.
    loaded = isinstance(lm, HFLM) and isinstance(lm.pretrained, str)
    name = getattr(lm, "peft", None) or getattr(lm, "delta", None)
    backbone = Backbone(lm.model, lm.tokenizer, lm.revision if loaded else None, name)
    if loaded and _has_random_output(lm.model):
        raise not_causal(backbone.name, "its checkpoint has no output layer")
    if stated := getattr(lm, "_max_length", None):  # --model_args max_length
        backbone.context = min(stated, backbone.context or stated)
    return backbone


def _has_random_output(model: Any) -> bool:
    """lm-eval loads the checkpoint of a bare body without complaint."""
    body = model.base_model
    bare = body is not model and type(body).__name__ in (model.config.architectures or ())
    return bare and model.get_output_embeddings().weight is not model.get_input_embeddings().weight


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
