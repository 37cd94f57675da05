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
    def measure(cls, engine: Engine) -> "Quantizer":
        passages = engine.backbone.encode(PASSAGES, PROBE_TOKENS)
        hidden = torch.cat([each.hidden for _, each in engine.run_encoded(passages, [HIDDEN])])
        spread = hidden.std(0)
        # A channel that the probe leaves quiet must not swamp the others where it wakes up.
        return cls(hidden.mean(0), spread.clamp(min=float(spread.median()) / 4 + 1e-12))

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
