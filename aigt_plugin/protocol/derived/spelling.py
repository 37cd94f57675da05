"""Converts between text and one model's tokens, at the places where the two agree."""

from collections.abc import Sequence

from aigt_plugin.engine import Backbone


class Spelling:
    def __init__(self, model: Backbone) -> None:
        self._model, self.start, self.text = model, model.start, model.spell

    def ids(self, text: str) -> list[int]:
        return self._model.tokenize([text])[0]

    def after(self, ids: Sequence[int], count: int) -> str:
        """What follows the first `count` tokens. Decoded alone, it could lose a leading space."""
        return self.text(ids)[len(self.text(ids[:count])) :]

    def prefix(self, ids: Sequence[int], count: int) -> str | None:
        """The first `count` tokens as text, if it has whole characters and reads as they do."""
        text = self.text(ids[:count])
        exact = self.text(ids).startswith(text) and self.ids(text) == list(ids[:count])
        return text if exact else None
