"""One test row's scores, as `--log_samples` keeps them. They hold no text."""

from typing import Final, Literal, NotRequired, TypedDict

from pydantic import FiniteFloat

SAMPLE_FORMAT: Final = 1


class Sample(TypedDict):
    """The `doc` of a line of a samples file. It is a dict because lm-eval takes one."""

    version: NotRequired[Literal[1]]
    id: str
    fold: str | None
    label: Literal[0, 1]
    text_hash: str
    facets: dict[str, str | float | None]
    n_tokens: int
    cut: bool
    machine_scores: dict[str, FiniteFloat | None]
    """By the variant's label."""
    flagged: dict[str, bool | None]
    """By the label of each variant that has a threshold."""
