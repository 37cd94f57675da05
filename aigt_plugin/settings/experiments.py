"""Settings of the tasks that write their own machine text."""

from typing import Literal, Self

from pydantic import Field, model_validator

from aigt_plugin.schema import Schema, Source

DIPPER = "kalpeshk2011/dipper-paraphraser-xxl"

Diversity = Literal[0, 20, 40, 60, 80, 100]


class Generator(Schema):
    """With no `model`, the backbone writes."""

    model: Source | None = None
    temperature: float = Field(default=0.8, gt=0)
    top_k: int | None = Field(default=None, ge=1)
    top_p: float = Field(default=1.0, gt=0, le=1)
    keep_prompt: bool = False
    """The backbone reads each prompt, unscored, before its completion."""


class Paraphraser(Schema):
    """The defaults are those of the TempTest paper's code."""

    model: Source = DIPPER
    tokenizer: Source | None = None
    prompt: str = "dipper"
    """`dipper`, or a template that holds `{text}`."""
    lexical_diversity: Diversity = 60
    order_diversity: Diversity = 0
    sentences: int = Field(default=3, ge=1)
    """How many are paraphrased at a time."""
    top_p: float = Field(default=0.75, gt=0, le=1)
    max_new_tokens: int = Field(default=150, ge=1)

    @model_validator(mode="after")
    def _has_its_own_prompt(self) -> Self:
        unstated = self.model != DIPPER and "prompt" not in self.model_fields_set
        if unstated or (self.prompt != "dipper" and "{text}" not in self.prompt):
            raise ValueError(
                f"give the prompt that {self.model} was trained on: dipper, or a template "
                'such as "paraphrase: {text}"'
            )
        return self
