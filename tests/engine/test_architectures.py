import copy

import oracle
import pytest
import tiny
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForMaskedLM

from aigt_plugin import AigtError
from aigt_plugin.engine import HIDDEN, MIDDLE, Backbone, Engine, onednn
from aigt_plugin.engine.guard import ModelGuard
from aigt_plugin.engine.reduction import reduce_batch

LLAMA = {"intermediate_size": 64, "num_key_value_heads": 1}

# name: (model type, its configuration, whether its logits are one plain product)
ARCHITECTURES = {
    "gpt2": ("gpt2", {}, True),
    "padded vocabulary": ("gpt_neox", {"vocab_size": 448, "intermediate_size": 64}, True),
    "short context": ("gpt2", {"n_positions": 24}, True),
    "biased gptj": ("gptj", {"rotary_dim": 8}, True),
    "biased phi": ("phi", LLAMA, True),
    "projected opt": ("opt", {"word_embed_proj_dim": 16, "ffn_dim": 64, "init_std": 0.3}, True),
    "llama": ("llama", LLAMA, True),
    "sliding window": ("mistral", LLAMA | {"sliding_window": 8}, True),
    "qwen3": ("qwen3", LLAMA | {"head_dim": 16}, True),
    "experts": ("mixtral", LLAMA | {"num_local_experts": 3}, True),
    "alibi bloom": ("bloom", {}, True),
    "falcon": ("falcon", {}, True),
    "soft-capped gemma2": ("gemma2", LLAMA | {"head_dim": 16}, False),
    "barely capped": ("gemma2", LLAMA | {"head_dim": 16, "initializer_range": 0.001}, False),
    "scaled cohere": ("cohere", LLAMA, False),
    "scaled granite": ("granite", LLAMA | {"logits_scaling": 4.0}, False),
    "state-space mamba": ("mamba", {"state_size": 4}, True),
    "convolutions and attention": ("lfm2", LLAMA | {"full_attn_idxs": [1]}, True),
    "local gpt-neo": (
        "gpt_neo",
        {"attention_types": [[["global", "local"], 1]], "window_size": 8},
        True,
    ),
}


def build(name):
    kind, changes, _ = ARCHITECTURES[name]
    model = tiny.model(kind, **changes)
    if (bias := model.get_output_embeddings().bias) is not None:
        bias.data = torch.linspace(-2, 2, len(bias))
    return model


@pytest.fixture(scope="module")
def tokenizer():
    return tiny.tokenizer()


@pytest.fixture(params=sorted({False, torch.backends.mkldnn.is_available()}))
def either_library(request, monkeypatch):
    monkeypatch.setattr(onednn, "is_supported", lambda: request.param)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_statistic_equals_its_formula(name, tokenizer, either_library):
    engine = Engine(Backbone(build(name), tokenizer), precision="float32")
    assert engine.networks[0].tiled == ARCHITECTURES[name][2]
    oracle.assert_engine_matches(engine, tiny.TEXTS)


@pytest.mark.parametrize("name", ["gpt2", "llama", "sliding window", "soft-capped gemma2"])
def test_a_batch_reads_no_value_that_a_gpu_would_have_to_wait_for(name, tokenizer):
    networks, waits = Engine(Backbone(build(name), tokenizer), precision="bfloat16").networks, []

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            asks = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
            if asks.intersection(operation.tags) or "is_nonzero" in str(operation):
                waits.append(str(operation))
            return operation(*args, **kwargs or {})

    with Watch():
        bool(torch.ones(1))
        assert waits
        waits.clear()
        reduce_batch(
            networks, [[5, 6, 7, 8], [9, 10]], tuple(oracle.COLUMNS), states=[HIDDEN, MIDDLE]
        )
    assert not waits


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_middle_states_are_what_half_of_the_blocks_give(name, tokenizer):
    model = build(name)
    engine = Engine(Backbone(model, tokenizer), precision="float32")
    alone, with_more = (engine.run(tiny.TEXTS, [MIDDLE, *more]) for more in ([], ["log_prob"]))
    for _, record in [*alone, *with_more]:
        layers = model(record.ids[None], output_hidden_states=True).hidden_states
        expected = layers[0 if "mamba" in name else 1][0]  # Mamba's list has no embeddings.
        torch.testing.assert_close(record.columns[MIDDLE], expected, atol=1e-3, rtol=1e-3)


def test_middle_states_alone_run_no_later_block(tokenizer):
    model = tiny.model()
    expected = model(torch.tensor([tokenizer(tiny.TEXTS[1]).input_ids]), output_hidden_states=True)
    engine = Engine(Backbone(model, tokenizer), precision="float32")
    engine.networks[0].model.transformer.h[1].forward = None
    ((_, record),) = engine.run(tiny.TEXTS[1:2], [MIDDLE])
    torch.testing.assert_close(record.columns[MIDDLE], expected.hidden_states[1][0])


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_bfloat16_stays_near_float32(name, tokenizer):
    backbone = Backbone(build(name), tokenizer)
    exact, fast = (
        dict(Engine(backbone, precision=precision).run(tiny.TEXTS[1:2], ["log_prob"]))[0].log_prob
        for precision in ("float32", "bfloat16")
    )
    assert 0 < (exact - fast).abs().mean() < 0.1


