"""DetectGPT's perturbations: spans of words are masked, and a T5 model writes them anew."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.schema import Schema, Source

_BUFFER_WORDS = 1
# T5 was trained on some 26 masks at a time, and stops at about that many however many it is given.
MASKS_AT_ONCE = 20
_FILL_TOKENS = 20
_BATCH_TOKENS = 4096


class Perturbation(Schema):
    """How texts are perturbed. A `top_k` of 0 samples from the whole vocabulary."""

    model: Source = "google-t5/t5-3b"
    count: int = Field(default=100, ge=2)
    share: float = Field(default=0.3, gt=0, le=1)
    span: int = Field(default=2, ge=1)
    top_k: int = Field(default=50, ge=0)


def mask_count(words: int, recipe: Perturbation) -> int:
    return int(recipe.share * words / (recipe.span + 2 * _BUFFER_WORDS))


def masked(words: list[str], recipe: Perturbation, random: np.random.Generator) -> list[list[str]]:
    """The stretches of words that are left before, between and after the masks."""
    span, wanted = recipe.span, mask_count(len(words), recipe)
    taken, starts = np.zeros(len(words), bool), list[int]()
    for start in random.permutation(len(words) - span).tolist():
        if len(starts) == wanted:
            break
        if not taken[max(start - _BUFFER_WORDS, 0) : start + span + _BUFFER_WORDS].any():
            taken[start : start + span] = True
            starts.append(start)
    starts.sort()
    edges = zip([0, *(start + span for start in starts)], [*starts, len(words)], strict=True)
    return [words[begin:end] for begin, end in edges]


class MaskFiller:
    """A batch holds one text's perturbations alone, so no other text can change them."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self._checkpoint, self._device = checkpoint, device
        vocabulary = checkpoint.tokenizer.get_vocab()
        names = [f"<extra_id_{number}>" for number in range(MASKS_AT_ONCE + 1)]
        if not checkpoint.config.is_encoder_decoder or not vocabulary.keys() >= set(names):
            raise checkpoint.unfit("is not a T5 model, with the mask tokens <extra_id_0> and so on")
        self._sentinels = [vocabulary[name] for name in names]
        mask_tokens = {number for name, number in vocabulary.items() if "<extra_id_" in name}
        self._ends = mask_tokens | {checkpoint.tokenizer.eos_token_id}
        self._special = self._ends | set(checkpoint.tokenizer.all_special_ids)

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForSeq2SeqLM

        return self._checkpoint.load(AutoModelForSeq2SeqLM, self._device)

    def perturb(self, text: str, recipe: Perturbation, random: np.random.Generator) -> list[str]:
        """`recipe.count` perturbations of a text that is long enough for one mask."""
        words = text.split(" ")
        versions = [masked(words, recipe, random) for _ in range(recipe.count)]
        prompts = [prompt for stretches in versions for prompt in self._prompts(stretches)]
        draws = torch.from_numpy(random.random((len(prompts), MASKS_AT_ONCE * (_FILL_TOKENS + 1))))
        order = sorted(range(len(prompts)), key=lambda row: -len(prompts[row]))
        written: dict[int, list[str]] = {}
        while order:
            size = max(_BATCH_TOKENS // len(prompts[order[0]]), 1)
            rows, order = order[:size], order[size:]
            batch = self._fill([prompts[row] for row in rows], draws[rows], recipe.top_k)
            written.update(zip(rows, batch, strict=True))

        fills = chain.from_iterable(written[row] for row in range(len(prompts)))
        perturbed = []
        for first, *rest in versions:
            parts = list(first)
            for stretch in rest:
                parts += [*next(fills).split(), *stretch]
            perturbed.append(" ".join(parts))
        return perturbed

    def _prompts(self, stretches: Sequence[list[str]]) -> Iterator[list[int]]:
        """The masked text in even parts. Neighbours both get the stretch that lies between them."""
        tokenizer = self._checkpoint.tokenizer
        texts = [" ".join(words) for words in stretches]
        encoded = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        # A mask token that the text itself spells out is left unread.
        plain = [[token for token in ids if token not in self._ends] for ids in encoded]
        masks = len(stretches) - 1
        for part in np.array_split(range(masks), math.ceil(masks / MASKS_AT_ONCE)):
            prompt = list(plain[part[0]])
            for sentinel, mask in zip(self._sentinels, part, strict=False):
                prompt += [sentinel, *plain[mask + 1]]
            yield [*prompt, tokenizer.eos_token_id]

    @torch.no_grad()
    def _fill(self, prompts: list[list[int]], draws: Tensor, top_k: int) -> list[list[str]]:
        """The model only says where a fill ends. We write the next mask token, so none is missed.

        `generate` is not used: it takes defaults from the checkpoint and the library, and draws
        from the global random state.
        """
        model, tokenizer, device = self._model, self._checkpoint.tokenizer, self._device
        ids = pad_sequence([torch.tensor(prompt) for prompt in prompts], True, -1).to(device)
        context = {"attention_mask": ids >= 0}
        context["encoder_outputs"] = model.get_encoder()(ids.clamp(min=0), **context)
        wanted = [sum(token in self._ends for token in prompt) - 1 for prompt in prompts]
        fills: list[list[list[int]]] = [[[]] for _ in prompts]
        unwritable = sorted(self._special - self._ends)
        start = [model.config.decoder_start_token_id, self._sentinels[0]]
        fed = torch.tensor([start] * len(prompts), device=device)

        for draw in draws.to(device).T:
            output = model(**context, decoder_input_ids=fed, use_cache=True)
            logits, context["cache"] = output.logits[:, -1, : len(tokenizer)], output.cache
            if not logits.isfinite().all():
                raise self._checkpoint.unfit("gave numbers that are not finite")
            logits[:, unwritable] = -torch.inf
            tokens = _sample(logits, draw, top_k).tolist()
            for row, row_fills in enumerate(fills):
                if len(row_fills) > wanted[row]:
                    continue
                if tokens[row] in self._ends or len(row_fills[-1]) == _FILL_TOKENS:
                    tokens[row] = self._sentinels[len(row_fills)]
                    row_fills.append([])
                else:
                    row_fills[-1].append(tokens[row])
            if all(len(fills[row]) > count for row, count in enumerate(wanted)):
                break
            fed = torch.tensor(tokens, device=device)[:, None]
        return [[tokenizer.decode(fill) for fill in row_fills[:-1]] for row_fills in fills]


def _sample(logits: Tensor, draws: Tensor, top_k: int) -> Tensor:
    """A token for each row of `logits`, from that row's uniform draw."""
    top, tokens = logits.topk(min(top_k or logits.shape[1], logits.shape[1]))
    below = top.double().softmax(-1).cumsum(-1)
    return tokens.gather(1, (below < draws[:, None] * below[:, -1:]).sum(-1, keepdim=True))[:, 0]
