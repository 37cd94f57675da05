"""Tells whether a caller's model is as it was, for far less than hashing it again."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from aigt_plugin.errors import AigtError

_PLAIN = (bool, int, float, str, type(None), list, tuple, dict, set)


def weights_changed(name: str) -> AigtError:
    return AigtError(f"The weights of {name} have changed. Make a new Scorer.")


class RowSums:
    """They catch what no version counter sees: a fused optimiser's step, or a write to `.data`."""

    def __init__(self, tensors: Iterable[Tensor]) -> None:
        plain = [each.detach() for each in tensors if _is_ordinary(each)]
        # The sum of one long row would depend on the number of threads.
        sums = [each.sum(-1) if each.ndim > 1 else each for each in plain]
        self._sums = [each.cpu().float().nan_to_num() for each in sums]

    def matches(self, other: RowSums) -> bool:
        return len(self._sums) == len(other._sums) and all(
            map(torch.equal, self._sums, other._sums, strict=False)
        )


def _is_ordinary(tensor: Tensor) -> bool:
    """Quantised weights have types of their own, which may not sum."""
    return type(tensor) in (nn.Parameter, Tensor)


class Snapshot:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._objects = [tokenizer, *model.modules()]
        tensors = [*model.parameters(), *model.buffers()]
        self._ordinary = all(map(_is_ordinary, tensors))
        self._facts = [
            len(tokenizer),
            repr(vars(model.config)),
            *(fact for module in self._objects[1:] for fact in _settings(module)),
            *((each.dtype, each.device, each.is_inference() or each._version) for each in tensors),
        ]
        self._sums = RowSums(tensors)

    def matches(self, other: Snapshot) -> bool:
        return (
            self._ordinary
            and [*map(id, self._objects)] == [*map(id, other._objects)]
            and self._facts == other._facts
            and self._sums.matches(other._sums)
        )


def _settings(module: nn.Module) -> Iterator[str]:
    """Such as an adapter's switch and scale, and the module's hooks."""
    for name, value in vars(module).items():
        if name not in ("_parameters", "_buffers", "_modules"):
            yield repr(value) if isinstance(value, _PLAIN) else str(id(value))
