"""Recognises a model that is spread over processes, which would all have to score in step."""

import re
from collections.abc import Iterator
from typing import Any

lazy from transformers.distributed.utils import is_dtensor

_CONTEXT_PARALLEL = re.compile("context_?parallel", re.IGNORECASE)


def parallelism(model: Any) -> str | None:
    """How `model` is sharded, if it is. A plan, such as `_tp_plan`, only says how it could be."""
    return next(_signs(model), None)


def _signs(model: Any) -> Iterator[str]:
    """Every module is looked at, since a wrapper such as PEFT's carries none of the marks."""
    for module in model.modules():
        marks = vars(module)
        by_transformers = marks.get("_is_distributed_loading_by_transformers")
        if by_transformers and module.config.distributed_config.ep_size > 1:
            yield "expert-parallel"
        if "_pp_stage" in marks:
            yield "pipeline-parallel"
        if (marks.get("_tp_size") or 1) > 1:
            yield "tensor-parallel"
        if marks.get("_is_fsdp_managed_module"):  # Both versions of FSDP set it.
            yield "sharded by FSDP"
        # accelerate and PyTorch leave no mark but their hooks.
        for hook in module._forward_pre_hooks.values():
            if _CONTEXT_PARALLEL.search(getattr(getattr(hook, "func", hook), "__qualname__", "")):
                yield "context-parallel"
    for parameter in model.parameters():
        if hasattr(parameter, "ds_id"):
            yield "sharded by DeepSpeed ZeRO-3"
        if is_dtensor(parameter):
            yield "sharded as DTensors"
