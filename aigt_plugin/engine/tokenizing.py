"""Tokenises a user's text as plain text, and leaves the caller's tokenizer as it is."""

import copy
import json
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from tokenizers import Tokenizer
lazy from transformers import PythonBackend, TokenizersBackend

# Unicode reserves this character for a program's own use, so no text that is exchanged has it.
_UNSPELLABLE = "\U0010ffff"


class PlainTokenizer:
    """A text that spells a special token, or one of the `spare` ones, gets ordinary tokens for it.

    `view` is the tokenizer as it came, to call in its place: a call erases a tokenizer's
    truncation and padding.
    """

    def __init__(self, tokenizer: Any, spare: Collection[str] = ()) -> None:
        self.view, self._normalizer = tokenizer, None
        if isinstance(tokenizer, TokenizersBackend):
            self.view = _with_backend(tokenizer, _view(tokenizer.backend_tokenizer))
            self._normalizer = tokenizer.backend_tokenizer.normalizer
        self._reserved = _special_spellings(tokenizer).union(spare)
        spellings = self._reserved.union(filter(None, map(self._normalized, self._reserved)))
        longest_first = sorted(spellings, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def reserved_in(self, text: str) -> set[str]:
        """The special and spare tokens that `text` spells, as written or once normalised."""
        forms = {text, self._normalized(text)}
        return {spelling for form in forms for spelling in self._pattern.findall(form)}

    def __call__(self, text: str, **options: Any) -> Any:
        """The tokenizer's own call, for one text."""
        if self.reserved_in(text):
            return self._literal(text, split_special_tokens=True, verbose=False, **options)
        return self.view(text, verbose=False, **options)

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's tokens, without those that the tokenizer puts around a text."""
        options = {"add_special_tokens": False, "return_attention_mask": False}
        batch = self.view(list(texts), verbose=False, **options)["input_ids"]
        return [
            self(text, **options)["input_ids"] if self.reserved_in(text) else ids
            for text, ids in zip(texts, batch, strict=True)
        ]

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """The span of each token of `ids`. The spans tile the text."""
        if isinstance(self.view, TokenizersBackend):
            encoded = self(text, add_special_tokens=False, return_offsets_mapping=True)
            ends = [end for _, end in encoded["offset_mapping"]]
        else:
            ends = self._decoded_ends(text)
        # Tokens that share a character, as bytes do, leave all of it to the first.
        edges = [*accumulate(ends[:-1], max, initial=0), len(text)]
        return list(pairwise(edges)) if ends else []

    def _decoded_ends(self, text: str) -> list[int]:
        """Where each token ends, by its spelling, for a tokenizer that reports no offsets."""
        ends, end, pending = [], 0, []
        for token in self.ids([text])[0]:
            pending.append(token)
            piece = self.view.decode(pending, clean_up_tokenization_spaces=False)
            if piece and text.startswith(piece, end):
                end, pending = end + len(piece), []
            elif piece and not piece.endswith("\ufffd"):
                # The tokenizer changes case or spacing, so the other characters are counted.
                characters = re.compile(rf"(\s*\S){{0,{len(''.join(piece.split()))}}}")
                end, pending = next(characters.finditer(text, end)).end(), []
            ends.append(min(end + bool(pending), len(text)))  # A part of the next character.
        return ends

    def _normalized(self, text: str) -> str:
        if self._normalizer is None:
            return text
        # Some normalisers mark the start of a text, which is no part of a token's spelling.
        return self._normalizer.normalize_str(text).removeprefix("\u2581")

    @cached_property
    def _literal(self) -> Any:
        """A tokenizer that cannot give a reserved token. Making it takes as long as loading one."""
        if not isinstance(self.view, TokenizersBackend):
            return self.view
        return _with_backend(self.view, _without(self.view.backend_tokenizer, self._reserved))


def _special_spellings(tokenizer: Any) -> set[str]:
    if not isinstance(tokenizer, PythonBackend | TokenizersBackend):
        return set()  # Mistral's own backend never reads a special token from text.
    named = set(tokenizer.all_special_tokens)
    added = tokenizer.added_tokens_decoder.values()
    spellings = {token.content for token in added if token.special or token.content in named}
    # A single character, such as a pad token "!", has no other tokens to be written with.
    return {spelling for spelling in spellings if len(spelling) > 1}


def _with_backend(tokenizer: Any, backend: Tokenizer) -> Any:
    wrapper = copy.copy(tokenizer)
    wrapper._tokenizer = backend
    return wrapper


def _view(backend: Tokenizer) -> Tokenizer:
    """The same parts with settings of their own, in far less time than a copy takes."""
    view = Tokenizer(backend.model)
    for part in ("normalizer", "pre_tokenizer", "post_processor", "decoder"):
        setattr(view, part, getattr(backend, part))
    view.add_tokens([token for _, token in sorted(backend.get_added_tokens_decoder().items())])
    return view


def _without(backend: Tokenizer, reserved: set[str]) -> Tokenizer:
    """A copy in which the `reserved` tokens keep their ids, under names that no text spells.

    `split_special_tokens` is not enough: SentencePiece vocabularies hold them as pieces too.
    """

    def renamed(piece: str) -> str:
        return f"{_UNSPELLABLE}{piece}" if piece in reserved else piece

    state = json.loads(backend.to_str())
    for token in state["added_tokens"]:
        token["content"] = renamed(token["content"])
        token["normalized"] &= not token["content"].startswith(_UNSPELLABLE)
    model = state["model"]
    if model["type"] == "Unigram":
        model["vocab"] = [[renamed(piece), score] for piece, score in model["vocab"]]
    else:
        model["vocab"] = {renamed(piece): id for piece, id in model["vocab"].items()}
        model["unk_token"] = renamed(model["unk_token"])
    if model["type"] == "BPE":
        model["merges"] = [
            pair for pair in model["merges"] if reserved.isdisjoint([*pair, "".join(pair)])
        ]
    return Tokenizer.from_str(json.dumps(state))
