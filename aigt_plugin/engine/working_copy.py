"""A copy of a model that computes in one precision, and leaves the user's model as it is."""

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu
from torch.nn.utils import parametrize

from aigt_plugin.engine import onednn
from aigt_plugin.engine.quantized import copy_modules, is_quantized

_GELU_SLOPE = 2 * math.sqrt(2 / math.pi)


class _TanhGelu(nn.Module):
    """GPT-2's formula in fewer steps. On a CPU a sigmoid is twice as fast as the fused tanh."""

    def forward(self, values: Tensor) -> Tensor:
        if not values.is_cpu or values.dtype != torch.float32:
            return gelu(values, approximate="tanh")
        slope = values.new_tensor(_GELU_SLOPE)
        inner = torch.addcmul(slope, values, values, value=_GELU_SLOPE * 0.044715)
        return inner.mul_(values).sigmoid_().mul_(values)


class _Float32(nn.Module):
    def forward(self, weight: Tensor) -> Tensor:
        return weight.float()


def working_copy(model: nn.Module, dtype: torch.dtype) -> Any:
    """New modules around the same weights, but for those that must change their type.

    A GPU has little memory and casts quickly, so there a matrix is cast each time it is used.
    """
    tables = {id(m.weight) for m in model.modules() if isinstance(m, nn.Embedding)}
    tables.add(id(model.get_output_embeddings().weight))  # type: ignore[operator]
    # RWKV divides its weights in place when it first runs.
    rescales_itself = any(hasattr(module, "layers_are_rescaled") for module in model.modules())
    shared: dict[int, Any] = {}
    for parameter in model.parameters():
        kept = parameter
        plain = type(parameter) is nn.Parameter and parameter.is_floating_point()
        if plain and (parameter.ndim < 2 or parameter.is_cpu):
            exact = parameter.ndim < 2 or id(parameter) in tables
            # Unlike `detach`, `data` has its own count of writes, which some adapters raise.
            kept = nn.Parameter(parameter.data.to(torch.float32 if exact else dtype), False)
        shared[id(parameter)] = copy.deepcopy(kept) if rescales_itself else kept
    for buffer in model.buffers():
        shared[id(buffer)] = buffer.float() if buffer.is_floating_point() else buffer
    private: Any = copy_modules(model, shared).eval()
    if vars(private).pop("_original_forward", None):
        del private.forward  # Accelerate's mixed precision.
    private.config.dtype = torch.float32

    for path, module in list(private.named_modules()):
        if type(module).__name__ in ("NewGELUActivation", "FastGELUActivation"):
            private.set_submodule(path, _TanhGelu())
        if dtype == torch.float32:
            for name, parameter in list(module.named_parameters(recurse=False)):
                half = parameter.dtype in (torch.float16, torch.bfloat16)
                if half and not is_quantized(parameter):
                    parametrize.register_parametrization(module, name, _Float32(), unsafe=True)
        elif isinstance(module, nn.Embedding):
            module.register_forward_hook(lambda module, inputs, output: output.float())
    onednn.adopt(private)
    return private
