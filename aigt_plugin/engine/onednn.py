"""Float32 matrix products on AMD's CPUs, where torch's default library runs at half speed.

Torch also ships oneDNN, which makes full use of their AVX-512.
"""

import os
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

_KERNELS_KEPT = 32
_USUAL_ROWS = 1024


def is_supported() -> bool:
    features = torch.cpu.get_capabilities()
    amd = features.get("sse4a")  # No other maker has these instructions.
    wanted = torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled
    return bool(amd and features.get("avx512_f") and wanted)


class Packed:
    """A copy of a weight in the kernel's own order, which every product would otherwise make."""

    def __init__(self, weight: Tensor, transposed: bool = False) -> None:
        self.source, matrix = weight, weight.T if transposed else weight
        self.tensor = torch.ops.mkldnn._reorder_linear_weight(matrix.contiguous(), _USUAL_ROWS)

    def __deepcopy__(self, memo: Any) -> Packed:
        return self


def linear(
    values: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    packed: Packed | None = None,
    transposed: bool = False,
) -> Tensor:
    """The product of `torch.nn.functional.linear`, which still does gradients and autocast."""
    matrix = weight.T if transposed else weight
    if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"):
        return nn.functional.linear(values, matrix, bias)
    if packed and packed.source is weight:  # Some adapters put in another weight for each pass.
        matrix = packed.tensor
    bias = None if bias is None else bias.contiguous()  # Its strides would be ignored.
    return torch.ops.mkldnn._linear_pointwise(values, matrix, bias, "none", [], "")


class _Linear(nn.Linear):
    packed: Packed | None = None

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias, self.packed)


class _Conv1D(Conv1D):
    packed: Packed | None = None

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias, self.packed, transposed=True)


def adopt(model: nn.Module) -> None:
    """Give oneDNN the plain float32 products of `model`, which must be ours to change."""
    # oneDNN, which also runs bfloat16, keeps a kernel for each of 1,024 shapes, and they pin
    # 1.4 GB. Torch offers only these variables, which it reads at its first such product.
    if any(parameter.is_cpu for parameter in model.parameters()):
        for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(name, str(_KERNELS_KEPT))
    for layer in model.modules() if is_supported() else ():
        if faster := {nn.Linear: _Linear, Conv1D: _Conv1D}.get(type(layer)):
            weight = layer.weight
            if type(weight) is nn.Parameter and weight.is_cpu and weight.dtype == torch.float32:
                layer.__class__ = faster


def pack(model: nn.Module) -> None:
    """Pack the matrices of an adopted `model`, whose weights must not change again."""
    for layer in model.modules():
        if isinstance(layer, _Linear | _Conv1D):
            layer.packed = Packed(layer.weight, transposed=isinstance(layer, _Conv1D))
