"""Sets aside the caller's torch modes, which would change scores, and then puts them back."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

import torch
from torch.backends import (
    _FP32_PRECISION_INCONSISTENT,
    _get_fp32_precision_state,
    _set_fp32_precision_state,
)

_LEGACY_PRECISION = "float32_matmul_precision"
_FULL_PRECISION = {
    _LEGACY_PRECISION: "highest",
    **dict.fromkeys(("cuda.matmul", "mkldnn.matmul", "mkldnn.conv", "mkldnn.rnn"), "ieee"),
}


@contextmanager
def default_modes() -> Iterator[None]:
    """Gradients on, no autocast, new tensors in float32 on the CPU, and exact float32 products."""
    with (
        _process_modes,
        torch.inference_mode(False),
        torch.enable_grad(),
        ExitStack() as modes,
    ):
        for device in ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",):
            modes.enter_context(torch.autocast(device, enabled=False))
        if torch.get_default_device().type != "cpu":
            modes.enter_context(torch.device("cpu"))
        yield


class _ProcessModes:
    """All threads share these modes, so the first to enter sets them and the last restores them."""

    def __init__(self) -> None:
        self._lock, self._entries = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            self._entries += 1
            if self._entries > 1:
                return
            self._dtype = torch.get_default_dtype()
            # The public getters resolve inheritance, so writing their answers back would pin a
            # level that followed `torch.backends.fp32_precision`.
            self._precision = _get_fp32_precision_state(*_FULL_PRECISION)
            if self._precision[_LEGACY_PRECISION] == _FP32_PRECISION_INCONSISTENT:
                del self._precision[_LEGACY_PRECISION]  # Unreadable, so it could not be restored.
            torch.set_default_dtype(torch.float32)
            _set_fp32_precision_state({name: _FULL_PRECISION[name] for name in self._precision})

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._entries -= 1
            if not self._entries:
                torch.set_default_dtype(self._dtype)
                _set_fp32_precision_state(self._precision)


_process_modes = _ProcessModes()
