"""Between text and one model's tokens, at the places where the two agree."""

from collections.abc import Sequence

from aigt_plugin.engine import Backbone


class Spelling:
    def __init__(self, model: Backbone) -> None:
        self._tokenizer = tokenizer = model.tokenizer
        added = tokenizer("")["input_ids"][:1]
        self.start: list[int] = added if added == [tokenizer.bos_token_id] else []
        """The token that the tokenizer puts before every text, if it has one."""

    def ids(self, text: str) -> list[int]:
        own = self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        return self.start + own

    def text(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(ids[len(self.start) :], clean_up_tokenization_spaces=False)

    def after(self, ids: Sequence[int], count: int) -> str:
        """What follows the first `count` tokens. Decoded alone, it could lose a leading space."""
        return self.text(ids)[len(self.text(ids[:count])) :]

    def opening(self, ids: Sequence[int], count: int) -> str | None:
        """The first `count` tokens as text, if it has whole characters and reads as they do."""
        text = self.text(ids[:count])
        exact = self.text(ids).startswith(text) and self.ids(text) == list(ids[:count])
        return text if exact else None
