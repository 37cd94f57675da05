"""A causal language model with its tokenizer, as the user gave it."""

import copy
import os
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

import torch

from aigt_plugin.engine.loading import load_causal, load_tokenizer, require_usable
from aigt_plugin.engine.probe import PASSAGES
from aigt_plugin.engine.tokenizing import PlainTokenizer
from aigt_plugin.errors import AigtError
from aigt_plugin.hub import cached_commit

_CONTEXT_NAMES = ("max_position_embeddings", "n_positions", "max_seq_len", "max_target_positions")

# Cutting a text can change its last few tokens, so a prefix must give this many to spare.
_SPARE_TOKENS = 64
_CHARACTERS_PER_TOKEN = 8


class Encoded(NamedTuple):
    ids: list[int]
    cut: bool


class Backbone:
    """Nothing in this package changes `model`: other tasks in the same run may be using it."""

    def __init__(
        self, model: Any, tokenizer: Any, revision: str | None = None, name: str | None = None
    ) -> None:
        self.model, self.tokenizer = model, tokenizer
        if not hasattr(model, "get_output_embeddings"):
            raise AigtError(
                f"Expected a Hugging Face causal language model, got {type(model).__name__}."
            )
        self.name: str = name or model.config.name_or_path or type(model).__name__
        self.revision = revision and cached_commit(self.name, revision)
        require_usable(model, self.name)
        if tokenizer is not None and len(self.encode([PASSAGES[0]], 2)[0].ids) < 2:
            raise AigtError(f"{self.name} has no working tokenizer. Save one in its folder.")

    @classmethod
    def load(cls, model: Any, tokenizer: Any = None, device: Any = None) -> Backbone:
        """`model` is a hub id, a folder, a `Backbone`, or a loaded model with its `tokenizer`."""
        if isinstance(model, Backbone):
            return model
        if isinstance(tokenizer, str | os.PathLike):
            tokenizer = load_tokenizer(os.fspath(tokenizer))
        if isinstance(model, str | os.PathLike):
            name = os.fspath(model)
            return cls(*load_causal(name, tokenizer, usable_device(device)), "main", name)
        if tokenizer is None:
            raise AigtError("A loaded model needs its `tokenizer` passed beside it.")
        return cls(model, tokenizer)

    @property
    def device(self) -> torch.device:
        return self.model.get_input_embeddings().weight.device

    @cached_property
    def context(self) -> int | None:
        """The most tokens that the model reads at once, where it has such a limit."""
        limit, adapter = positions(self.model), getattr(self.model, "active_peft_config", None)
        return limit and limit - (getattr(adapter, "num_virtual_tokens", None) or 0)

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        return self.tokenizer.get_vocab()

    @cached_property
    def plain(self) -> PlainTokenizer:
        return PlainTokenizer(self.tokenizer)

    @cached_property
    def start(self) -> list[int]:
        """The tokens that the tokenizer puts before every text. Not all call theirs BOS."""
        encoded = self.plain("a", return_special_tokens_mask=True)
        return encoded["input_ids"][: len(list(takewhile(bool, encoded["special_tokens_mask"])))]

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's tokens, without the end token that some tokenizers add: no author chose it.

        A special token that a text spells is ordinary text.
        """
        return [self.start + ids for ids in self.plain.ids(texts)]

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """The character span of each token that `tokenize` gives. The spans tile the text."""
        return [(0, 0)] * len(self.start) + self.plain.offsets(text)

    def spells_special_token(self, text: str) -> bool:
        """Whether the tokenizer's default call may read `text` otherwise than `tokenize` does."""
        return bool(self.plain.reserved_in(text))

    def paired_with(self, second: Backbone) -> Backbone:
        """This backbone, tokenising with only the tokens that `second` has too.

        One tokenizer may have spare tokens, added after all of the other's, as GPT-J's does.
        """
        smaller, larger = sorted((self, second), key=lambda model: len(model.vocabulary))
        spare = dict(larger.vocabulary.items() - smaller.vocabulary.items())
        if not (
            smaller.vocabulary.items() <= larger.vocabulary.items()
            and (not spare or spare.keys() <= larger.tokenizer.get_added_vocab().keys())
            and (not spare or min(spare.values()) > max(smaller.vocabulary.values()))
            and set(self.start).isdisjoint(spare.values())
        ):
            raise AigtError(
                f"{self.name} and the second model {second.name} have different "
                f"vocabularies ({len(self.vocabulary):,} and {len(second.vocabulary):,} "
                "tokens). The two-model detectors need a pair with one tokenizer."
            )
        if self is smaller:
            return self
        paired = copy.copy(self)
        paired.plain = PlainTokenizer(self.tokenizer, spare)
        return paired

    def spell(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode(ids[len(self.start) :], clean_up_tokenization_spaces=False)

    def encode(self, texts: Sequence[str], max_tokens: int) -> list[Encoded]:
        """The first tokens of each text, from no more of the text than they need."""
        max_tokens = min(max_tokens, self.context or max_tokens)
        encoded = [Encoded([], False)] * len(texts)
        pending = [index for index, text in enumerate(texts) if text]
        characters = _CHARACTERS_PER_TOKEN * (max_tokens + _SPARE_TOKENS)
        while pending:
            prefixes = [texts[index][:characters] for index in pending]
            too_short = []
            for index, ids in zip(pending, self.tokenize(prefixes), strict=True):
                if len(texts[index]) > characters and len(ids) < max_tokens + _SPARE_TOKENS:
                    too_short.append(index)
                else:
                    encoded[index] = Encoded(ids[:max_tokens], len(ids) > max_tokens)
            pending, characters = too_short, characters * 4
        return encoded

    def prefix(self, text: str, tokens: int) -> str:
        """The part of `text` that its first `tokens` tokens spell."""
        ids, cut = self.encode([text], tokens)[0]
        return self.spell(ids) if cut else text


def positions(model: Any) -> int | None:
    """The positions that any transformer can tell apart, where it has such a limit."""
    config = model.config.get_text_config()
    limits = [getattr(config, name, None) for name in _CONTEXT_NAMES]
    limit = next((size for size in limits if isinstance(size, int) and size > 0), None)
    for name, module in model.named_modules() if limit else ():
        if (
            name.endswith("position_embeddings")
            and getattr(module, "padding_idx", None) is not None
        ):
            return limit - module.padding_idx - 1  # RoBERTa counts from just past the pad token.
    return limit


def usable_device(device: Any = None) -> torch.device:
    """`device`, or a GPU if there is one."""
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, RuntimeError, TypeError) as error:
        raise AigtError(f"Cannot use the device {device!r}: {str(error).splitlines()[0]}") from None
