"""A user's statistic reads the model's own logits, although half precision centres them."""

import copy

import pytest
import tiny
import torch

from aigt_plugin import statistic
from aigt_plugin.engine import Backbone, Engine, reduction
from aigt_plugin.engine.statistics import statistic_named

PRECISIONS = {"float32": 1e-3, "float16": 0.02, "bfloat16": 0.2}
"""The mean error that rounding may leave in a logit."""


@statistic()
def free_energy(p):
    return p.logits.logsumexp(-1)


@statistic(pair=True)
def target_logit_gap(p, q):
    return (p.logits - q.logits).gather(-1, p.target)[:, 0]


def column(name):
    return statistic_named(name, globals()).column(lambda path: None)


def shifted_backbone(seed):
    """All of its logits share a large offset, as GPT-2's do."""
    model = tiny.model(seed=seed, tie_word_embeddings=False, initializer_range=0.1)
    model.lm_head.weight.data += torch.randn(32, generator=torch.Generator().manual_seed(seed))
    return Backbone(model, tiny.tokenizer())


@torch.no_grad()
def float64_logits(backbone, ids):
    return copy.deepcopy(backbone.model).double()(ids[None]).logits[0, :-1]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_users_statistic_gets_the_true_logits(precision, monkeypatch):
    monkeypatch.setattr(reduction, "_CPU_TILE", 400 * 23)
    monkeypatch.setattr(reduction, "_CPU_SLICE", 400 * 5)
    first, second = shifted_backbone(0), shifted_backbone(1)
    engine = Engine(first, precision=precision, second=second)
    energy, gap = column("free_energy"), column("target_logit_gap")
    built_in = ["entropy", "log_prob", "rank"]
    alone = dict(engine.run(tiny.TEXTS, built_in))
    for index, record in engine.run(tiny.TEXTS, [energy, gap, *built_in]):
        p, q = (float64_logits(backbone, record.ids) for backbone in (first, second))
        assert p.mean(-1).abs().mean() > 1
        expected = {energy: p.logsumexp(-1), gap: (p - q).gather(-1, record.ids[1:, None])[:, 0]}
        for name, values in expected.items():
            assert (record.columns[name][:-1] - values).abs().mean() < PRECISIONS[precision]
        for name in built_in:
            assert torch.equal(record.columns[name], alone[index].columns[name])
