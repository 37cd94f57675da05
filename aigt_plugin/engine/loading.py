"""Loads a causal language model, and refuses one that the detectors cannot use."""

from typing import Any

import torch
lazy from transformers import AutoConfig, AutoModelForCausalLM
lazy from transformers.utils import cached_file

from aigt_plugin.engine.checkpoints import SAFE, adapter_base, read_model, read_tokenizer
from aigt_plugin.engine.sharding import parallelism
from aigt_plugin.errors import AigtError, explained
from aigt_plugin.hub import cached_first, complete_tokenizer
from aigt_plugin.locations import DEFAULT_MODEL

_OTHER_HEADS = ("Classification", "ForMaskedLM", "ForQuestionAnswering", "ForPreTraining")


def load_tokenizer(name: str) -> Any:
    with explained(f"Cannot load the tokenizer {name!r}"):
        return read_tokenizer(name)


def load_causal(name: str, tokenizer: Any, device: torch.device) -> tuple[Any, Any]:
    """The model of a hub id or a folder, and its tokenizer unless one is passed."""
    failure = cannot_load(name)

    def read() -> tuple[Any, str | None]:
        base = adapter_base(name)
        require_causal_config(AutoConfig.from_pretrained(base or name, **SAFE), name)
        return read_model(AutoModelForCausalLM, name, failure, dtype="auto"), base

    with explained(failure):
        model, base = cached_first(read)
        if tokenizer is None:
            tokenizer = read_tokenizer(base if base and not _has_tokenizer(name) else name)
        return model.to(device), tokenizer


def require_usable(model: Any, name: str) -> None:
    """Refuses a model that is not causal, or that this process does not hold whole."""
    if sharding := parallelism(model):
        raise AigtError(
            f"{name} is {sharding}. Its processes would have to score in step; load it whole, "
            "or split it by layers in one process (parallelize=True, or a device_map)."
        )
    require_causal_config(model.config, name)
    if model.get_output_embeddings() is None:
        raise not_causal(name, f"{type(model).__name__} has no output layer")
    if any(parameter.is_meta for parameter in model.parameters()):
        raise AigtError(f"{name} is partly offloaded; load all of it on a device.")


def require_causal_config(config: Any, name: str) -> None:
    if getattr(config, "is_encoder_decoder", False):
        raise not_causal(name, "it is an encoder-decoder")
    for architecture in config.architectures or ():
        if architecture.endswith(_OTHER_HEADS):
            raise not_causal(name, f"it is a {architecture}")


def cannot_load(name: str) -> str:
    return f"Cannot load {name!r} as a causal language model"


def not_causal(name: str, reason: str) -> AigtError:
    return AigtError(
        f"{name} is not a causal language model: {reason}. "
        f"The detectors need next-token logits, such as those of {DEFAULT_MODEL}."
    )


def _has_tokenizer(adapter: str) -> bool:
    complete_tokenizer(adapter)
    try:
        return bool(cached_file(adapter, "tokenizer_config.json", local_files_only=True))
    except OSError:
        return False
