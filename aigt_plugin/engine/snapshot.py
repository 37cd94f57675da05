"""Tells whether a caller's model is as it was, for far less than hashing it again."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

_PLAIN = (bool, int, float, str, type(None), list, tuple, dict, set)


class Snapshot:
    """Row sums catch writes through `.data`, which no version counter sees."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._objects = [tokenizer, *model.modules()]
        tensors = [*model.parameters(), *model.buffers()]
        self._ordinary = all(type(each) in (nn.Parameter, torch.Tensor) for each in tensors)
        self._facts = [
            len(tokenizer),
            repr(vars(model.config)),
            *(fact for module in self._objects[1:] for fact in _settings(module)),
            *((each.dtype, each.device, each.is_inference() or each._version) for each in tensors),
        ]
        self._sums = [each.detach().sum(-1) for each in tensors if self._ordinary]

    def matches(self, other: "Snapshot") -> bool:
        return (
            self._ordinary
            and [*map(id, self._objects)] == [*map(id, other._objects)]
            and self._facts == other._facts
            and all(map(torch.equal, self._sums, other._sums))
        )


def _settings(module: nn.Module) -> Iterator[str]:
    """Such as an adapter's switch and scale, and the module's hooks."""
    for name, value in vars(module).items():
        if name not in ("_parameters", "_buffers", "_modules"):
            yield repr(value) if isinstance(value, _PLAIN) else str(id(value))