@pytest.mark.parametrize(
    "kind", ["lora", "lora on the output layer", "on a weight", "prompt tuning"]
)
def test_a_peft_adapter_is_part_of_the_model(kind, tokenizer, either_library):
    import peft

    targets = ["q_proj", "lm_head"] if "output" in kind else ["q_proj"]
    config = peft.LoraConfig(task_type="CAUSAL_LM", target_modules=targets, init_lora_weights=False)
    if kind == "on a weight":
        config.target_modules, config.target_parameters = [], ["q_proj.weight"]
    if kind == "prompt tuning":
        config = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=3)
    model = peft.get_peft_model(build("llama"), config).eval()
    guard = ModelGuard(backbone := Backbone(model, tokenizer))
    engine = Engine(backbone, precision="float32")
    list(engine.run(tiny.TEXTS, ["log_prob"]))
    assert guard.vouches_for(model, tokenizer)
    oracle.assert_engine_matches(engine, tiny.TEXTS)


def test_an_adapter_loads_from_its_folder(tmp_path):
    """On Llama: early releases of transformers 5 load no adapter for GPT-2, which is refused."""
    import peft

    base = AutoModelForCausalLM.from_pretrained(tiny.save(tmp_path / "base", "llama", **LLAMA))
    model = peft.get_peft_model(base, peft.LoraConfig(init_lora_weights=False)).eval()
    model.save_pretrained(tmp_path)
    engine = Engine(Backbone.load(tmp_path, device="cpu"), precision="float32")
    oracle.assert_engine_matches(engine, tiny.TEXTS, reference=model)


@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"])
def test_a_real_checkpoint_equals_the_formulas(name):
    engine = Engine(Backbone.load(name, device="cpu"), precision="float32")
    assert engine.networks[0].tiled
    oracle.assert_engine_matches(engine, tiny.TEXTS)


def test_the_callers_model_is_left_as_it_was(tokenizer):
    model = build("gpt2").to(torch.bfloat16).train()
    before, modules = copy.deepcopy(model.state_dict()), repr(model)
    engine = Engine(Backbone(model, tokenizer), precision="float32")
    oracle.assert_engine_matches(engine, tiny.TEXTS, copy.deepcopy(model).float().eval())
    assert model.training and repr(model) == modules
    assert all(torch.equal(value, before[key]) for key, value in model.state_dict().items())
    assert {parameter.dtype for parameter in model.parameters()} == {torch.bfloat16}
    assert model(input_ids=torch.tensor([[1, 2]])).logits.dtype == torch.bfloat16


def test_hidden_states_are_the_last_layers(tokenizer):
    model = build("gpt2")
    record = dict(
        Engine(Backbone(model, tokenizer), precision="float32").run(tiny.TEXTS, [HIDDEN])
    )[1]
    expected = model.transformer(record.ids[None]).last_hidden_state[0]
    torch.testing.assert_close(record.hidden, expected.detach(), atol=1e-4, rtol=1e-4)


BERT = {"vocab_size": 400, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}


@pytest.mark.parametrize(
    ("loader", "kind", "cause"),
    [
        (AutoModelForMaskedLM, "bert", "BertForMaskedLM"),
        (AutoModel, "t5", "encoder-decoder"),
        (AutoModelForCausalLM, "bert", "depend on later tokens"),
    ],
)
def test_a_model_that_is_not_causal_is_refused(loader, kind, cause, tokenizer, tmp_path):
    loader.from_config(AutoConfig.for_model(kind, **BERT)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    with pytest.raises(AigtError, match=f"not a causal language model.*{cause}"):
        Engine(Backbone.load(tmp_path))


def test_a_model_without_its_output_layer_is_refused(tokenizer):
    with pytest.raises(AigtError, match="no output layer"):
        Backbone(build("gpt2").transformer, tokenizer)


def test_a_model_that_rescales_its_own_weights_is_not_changed(tokenizer, either_library):
    model = tiny.model("rwkv", num_hidden_layers=4, rescale_every=2, num_attention_heads=None)
    for parameter in model.parameters():
        parameter.data += torch.linspace(-0.2, 0.2, parameter.numel()).view_as(parameter).sin()
    before, reference = copy.deepcopy(model.state_dict()), copy.deepcopy(model)
    for _ in range(2):
        engine = Engine(Backbone(model, tokenizer), precision="float32")
        oracle.assert_engine_matches(engine, tiny.TEXTS[:2], reference)
    assert all(torch.equal(value, before[key]) for key, value in model.state_dict().items())
