"""Loads a causal language model, and refuses one that the detectors cannot use."""

import json
from pathlib import Path
from typing import Any

import torch
lazy from huggingface_hub import try_to_load_from_cache
lazy from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
lazy from transformers.utils import cached_file, find_adapter_config_file

from aigt_plugin.errors import AigtError, explained
from aigt_plugin.locations import DEFAULT_MODEL

SAFE: dict[str, Any] = {"trust_remote_code": False}
"""Without this, transformers offers to run a checkpoint's own code."""

_OTHER_HEADS = ("Classification", "ForMaskedLM", "ForQuestionAnswering", "ForPreTraining")


def load_tokenizer(name: str) -> Any:
    with explained(f"Cannot load the tokenizer {name!r}"):
        return AutoTokenizer.from_pretrained(name, **SAFE)


def load_causal(name: str, tokenizer: Any, device: torch.device) -> tuple[Any, Any]:
    """The model of a hub id or a folder, and its tokenizer unless one is passed."""
    source = name
    with explained(f"Cannot load {name!r} as a causal language model"):
        adapter = find_adapter_config_file(name)
        if adapter is None:
            _require_causal_config(AutoConfig.from_pretrained(name, **SAFE), name)
        elif not _has_tokenizer(name):
            source = json.loads(Path(adapter).read_bytes())["base_model_name_or_path"]
        model, report = AutoModelForCausalLM.from_pretrained(
            name, dtype="auto", output_loading_info=True, **SAFE
        )
        if tokenizer is None:
            tokenizer = AutoTokenizer.from_pretrained(source, **SAFE)
    if missing := sorted(report["missing_keys"]):
        raise not_causal(name, f"its checkpoint has no weights for {missing[0]}")
    return model.to(device), tokenizer


def require_usable(model: Any, name: str) -> None:
    """Refuses a model that is not causal, or that this process does not hold whole."""
    _require_causal_config(model.config, name)
    if model.get_output_embeddings() is None:
        raise not_causal(name, f"{type(model).__name__} has no output layer")
    if any(parameter.is_meta for parameter in model.parameters()):
        raise AigtError(f"{name} is partly offloaded; load all of it on a device.")
    if (getattr(model, "tp_size", None) or 1) > 1:
        raise AigtError(
            f"{name} is tensor-parallel. Its processes would have to score in step; "
            "split it by layers instead (parallelize=True, or a device_map)."
        )


def not_causal(name: str, reason: str) -> AigtError:
    return AigtError(
        f"{name} is not a causal language model: {reason}. "
        f"The detectors need next-token logits, such as those of {DEFAULT_MODEL}."
    )


def cached_commit(name: str, revision: str) -> str | None:
    """The commit that a hub model was loaded from, as its local copy records it."""
    for file in () if Path(name).is_dir() else ("config.json", "adapter_config.json"):
        try:
            path = try_to_load_from_cache(name, file, revision=revision)
        except ValueError:  # Not a hub id.
            return None
        if isinstance(path, str):
            return Path(path).parent.name
    return None


def _has_tokenizer(name: str) -> bool:
    """A hub repository's local copy holds only the files that have been asked for."""
    try:
        return bool(cached_file(name, "tokenizer_config.json"))
    except OSError:
        return False


def _require_causal_config(config: Any, name: str) -> None:
    if getattr(config, "is_encoder_decoder", False):
        raise not_causal(name, "it is an encoder-decoder")
    for architecture in config.architectures or ():
        if architecture.endswith(_OTHER_HEADS):
            raise not_causal(name, f"it is a {architecture}")
