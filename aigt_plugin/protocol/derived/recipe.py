"""The `derive:` block of a task. Its steps run in the order in which they are declared here."""

from typing import Literal, Self

from pydantic import Field, model_validator

from aigt_plugin.schema import Schema


class Prompt(Schema):
    """Where a text's prompt ends and its completion starts."""

    tokens: int | None = Field(default=None, ge=1)
    through: dict[str, str] = Field(default_factory=dict)
    """By domain: words that end the prompt, in place of a count of tokens."""
    before_top_k_runs: bool = False
    """Each run that the top-k test would score is a completion, read after its prefix."""

    @model_validator(mode="after")
    def _has_one_rule(self) -> Self:
        if self.before_top_k_runs == bool(self.tokens) or (self.through and not self.tokens):
            raise ValueError("give either tokens, with or without through, or before_top_k_runs")
        return self


class Write(Schema):
    """The generator writes the machine side."""

    tokens: int | None = Field(default=None, ge=1)
    """Unstated: as many as the cut keeps."""
    unless_stored: bool = False
    """The file's machine texts stay, unless the setting `generator.model` names a model."""


class Cut(Schema):
    """Both sides of a pair keep the same number of the backbone's tokens."""

    tokens: int | None = Field(default=None, ge=2)
    """Unstated: as many as the shorter side has."""
    at_least: int | None = Field(default=None, ge=2)
    """A shorter pair is dropped. Unstated: `tokens`."""

    @property
    def shortest(self) -> int:
        return self.at_least or self.tokens or 2

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.tokens and self.shortest > self.tokens:
            raise ValueError("at_least is more than tokens")
        return self


class Recipe(Schema):
    prompt: Prompt | None = None
    write: Write | None = None
    paraphrase: bool = False
    cut: Cut = Cut()

    @property
    def of_top_k_runs(self) -> bool:
        return self.prompt is not None and self.prompt.before_top_k_runs

    @model_validator(mode="after")
    def _steps_fit_together(self) -> Self:
        if self.write and not self.prompt:
            raise ValueError("write needs a prompt")
        if self.of_top_k_runs and (not self.write or self.write.unless_stored):
            raise ValueError("before_top_k_runs needs write: {}")
        return self


class Derivation(Recipe):
    """The recipe of the test rows."""

    source: Literal["pydoc"] | None = None
    """Human text that needs no `files`."""
    pairs: int | None = Field(default=None, ge=1)
    """The task's full size, where that is less than its source allows."""
    fitting: Recipe | None = None
    """The recipe of the training and validation rows, where it differs."""
