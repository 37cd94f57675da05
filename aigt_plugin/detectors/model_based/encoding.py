"""Runs texts through a model that reads each one whole, in batches of similar length."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from aigt_plugin.detectors.batched import NO_SCORE, TextScore
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.engine.backbone import positions
from aigt_plugin.engine.probe import PASSAGES

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 8192
_LEAST_FILLED = 0.9


class Tokenized(NamedTuple):
    inputs: Mapping[str, list[int]]
    text_positions: list[int]
    """The positions of the text's own tokens, without those that the tokenizer adds."""
    cut: bool

    @property
    def length(self) -> int:
        return len(self.inputs["input_ids"])


class Encoding:
    """A model with its tokenizer.

    `max_tokens` counts the tokens that the tokenizer adds. `output` names the tensor to read.
    """

    def __init__(self, checkpoint: Checkpoint, model: Any, max_tokens: int, output: str) -> None:
        self.checkpoint, self.model, self._output = checkpoint, model, output
        self.max_tokens = min(
            max_tokens, checkpoint.tokenizer.model_max_length, positions(model) or max_tokens
        )

    @property
    def provenance(self) -> dict[str, Any]:
        return self.checkpoint.provenance | {"max_tokens": self.max_tokens, "precision": "float32"}

    def tokenize(self, texts: Sequence[str]) -> list[Tokenized]:
        return [self._tokenize(text) for text in texts]

    def _tokenize(self, text: str) -> Tokenized:
        for length in (self.max_tokens + 1, self.max_tokens):
            inputs = self.checkpoint.tokenizer(
                text,
                truncation=True,
                max_length=length,
                split_special_tokens=True,
                return_attention_mask=True,
                return_special_tokens_mask=True,
                verbose=False,
            )
            if len(inputs["input_ids"]) <= self.max_tokens:
                break
        special = inputs.pop("special_tokens_mask")
        text_positions = [position for position, added in enumerate(special) if not added]
        return Tokenized(dict(inputs), text_positions, length == self.max_tokens)

    def padded(self, batch: Sequence[Tokenized]) -> dict[str, Tensor]:
        """The model's inputs, always padded on the right, as positions count from the left."""
        filler = {"input_ids": getattr(self.model.config, "pad_token_id", None) or 0}
        return {
            name: pad_sequence(
                [torch.tensor(text.inputs[name]) for text in batch], True, filler.get(name, 0)
            ).to(self.model.device)
            for name in batch[0].inputs
        }

    @cached_property
    def can_pad(self) -> bool:
        """Some models pool the last position or ignore the mask, and so read padding as text."""
        batch = self.tokenize([PASSAGES[0][:20], PASSAGES[0][:80]])
        pad_token = getattr(self.model.config, "pad_token_id", None)
        if pad_token is None or not batch[0].text_positions:
            return False
        alone, together = self._run(batch[:1])[0], self._run(batch)[0]
        return torch.allclose(alone, together[: len(alone)], rtol=1e-4, atol=1e-4)

    def read(
        self, texts: Sequence[str], score: Callable[[Tensor, Tokenized], float], least: int = 2
    ) -> Iterator[tuple[int, TextScore]]:
        """`score` gets one text's output in float64. A text under `least` tokens has no score."""
        tokenized = self.tokenize(texts)
        waiting = []
        for index, text in enumerate(tokenized):
            if len(text.text_positions) < least:
                yield index, NO_SCORE._replace(cut=text.cut)
            else:
                waiting.append(index)
        waiting.sort(key=lambda index: tokenized[index].length)
        budget = _CPU_BATCH_TOKENS if self.model.device.type == "cpu" else _GPU_BATCH_TOKENS
        while waiting:
            batch = [waiting.pop()]
            longest = tokenized[batch[0]].length
            while waiting and (len(batch) + 1) * longest <= budget and self.can_pad:
                if tokenized[waiting[-1]].length < _LEAST_FILLED * longest:
                    break
                batch.append(waiting.pop())
            for index, output in zip(batch, self._run([tokenized[i] for i in batch]), strict=True):
                text = tokenized[index]
                yield index, TextScore(score(output, text), len(text.text_positions), text.cut)

    @torch.no_grad()
    def _run(self, batch: Sequence[Tokenized]) -> Tensor:
        outputs = self.model(**self.padded(batch))[self._output].cpu().double()
        if not outputs.isfinite().all():
            raise self.checkpoint.unfit("gave numbers that are not finite")
        return outputs
