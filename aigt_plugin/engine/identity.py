"""What makes two backbones the same one, whatever they are called."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import torch
from torch import Tensor

from aigt_plugin.engine.backbone import Backbone
from aigt_plugin.engine.network import Network
from aigt_plugin.engine.probe import PASSAGES
from aigt_plugin.engine.quantized import is_quantized
from aigt_plugin.engine.reduction import reduce_batch

ANY_PRECISION = 0.1
"""In nats a token: wide enough for any precision, too narrow for another configuration."""

_VALUES_AT_ONCE = 1 << 22
_IDENTITY_TOKENS = 16
_NO_EFFECT_ON_LOGITS = re.compile(
    r"^_|^output_|^return_|^summary_|^init|_id$|label|drop|dtype|version|cache|architectures"
    r"|auto_map|task_specific|problem_type|chunk_size_feed_forward"
)


@dataclass(frozen=True)
class Identity:
    """`weights` and `tokenizer` are SHA-256 digests; `probe` is a passage's log-probabilities.

    Models may share weights but not their rotary base, window or adapter scale. Releases of
    transformers add and rename such values, so two `configuration`s are compared on the names
    that both have, and the probe catches what that misses.
    """

    weights: str
    tokenizer: str
    configuration: dict[str, str]
    probe: tuple[float, ...]

    @classmethod
    def of(cls, backbone: Backbone, network: Network) -> Identity:
        # Quantised weights change their layout when they first run, which the network's have.
        weights = [
            *filterfalse(is_quantized, backbone.model.parameters()),
            *filter(is_quantized, network.model.parameters()),
        ]
        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            tensors = sorted(set(threads.map(_digest, weights)))
        passages = backbone.plain.view(list(PASSAGES), verbose=False)["input_ids"]
        tokenizer = json.dumps([sorted(backbone.vocabulary.items()), passages])
        ids = backbone.encode(PASSAGES[:1], _IDENTITY_TOKENS)[0].ids
        log_probs = reduce_batch([network], [ids], ("log_prob",))[0][0, :-1]
        return cls(
            weights=hashlib.sha256(b"".join(tensors)).hexdigest(),
            tokenizer=hashlib.sha256(tokenizer.encode()).hexdigest(),
            configuration=_configuration(backbone.model),
            probe=tuple(round(value, 5) for value in log_probs.tolist()),
        )

    def difference(self, other: Identity, tolerance: float) -> str | None:
        """What sets `other` apart, if anything. `tolerance` is in nats a token."""
        if self.weights != other.weights:
            return "weights"
        if self.tokenizer != other.tokenizer:
            return "tokenizer"
        for name, value in self.configuration.items():
            if other.configuration.get(name, value) != value:
                return f"configuration ({name})"
        gaps = [abs(mine - theirs) for mine, theirs in zip(self.probe, other.probe, strict=False)]
        if len(self.probe) != len(other.probe) or not sum(gaps) <= tolerance * len(gaps):
            return "configuration"
        return None


def _configuration(model: Any) -> dict[str, str]:
    values = dict(_flattened(model.config.to_dict()))
    adapters = {
        repr([module.scaling, module.active_adapters, module.disable_adapters])
        for module in model.modules()
        if hasattr(module, "scaling") and hasattr(module, "active_adapters")
    }
    return values | {"adapters": " ".join(sorted(adapters))}


def _flattened(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in config.items():
        if _NO_EFFECT_ON_LOGITS.search(str(name)):
            continue
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            number = isinstance(value, int) and not isinstance(value, bool)
            yield f"{prefix}{name}", json.dumps(float(value) if number else value, default=str)


def _digest(tensor: Tensor) -> bytes:
    """A hash of the values as float32, so that a widened checkpoint is the same backbone."""
    digest = hashlib.sha256(repr(tuple(tensor.shape)).encode())
    for values in tensor.detach().flatten().split(_VALUES_AT_ONCE):
        digest.update(values.cpu().float().numpy().data)
    return digest.digest()
