"""Loads any transformers checkpoint whole: no weight is left random, and none is dropped."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import transformers
lazy from transformers.utils import find_adapter_config_file

from aigt_plugin.errors import AigtError
from aigt_plugin.hub import cached_commit, cached_first, complete_tokenizer

SAFE: dict[str, Any] = {"trust_remote_code": False}
"""Without this, transformers offers to run a checkpoint's own code."""

_LOCATION_OPTIONS = {"revision", "subfolder", "token", "cache_dir"}
_CLASSIFIER = "ForSequenceClassification"
# Classifiers often keep these from pre-training, and never run them.
_PRETRAINING_LEFTOVER = re.compile(r"(pooler|lm_head|cls)\.")


def read_tokenizer(name: str, **options: Any) -> Any:
    """The tokenizer of a folder or a hub id, at the same commit as the cached model."""
    complete_tokenizer(name)
    options |= {"revision": cached_commit(name), **SAFE}
    return cached_first(
        lambda: require_vocabulary(transformers.AutoTokenizer.from_pretrained(name, **options))
    )


def require_vocabulary(tokenizer: Any) -> Any:
    """Given no files, transformers makes a tokenizer that knows next to nothing."""
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise FileNotFoundError("it has no tokenizer files. Save a tokenizer in its folder.")
    return tokenizer


def adapter_base(name: str, **options: Any) -> str | None:
    """Where the base model is, if `name` holds a PEFT adapter."""
    where = {key: options[key] for key in options.keys() & _LOCATION_OPTIONS}
    if not (config := find_adapter_config_file(name, **where)):
        return None
    if Path(name, "config.json").is_file():
        return name
    return json.loads(Path(config).read_bytes())["base_model_name_or_path"]


def read_model(
    auto_class: Any, name: str, failure: str, new_head: bool = False, **options: Any
) -> Any:
    """`auto_class.from_pretrained`, checked. `failure` opens the message of a refusal.

    With `new_head`, only the model's body has to come from the checkpoint.
    """
    if base := adapter_base(name, **options):
        # transformers reports on an adapter's weights alone, so its base is first read by itself.
        bare = {"adapter_kwargs": {"subfolder": "no adapter here"}} if base == name else {}
        _read_checked(auto_class, base, f"{failure}: its base {base!r}", new_head, options | bare)
    return _read_checked(auto_class, name, failure, new_head, options)


def _read_checked(
    auto_class: Any, name: str, failure: str, new_head: bool, options: dict[str, Any]
) -> Any:
    # Mismatched sizes are refused below, by name.
    options = SAFE | options | {"output_loading_info": True, "ignore_mismatched_sizes": True}
    with _quiet():
        model, report = auto_class.from_pretrained(name, **options)
    fault = _weights_fault(model, report, new_head)
    if not (fault or new_head or options["trust_remote_code"]):
        fault = _custom_code_fault(model, auto_class)
    if fault:
        raise AigtError(f"{failure}: {fault}.")
    return model


def _weights_fault(model: Any, report: dict[str, Any], new_head: bool) -> str | None:
    """How the checkpoint's weights differ from those that its config.json describes."""
    architecture = type(model).__name__
    body = "" if model.base_model is model else f"{model.base_model_prefix}."

    def is_needed(key: str) -> bool:
        return not new_head or (key.startswith(body) and "pooler" not in key)

    for key, stored, expected in sorted(report["mismatched_keys"]):
        if is_needed(key):
            return f"{key} has the shape {list(stored)}, but config.json implies {list(expected)}"
    if missing := min(filter(is_needed, report["missing_keys"]), default=None):
        return f"it has no weights for {missing} of a {architecture}"
    for key in sorted(report["unexpected_keys"]):
        if _is_dropped(model, key.removeprefix(f"{model.base_model_prefix}."), new_head):
            return f"a {architecture} with its config.json would ignore its weights {key}"
    return None


def _is_dropped(model: Any, key: str, new_head: bool) -> bool:
    """Whether an unused tensor was part of the computation that `model` stands for.

    Old attention masks are not. Nor are parts for other work, such as a vision tower, a value head
    or layers that predict further tokens.
    """
    part, leaf = key.partition(".")[0], key.rpartition(".")[2]
    owners = [model.base_model] if new_head else [model.base_model, model]
    owner = next((owner for owner in owners if part in dict(owner.named_children())), None)
    if owner is None:
        is_classifier = not new_head and type(model).__name__.endswith(_CLASSIFIER)
        return is_classifier and not _PRETRAINING_LEFTOVER.match(key)
    config = model.config
    for extra in range(getattr(config, "num_nextn_predict_layers", None) or 0):
        if key.startswith(f"layers.{config.num_hidden_layers + extra}."):
            return False
    if leaf == "bias":
        return f"{key.removesuffix('bias')}weight" in owner.state_dict()
    return leaf == "weight"


def _custom_code_fault(model: Any, auto_class: Any) -> str | None:
    """Weights that fit do not show that transformers' class computes what the author's did.

    A classifier's author may pool differently, so its class must be transformers' own. Language
    models often go by an old name, or still name the code that transformers has since taken in.
    """
    remote = (getattr(model.config, "auto_map", None) or {}).get(auto_class.__name__)
    if type(model).__name__.endswith(_CLASSIFIER):
        foreign = (
            name
            for name in model.config.architectures or ()
            if not (name.endswith(_CLASSIFIER) and hasattr(transformers, name))
        )
        custom = remote or next(foreign, None)
    else:
        custom = remote and not hasattr(transformers, remote.rpartition(".")[2]) and remote
    if not custom:
        return None
    return (
        f"it is a {custom}, which may compute something else than transformers' "
        f"{type(model).__name__}, and a checkpoint's own code is never run"
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers warns of every new or unused weight. `read_model` refuses those that matter."""
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(level)
