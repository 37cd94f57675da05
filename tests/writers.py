"""Two writers for the tiny model: a human takes any word, and a machine one that it likes."""

import re
from functools import cache

import numpy as np
import tiny
import torch

MODEL, TOKENIZER = tiny.model(), tiny.tokenizer()
WORDS = TOKENIZER.convert_tokens_to_ids(
    [word for word in sorted(TOKENIZER.get_vocab()) if re.fullmatch("Ġ[a-z]+", word)]
)


def human(words, seed):
    return TOKENIZER.decode(np.random.default_rng(seed).choice(WORDS, words).tolist()).strip()


@cache
@torch.no_grad()
def machine(words, seed):
    ids = TOKENIZER(human(2, seed))["input_ids"]
    while len(ids) < words:
        ids.append(WORDS[MODEL(torch.tensor([ids])).logits[0, -1, WORDS].argmax()])
    return TOKENIZER.decode(ids)


def humans(count, seed):
    """Of 45 to 200 words, each one token."""
    lengths = np.random.default_rng(seed).integers(45, 200, count)
    return [human(words, [seed, at]) for at, words in enumerate(lengths)]
