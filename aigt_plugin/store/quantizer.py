"""Hidden states at one byte a value."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from aigt_plugin.engine import HIDDEN, Engine
from aigt_plugin.engine.probe import PASSAGES, PROBE_TOKENS


@dataclass(frozen=True)
class Quantizer:
    """Standardises each channel, then rounds each token to int8 with a scale of its own.

    `mean` and `spread`, both [width], come from the fixed probe text, so that a text's bytes do
    not depend on which other texts were stored.
    """

    mean: Tensor
    spread: Tensor

    @classmethod
    def measure(cls, engine: Engine) -> Quantizer:
        passages = engine.backbone.encode(PASSAGES, PROBE_TOKENS)
        hidden = torch.cat([record.hidden for _, record in engine.run_encoded(passages, [HIDDEN])])
        return cls.of(hidden)

    @classmethod
    def of(cls, states: Tensor) -> Quantizer:
        spread = states.std(0, correction=int(len(states) > 1))
        # A channel that is quiet here must not swamp the others where it wakes up.
        return cls(states.mean(0), spread.clamp(min=float(spread.median()) / 4 + 1e-12))

    def pack(self, hidden: Tensor) -> bytes:
        """float32 scales, [n], then int8 values, [n, width]."""
        standard = (hidden.to(self.mean.device) - self.mean) / self.spread
        scales = standard.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
        values = (standard / scales).round().to(torch.int8)
        return scales.cpu().numpy().tobytes() + values.cpu().numpy().tobytes()

    def unpack(self, payload: bytearray, tokens: int) -> Tensor:
        scales = torch.from_numpy(np.frombuffer(payload, np.float32, tokens))
        values = torch.from_numpy(np.frombuffer(payload, np.int8)[4 * tokens :])
        hidden = values.to(self.mean.device).view(tokens, len(self.mean)).float()
        return torch.addcmul(self.mean, hidden.mul_(scales.to(hidden)[:, None]), self.spread)


def pack_alone(states: Tensor) -> bytes:
    """The packed states, with the text's own channel statistics, float32 [2, width], in front.

    The first token's state is up to a hundred times the others', so it is left out of them.
    """
    channels = Quantizer.of(states[1:] if len(states) > 1 else states.new_zeros(1, states.shape[1]))
    table = torch.stack([channels.mean, channels.spread])
    return table.cpu().numpy().tobytes() + channels.pack(states)


def unpack_alone(payload: bytearray, tokens: int, device: torch.device) -> Tensor:
    width = (len(payload) - 4 * tokens) // (8 + tokens)
    table = torch.from_numpy(np.frombuffer(payload, np.float32, 2 * width)).view(2, width)
    return Quantizer(*table.to(device)).unpack(payload[8 * width :], tokens)
