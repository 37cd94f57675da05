import random
import threading
from contextlib import nullcontext

import numpy as np
import pytest
import tiny
import torch
from torch import backends

from aigt_plugin import AigtError, Scorer
from aigt_plugin.engine.modes import default_modes

LEVELS = [
    backends,
    backends.cuda.matmul,
    backends.cudnn,
    backends.cudnn.conv,
    backends.cudnn.rnn,
    backends.mkldnn,
    backends.mkldnn.matmul,
    backends.mkldnn.conv,
    backends.mkldnn.rnn,
]
GETTERS = [
    torch.get_float32_matmul_precision,
    lambda: backends.cuda.matmul.allow_tf32,
    lambda: backends.cudnn.allow_tf32,
    lambda: backends.mkldnn.enabled,
    torch.get_num_threads,
    torch.get_default_dtype,
    torch.is_grad_enabled,
]
MODES = {
    "none": lambda: None,
    "tf32": lambda: setattr(backends, "fp32_precision", "tf32"),
    "bf16": lambda: setattr(backends, "fp32_precision", "bf16"),
    "one level": lambda: setattr(backends.mkldnn.matmul, "fp32_precision", "bf16"),
    "legacy": lambda: torch.set_float32_matmul_precision("medium"),
    "legacy tf32": lambda: setattr(backends.cuda.matmul, "allow_tf32", True),
    "both interfaces": lambda: (MODES["legacy tf32"](), MODES["bf16"]()),
    "float64": lambda: torch.set_default_dtype(torch.float64),
}


@pytest.fixture(autouse=True)
def restored():
    precision = backends._get_fp32_precision_state()
    yield
    backends._set_fp32_precision_state(precision)
    torch.set_default_dtype(torch.float32)


def answer(getter):
    try:
        return getter()
    except RuntimeError:  # A legacy getter refuses once the newer interface has been used.
        return None


def flags():
    """Every flag now, and under each top-level precision, which shows the levels that inherit."""
    seen, top = [], backends.fp32_precision
    for precision in ("none", "ieee", "tf32", top):
        backends.fp32_precision = precision
        seen += [*(level.fp32_precision for level in LEVELS), *map(answer, GETTERS)]
    return seen


def random_states():
    return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_the_callers_flags_neither_change_nor_change_a_score(mode, fails):
    model, tokenizer = tiny.model("mamba", state_size=4).train(), tiny.tokenizer()
    options = {"detectors": "temptest", "precision": "float32"}
    expected = Scorer(model, tokenizer, **options).score(tiny.TEXTS[:2])
    if fails:
        model.backbone.norm_f.weight.data[0] = torch.nan
    MODES[mode]()
    before = flags(), random_states()
    with pytest.raises(AigtError, match="not finite") if fails else nullcontext():
        assert Scorer(model, tokenizer, **options).score(tiny.TEXTS[:2]) == expected
    assert (flags(), random_states()) == before
    assert all(module.training for module in model.modules())


def test_threads_that_overlap_restore_the_flags_once_all_have_left():
    MODES["bf16"]()
    before, entered, leave = flags(), threading.Event(), threading.Event()

    def second():
        with default_modes():
            entered.set()
            leave.wait()

    thread = threading.Thread(target=second)
    with default_modes():
        thread.start()
        entered.wait()
    meanwhile = backends.mkldnn.matmul.fp32_precision
    leave.set()
    thread.join()
    assert meanwhile == "ieee" and flags() == before


def test_the_callers_default_device_is_set_aside():
    with torch.device("meta"):
        with default_modes():
            assert torch.empty(1).is_cpu
        assert torch.empty(1).is_meta
