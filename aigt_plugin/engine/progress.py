"""A progress bar in tokens, for texts that are not all tokenised yet."""

from tqdm.auto import tqdm


class Progress:
    """Shows tokens a second and the time left, once a job has taken two seconds."""

    def __init__(self, texts: int, shown: bool) -> None:
        self._texts, self._texts_seen, self._tokens_seen = texts, 0, 0
        self._bar = tqdm(desc="Scoring", unit="tok", unit_scale=True, delay=2, disable=not shown)

    def expect(self, texts: int, tokens: int) -> None:
        """Count a tokenised window, and take the rest to be like those so far."""
        self._texts_seen += texts
        self._tokens_seen += tokens
        self._bar.total = round(self._tokens_seen * self._texts / self._texts_seen)

    def advance(self, tokens: int) -> None:
        self._bar.update(tokens)

    def close(self) -> None:
        self._bar.close()
