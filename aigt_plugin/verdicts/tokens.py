"""The tokens in which a calibration measures a text: a backbone's, or else plain words."""

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Protocol

from aigt_plugin.engine import Backbone

# Chinese and Japanese put no spaces between words, so each of their characters is one.
_WORD_OR_MARK = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]{1,20}|\S")


class Tokenizer(Protocol):
    def tokenize(self, texts: Sequence[str]) -> list[list[int]]: ...

    def prefix(self, text: str, tokens: int) -> str:
        """The part of `text` that its first `tokens` tokens spell."""

    def is_word(self, token: int) -> bool:
        """Whether a token is made of letters."""


class BackboneTokenizer:
    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return self._backbone.tokenize(texts)

    def prefix(self, text: str, tokens: int) -> str:
        return self._backbone.prefix(text, tokens)

    def is_word(self, token: int) -> bool:
        return self._backbone.tokenizer.decode([token]).strip().isalpha()


class WordTokenizer:
    """Each word and each mark is a token, whose id is its checksum. It needs no model.

    Calibrations store these ids, so they can never change.
    """

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        return [list(map(_token_id, _WORD_OR_MARK.findall(text))) for text in texts]

    def prefix(self, text: str, tokens: int) -> str:
        following = next(islice(_WORD_OR_MARK.finditer(text), tokens, None), None)
        return text[: following.start()].rstrip() if following else text

    def is_word(self, token: int) -> bool:
        return token >= 0


@lru_cache(maxsize=1 << 16)
def _token_id(token: str) -> int:
    checksum = zlib.crc32(token.encode())
    return checksum if token.isalpha() else ~checksum
