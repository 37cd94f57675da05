import os

import oracle
import pytest
import tiny
import torch
from torch import nn
from transformers import AutoModelForCausalLM

from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.engine import Backbone, Engine, network, onednn

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")


@pytest.fixture(autouse=True)
def on_such_a_cpu(monkeypatch):
    monkeypatch.setattr(onednn, "is_supported", lambda: True)


def products_in(work):
    with torch.profiler.profile() as profile, torch.no_grad():
        work()
    return {event.key for event in profile.key_averages()} & {
        "aten::mm",
        "aten::addmm",
        "mkldnn::_linear_pointwise",
    }


@pytest.mark.parametrize("shape", [(0, 8), (8,), (3, 8), (2, 0, 8), (2, 3, 2, 8)])
@pytest.mark.parametrize("step", [1, 2])
def test_a_product_equals_its_formula_however_its_inputs_lie_in_memory(shape, step):
    torch.manual_seed(0)
    values = torch.randn(*shape[:-1], 8 * step)[..., ::step]
    bias = torch.randn(5 * step)[::step]
    for weight in torch.randn(5, 8 * step)[:, ::step], torch.randn(8 * step, 5)[::step].T:
        with torch.no_grad():
            actual = onednn.linear(values, weight, bias)
        expected = values.double() @ weight.double().T + bias.double()
        torch.testing.assert_close(actual.double(), expected, rtol=0, atol=1e-5)


def test_the_engine_uses_it_and_the_user_s_model_does_not():
    model = tiny.model("gpt2")
    engine = Engine(Backbone(model, tiny.tokenizer()), precision="float32")
    ours = products_in(lambda: list(engine.run(tiny.TEXTS[:1], ["log_prob"])))
    assert ours == {"mkldnn::_linear_pointwise"}
    assert not ours & products_in(lambda: model(torch.tensor([[1, 2, 3]])))


def test_a_baseline_s_model_uses_it_and_can_still_be_trained(tiny_model):
    model = Checkpoint(str(tiny_model), "model").load(AutoModelForCausalLM, torch.device("cpu"))
    plain, ids = AutoModelForCausalLM.from_pretrained(tiny_model), torch.tensor([[1, 2, 3]])
    assert products_in(lambda: model(ids)) == {"mkldnn::_linear_pointwise"}
    for trained in model, plain:
        trained(ids, labels=ids).loss.backward()
    for actual, expected in zip(model.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(actual.grad, expected.grad)


def test_few_kernels_are_kept_unless_the_user_chose_a_number(monkeypatch):
    monkeypatch.setattr(os, "environ", {"LRU_CACHE_CAPACITY": "500"})
    onednn.adopt(nn.Linear(2, 2))
    assert os.environ == {"LRU_CACHE_CAPACITY": "500", "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "32"}


def packed_in(network):
    packed = [getattr(module, "packed", None) for module in network.model.modules()]
    return list(filter(None, packed)) + network.output._packed


def test_both_workers_read_one_packed_copy_and_a_large_model_gets_none(monkeypatch):
    backbone = Backbone(tiny.model("gpt2"), tiny.tokenizer())
    (small,) = Engine(backbone, precision="float32").networks
    assert len(packed_in(small)) == 4 * backbone.model.config.n_layer + 1
    assert packed_in(small.replica) == packed_in(small)
    monkeypatch.setattr(network, "_MOST_WEIGHTS_TO_PACK", backbone.model.num_parameters() - 1)
    large = Engine(backbone, precision="float32")
    assert not packed_in(large.networks[0])
    oracle.assert_engine_matches(large, tiny.TEXTS)
