"""Seeded sampling that nothing but its own arguments can change.

transformers runs the loop and the model's cache, greedily and with a blank configuration. The
draw is made here, by adding Gumbel noise to the logits. A text's noise depends only on its seed
and the position, and rounding moves the largest of noisy logits far more rarely than it moves a
point on a cumulative distribution, so the batch does not decide what a text says.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import GenerationConfig, LogitsProcessorList, TopPLogitsWarper

from aigt_plugin.engine.backbone import Backbone
from aigt_plugin.engine.network import Network
from aigt_plugin.engine.quantized import mixes_texts
from aigt_plugin.errors import AigtError

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 4096, 16384
_CHECK_TOKENS = 4


@dataclass(frozen=True)
class Decoding:
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float = 1.0


class Continuation(NamedTuple):
    """A prompt, `ids`, to be continued until it has `length` tokens."""

    ids: list[int]
    length: int
    seed: int


@dataclass(frozen=True)
class Draw:
    """A logits processor whose largest output is a sample. A row spells its prompt first."""

    decoding: Decoding
    seeds: Sequence[int]
    allowed: Tensor
    """The ids that may be written."""
    prompts: Sequence[Sequence[int]] = ()
    seen: list[Tensor] | None = None
    """Collects the model's logits."""

    def __call__(self, ids: Any, logits: Any) -> Any:
        if logits.isnan().any():
            raise AigtError(
                "The generator gave logits that are not finite. "
                "Its weights are broken, or it needs precision float32."
            )
        if self.seen is not None:
            self.seen.append(logits)
        position, decoding = ids.shape[1], self.decoding
        allowed = self.allowed[self.allowed < logits.shape[1]].to(logits.device)
        kept = logits + torch.full_like(logits[0], -torch.inf).index_fill_(0, allowed, 0)
        if decoding.top_k is not None:
            # Ranks count every token, as the detectors' do. The best allowed one always stays.
            last = logits.topk(min(decoding.top_k, logits.shape[1])).values[:, -1:]
            kept.masked_fill_(kept < last.minimum(kept.amax(1, keepdim=True)), -torch.inf)
        kept /= decoding.temperature
        if decoding.top_p < 1:
            kept = TopPLogitsWarper(decoding.top_p)(ids, kept)
        for row, seed in enumerate(self.seeds):
            if self.prompts and position < len(self.prompts[row]):
                kept[row, self.prompts[row][position]] = torch.inf
            else:
                # In float32 one wait in 2^23 is 0, which would pick a token of any probability.
                waits = np.random.default_rng([seed, position]).standard_exponential(kept.shape[1])
                kept[row] -= torch.from_numpy(waits).log_().to(kept)
        return kept


def ordinary_ids(tokenizer: Any) -> Tensor:
    """The ids of the vocabulary, without end-of-text and the other special tokens."""
    special = {id for id, token in tokenizer.added_tokens_decoder.items() if token.special}
    special.update(tokenizer.all_special_ids)
    return torch.tensor(sorted(set(tokenizer.get_vocab().values()) - special))


@torch.inference_mode()
def generate(model: Any, inputs: dict[str, Tensor], draw: Draw, **config: Any) -> list[list[int]]:
    """`model` must be ours alone: the checkpoint's generation settings are erased from it."""
    blank = GenerationConfig(do_sample=False, **config)
    for module in model.modules():
        if "generation_config" in vars(module):
            module.generation_config = blank
    processors = LogitsProcessorList([draw])
    return model.generate(**inputs, generation_config=blank, logits_processor=processors).tolist()


def continuations(
    backbone: Backbone, network: Network, requests: Sequence[Continuation], decoding: Decoding
) -> Iterator[tuple[int, list[int]]]:
    """Each request's index and all of its ids, a batch at a time."""
    if not requests:
        return
    longest = max(request.length for request in requests)
    if longest > (backbone.context or longest):
        raise AigtError(
            f"{backbone.name} reads {backbone.context} tokens, and a prompt with its completion "
            f"needs {longest}."
        )
    allowed = ordinary_ids(backbone.tokenizer)
    budget = _CPU_BATCH_TOKENS if network.device.type == "cpu" else _GPU_BATCH_TOKENS
    cached = _cache_is_sound(network, 2)
    if (not cached and (cached := _cache_is_sound(network, 1))) or mixes_texts(network.model):
        budget = 0
    waiting = sorted(range(len(requests)), key=lambda index: -requests[index].length)
    while waiting:
        indices = waiting[: max(1, budget // requests[waiting[0]].length)]
        batch = [requests[index] for index in indices]
        prompts = [request.ids for request in batch]
        draw = Draw(decoding, [request.seed for request in batch], allowed, prompts)
        # A recurrent model cannot skip padding, so longer prompts are fed in token by token.
        shared = min(map(len, prompts))
        try:
            rows = _extend(network, draw, shared, batch[0].length, cached)
        except torch.OutOfMemoryError as error:
            if len(batch) == 1:
                raise AigtError(
                    f"{network.device} has no memory for {backbone.name} to write one text."
                ) from error
            budget = len(batch) * batch[0].length // 2
            continue
        del waiting[: len(batch)]
        for index, row in zip(indices, rows, strict=True):
            yield index, row[: requests[index].length]


def _extend(network: Network, draw: Draw, start: int, stop: int, cached: bool) -> list[list[int]]:
    ids = torch.tensor([prompt[:start] for prompt in draw.prompts], device=network.device)
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    with network.autocast():
        return generate(network.model, inputs, draw, max_new_tokens=stop - start, use_cache=cached)


@torch.inference_mode()
def _cache_is_sound(network: Network, texts: int) -> bool:
    """Whether stepping through the cache gives the logits of a whole pass.

    It does not always: RWKV mixes the texts of a batch.
    """
    ids = (torch.arange(texts * _CHECK_TOKENS).view(texts, -1) * 7 + 11) % network.vocabulary
    draw = Draw(Decoding(), range(texts), ids.flatten(), ids.tolist(), seen=[])
    _extend(network, draw, 2, _CHECK_TOKENS, cached=True)
    with network.autocast():
        whole = network.model(input_ids=ids.to(network.device), use_cache=False).logits[:, -2]
    assert draw.seen is not None
    error = (draw.seen[-1] - whole).nan_to_num(0).std() / whole.nan_to_num(0, 0, 0).std(1).mean()
    return bool(error < (1e-3 if network.dtype == torch.float32 else 0.1))
