"""Tells whether a model is as it was, for far less than hashing it again."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from aigt_plugin.engine.backbone import Backbone
from aigt_plugin.errors import AigtError

_PLAIN = (bool, int, float, str, type(None), list, tuple, dict, set)


class ModelGuard:
    """The engine shares some of a model's weights and copies others, so they must not change.

    Torch's counts of writes are always compared. With `reads_weights`, so are the weights' sums,
    which catch what those counts miss: a fused optimiser's step, or a write to `.data`.
    """

    def __init__(self, backbone: Backbone, reads_weights: bool = True) -> None:
        self._backbone = backbone
        weights = list(backbone.model.parameters())
        self._writes = [(weight, _writes(weight)) for weight in weights]
        self._sums = _row_sums(weights) if reads_weights else None
        self._setup = _Setup(backbone) if reads_weights else None

    def require_same_weights(self, quick: bool = False) -> None:
        """A `quick` check compares the counts of writes alone."""
        if not self._same_weights(quick):
            raise AigtError(
                f"The weights of {self._backbone.name} have changed. Make a new Scorer."
            )

    def vouches_for(self, model: Any, tokenizer: Any) -> bool:
        """Whether these are the guarded pair, with the same weights, settings and hooks."""
        return (
            model is self._backbone.model
            and tokenizer is self._backbone.tokenizer
            and self._setup is not None
            and self._setup.matches(_Setup(self._backbone))
            and self._same_weights()
        )

    def _same_weights(self, quick: bool = False) -> bool:
        if any(_writes(weight) != count for weight, count in self._writes):
            return False
        if quick or self._sums is None:
            return True
        return _equal(self._sums, _row_sums(self._backbone.model.parameters()))


class _Setup:
    """All that decides a model's scores, apart from the values of its weights."""

    def __init__(self, backbone: Backbone) -> None:
        model = backbone.model
        self._modules = list(model.modules())
        tensors = [*model.parameters(), *model.buffers()]
        self._readable = all(map(_is_ordinary, tensors))
        self._facts = [
            len(backbone.tokenizer),
            repr(vars(model.config)),
            *(fact for module in self._modules for fact in _attributes(module)),
            *((tensor.dtype, tensor.device, _writes(tensor)) for tensor in tensors),
        ]
        self._buffers = _row_sums(model.buffers())

    def matches(self, other: _Setup) -> bool:
        return (
            self._readable
            and self._modules == other._modules
            and self._facts == other._facts
            and _equal(self._buffers, other._buffers)
        )


def _attributes(module: nn.Module) -> Iterator[str]:
    """A module's own settings, such as an adapter's switch and scale, and its hooks."""
    for name, value in vars(module).items():
        if name not in ("_parameters", "_buffers", "_modules"):
            yield repr(value) if isinstance(value, _PLAIN) else str(id(value))


def _writes(tensor: Tensor) -> int | None:
    return None if tensor.is_inference() else tensor._version


def _row_sums(tensors: Iterable[Tensor]) -> list[Tensor]:
    plain = [tensor.detach() for tensor in tensors if _is_ordinary(tensor)]
    # The sum of one long row would depend on the number of threads.
    sums = [tensor.sum(-1) if tensor.ndim > 1 else tensor for tensor in plain]
    return [values.cpu().float().nan_to_num() for values in sums]


def _equal(before: list[Tensor], after: list[Tensor]) -> bool:
    return len(before) == len(after) and all(map(torch.equal, before, after, strict=True))


def _is_ordinary(tensor: Tensor) -> bool:
    """Quantised weights have types of their own, which may not sum."""
    return type(tensor) in (nn.Parameter, Tensor)
