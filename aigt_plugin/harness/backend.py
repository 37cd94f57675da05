"""lm-eval's model as our backbone: loading it, and answering detection requests with it."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import torch
from lm_eval.api.model import CachingLM
from lm_eval.models.huggingface import HFLM

from aigt_plugin.detectors import Resources
from aigt_plugin.engine import Backbone
from aigt_plugin.engine.checkpoints import read_model, require_vocabulary
from aigt_plugin.engine.loading import cannot_load, not_causal, require_causal_config
from aigt_plugin.errors import AigtError, explained
from aigt_plugin.hub import cached_commit, cached_first, complete_tokenizer, offline
from aigt_plugin.protocol.outcome import Outcome
from aigt_plugin.protocol.run import World, run


def init_from_cache(init: Callable[..., None], lm: HFLM, *args: Any, **options: Any) -> None:
    """`HFLM.__init__`, which turns to the hub only for what the cache lacks."""
    name = args[0] if args else options.get("pretrained")
    if not isinstance(name, str):
        return init(lm, *args, **options)

    def load() -> None:
        init(lm, *args, **options)
        require_vocabulary(lm.tokenizer)

    with explained(cannot_load(name)):
        if isinstance(tokenizer := options.get("tokenizer") or name, str):
            complete_tokenizer(tokenizer, str(options.get("revision", "main")))
        return cached_first(load)


def create_whole_model(create: Callable[..., None], lm: HFLM, *args: Any, **options: Any) -> None:
    """`HFLM._create_model`, which by itself would score with missing weights left random."""
    auto_class = lm.AUTO_MODEL_CLASS

    def from_pretrained(name: str, **arguments: Any) -> Any:
        require_causal_config(lm.config, name)
        return read_model(auto_class, name, cannot_load(name), **arguments)

    lm.AUTO_MODEL_CLASS = SimpleNamespace(from_pretrained=from_pretrained)
    try:
        create(lm, *args, **options)
    finally:
        lm.AUTO_MODEL_CLASS = auto_class


def model_info_from_cache(model_info: Callable[..., dict[str, Any]], lm: HFLM) -> dict[str, Any]:
    """`HFLM.get_model_info`, with the commits that were loaded, not those that the hub now has."""
    with offline():
        info = model_info(lm)
    names = {"model_sha": lm.pretrained, "peft_sha": lm.peft, "delta_sha": lm.delta}
    for key, name in names.items():
        if key in info and isinstance(name, str):
            info[key] = cached_commit(name, lm.revision) or ""
    return info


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
    if max_length := getattr(lm, "_max_length", None):  # From --model_args.
        backbone.context = min(max_length, backbone.context or max_length)
    return backbone


def _has_random_output(model: Any) -> bool:
    """An `HFLM` made outside our run loads the checkpoint of a bare body without complaint."""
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
        outcomes = {name: outcome for share in shares for name, outcome in (share or {}).items()}
    return [outcomes.get(task.job.name) if world.rank == 0 else None for task in tasks]
