"""What makes two backbones the same one, whatever they are called."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import torch
from torch import Tensor

from aigt_plugin.engine.backbone import Backbone
from aigt_plugin.engine.network import Network
from aigt_plugin.engine.probe import PASSAGES
from aigt_plugin.engine.reduction import reduce_batch

_VALUES_AT_ONCE = 1 << 22
_IDENTITY_TOKENS = 16


@dataclass(frozen=True)
class Identity:
    """`weights` and `tokenizer` are SHA-256 digests; `probe` is a passage's log-probabilities.

    The probe tells apart models that share weights but not their configuration, such as another
    rotary base or a switched-off adapter. A digest of the configuration would change with every
    release of transformers.
    """

    weights: str
    tokenizer: str
    probe: tuple[float, ...]

    @classmethod
    def of(cls, backbone: Backbone, network: Network) -> "Identity":
        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            tensors = sorted(set(threads.map(_digest, backbone.model.parameters())))
        passages = backbone.tokenizer(list(PASSAGES), verbose=False)["input_ids"]
        tokenizer = json.dumps([sorted(backbone.vocabulary.items()), passages])
        ids = backbone.encode(PASSAGES[:1], _IDENTITY_TOKENS)[0].ids
        log_probs = reduce_batch([network], [ids], ("log_prob",))[0][0, :-1]
        return cls(
            weights=hashlib.sha256(b"".join(tensors)).hexdigest(),
            tokenizer=hashlib.sha256(tokenizer.encode()).hexdigest(),
            probe=tuple(round(value, 5) for value in log_probs.tolist()),
        )

    def difference(self, other: "Identity", tolerance: float) -> str | None:
        """What sets `other` apart, if anything. `tolerance` is in nats a token."""
        if self.weights != other.weights:
            return "weights"
        if self.tokenizer != other.tokenizer:
            return "tokenizer"
        gaps = [abs(mine - theirs) for mine, theirs in zip(self.probe, other.probe, strict=False)]
        if len(self.probe) != len(other.probe) or not sum(gaps) <= tolerance * len(gaps):
            return "configuration"
        return None


def _digest(tensor: Tensor) -> bytes:
    """Of the values as float32, so that widening a checkpoint leaves it the same backbone."""
    digest = hashlib.sha256(repr(tuple(tensor.shape)).encode())
    for values in tensor.detach().flatten().split(_VALUES_AT_ONCE):
        digest.update(values.cpu().float().numpy().data)
    return digest.digest()
