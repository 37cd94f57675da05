"""The product that turns hidden states into logits, a few rows at a time."""

import torch
from torch import Tensor, nn

from aigt_plugin.engine import onednn

_CPU_VOCABULARY_CHUNK = 4096
_TIE_BREAKS = torch.arange(_CPU_VOCABULARY_CHUNK, dtype=torch.float32) * 0.618034 % 1 * 2e-3


class OutputLayer(nn.Module):
    """A linear output layer whose logits are float32 at any precision.

    With `centre`, it leaves out the mean of the weight's rows, which moves all of a position's
    logits alike. Half precision would spend its few digits on that shift.
    """

    def __init__(self, layer: nn.Linear, dtype: torch.dtype, centre: bool) -> None:
        super().__init__()
        weight = layer.weight.detach()
        self._mean_row = weight.mean(0, dtype=torch.float32) if centre else None
        if self._mean_row is not None:
            weight = weight - self._mean_row
        self.matrix = weight.to(dtype)
        # Some models cast their hidden states to `weight.dtype`.
        self.weight = weight.new_empty(0, dtype=torch.float32)
        self.bias = None if layer.bias is None else layer.bias.detach().float()
        self._buffer = self.weight
        self._packed: list[onednn.Packed] = []

    def pack(self) -> None:
        if self.matrix.is_cpu:
            self._packed = list(map(onednn.Packed, self.matrix.split(_CPU_VOCABULARY_CHUNK)))

    def forward(self, hidden: Tensor) -> Tensor:
        with torch.autocast(hidden.device.type, enabled=False):
            return self.tile(hidden.flatten(0, -2)).unflatten(0, hidden.shape[:-1]).clone()

    def tile(self, hidden: Tensor) -> Tensor:
        hidden = hidden.to(self.matrix)
        if self.matrix.is_cpu:
            logits = self._chunked(hidden)
        elif self.matrix.is_cuda and hidden.dtype != torch.float32:
            logits = torch.mm(hidden, self.matrix.T, out_dtype=torch.float32)
        else:
            logits = torch.mm(hidden, self.matrix.T).float()
        return logits if self.bias is None else logits.add_(self.bias)

    def uncentre(self, logits: Tensor, hidden: Tensor) -> Tensor:
        """The model's true logits, from those that `tile` gave for `hidden`."""
        if self._mean_row is None:
            return logits
        return logits + (hidden.to(self._mean_row) @ self._mean_row).to(logits.device)[:, None]

    def _chunked(self, hidden: Tensor) -> Tensor:
        """A CPU is much faster on chunks that fit its cache, in memory that it has used before."""
        vocabulary = len(self.matrix)
        if len(self._buffer) < len(hidden):
            self._buffer = torch.empty(len(hidden), -(-vocabulary // 16) * 16)
        logits = self._buffer[: len(hidden), :vocabulary]
        chunks = self.matrix.split(_CPU_VOCABULARY_CHUNK), logits.split(_CPU_VOCABULARY_CHUNK, 1)
        for index, (matrix, out) in enumerate(zip(*chunks, strict=True)):
            if hidden.dtype != torch.float32:
                # A CPU rounds the product to a few digits. Left tied, every rank would be too low.
                torch.add(torch.mm(hidden, matrix.T), _TIE_BREAKS[: len(matrix)], out=out)
            elif onednn.is_supported():
                packed = self._packed[index] if self._packed else None
                out.copy_(onednn.linear(hidden, packed.source if packed else matrix, None, packed))
            else:
                torch.mm(hidden, matrix.T, out=out)
        return logits
