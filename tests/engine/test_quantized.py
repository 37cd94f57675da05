import oracle
import pytest
import tiny
import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from aigt_plugin.engine import HIDDEN, Backbone, Engine
from aigt_plugin.engine.probe import PASSAGES

SCHEMES = {
    "8-bit": {"load_in_8bit": True, "llm_int8_threshold": 2.5},
    "4-bit": {"load_in_4bit": True, "bnb_4bit_quant_type": "nf4"},
    "4-bit nested, stored as bfloat16, with the output layer": {
        "llm_int8_skip_modules": ["none"],
        "load_in_4bit": True,
        "bnb_4bit_use_double_quant": True,
        "bnb_4bit_quant_storage": torch.bfloat16,
    },
}
IDS = torch.arange(5, 25)[None]


@pytest.fixture(params=SCHEMES)
def load(request, tmp_path):
    # The engine's GELU differs in the last bit, which can move an activation to the next int8.
    sizes = {"hidden_size": 64, "vocab_size": 416, "tie_word_embeddings": False}
    folder = tiny.save(tmp_path, activation_function="relu", initializer_range=0.1, **sizes)
    config = BitsAndBytesConfig(**SCHEMES[request.param])
    return lambda: AutoModelForCausalLM.from_pretrained(
        folder, quantization_config=config, device_map="cpu"
    )


def weight_bytes(model):
    return [weight.data.view(torch.uint8).numpy().tobytes() for weight in model.parameters()]


@pytest.mark.parametrize("has_run", [False, True])
def test_scores_are_the_quantised_model_s_own_and_leave_it_as_it_was(load, has_run):
    model, untouched = load(), load()
    if has_run:
        model(IDS)
    before = weight_bytes(model)
    for precision in ("bfloat16", "float32"):
        engine = Engine(Backbone(model, tiny.tokenizer()), precision=precision)
        dict(engine.run(PASSAGES[:4], ["log_prob"]))
    assert engine.width([HIDDEN]) == 64
    with torch.no_grad():
        oracle.assert_engine_matches(engine, PASSAGES[:6], untouched)
        assert weight_bytes(model) == before
        assert torch.equal(model(IDS).logits, untouched(IDS).logits)


def test_a_quantised_model_keeps_its_identity_when_it_runs(load):
    backbone = Backbone(load(), tiny.tokenizer())
    before = Engine(backbone, precision="float32").identity
    with torch.no_grad():
        backbone.model(IDS)
    assert Engine(backbone, precision="float32").identity == before
