"""bitsandbytes' layers, which rewrite their own weights and scales the first time that they run."""

import copy
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn


def is_quantized(value: Any) -> bool:
    """Whether `value` is one of bitsandbytes' layers, weights or states."""
    return any(kind.__module__.startswith("bitsandbytes.") for kind in type(value).__mro__)


def copy_modules[M: nn.Module](model: M, memo: dict[int, Any]) -> M:
    """`copy.deepcopy`, in which a quantised weight becomes a new object on the same memory."""
    weights = list(filter(is_quantized, model.parameters()))
    for weight in weights:
        memo[id(weight)] = torch.Tensor._make_subclass(type(weight), weight.data, False)
    memo |= {id(tensor): tensor for tensor in state_tensors(model)}
    modules = copy.deepcopy(model, memo)
    for weight in weights:
        vars(memo[id(weight)]).update(copy.deepcopy(vars(weight), memo))
    return modules


def state_tensors(model: nn.Module) -> Iterator[Tensor]:
    """The scales and int8 matrices that quantised layers hold outside their parameters."""
    owners: list[Any] = [*model.modules(), *model.parameters()]
    while owners:
        if is_quantized(owner := owners.pop()):
            for value in vars(owner).values():
                if type(value) is Tensor:
                    yield value
                elif not isinstance(value, nn.Module):
                    owners.append(value)


def mixes_texts(model: nn.Module) -> bool:
    """LLM.int8 picks its outlier columns from a whole batch, so one text moves another's logits."""
    layers = filter(is_quantized, model.modules())
    return any(getattr(getattr(layer, "state", None), "threshold", 0) > 0 for layer in layers)
