"""A checkpoint is loaded whole, or refused in one line that names it and the cause."""

import json
from pathlib import Path

import pytest
import tiny
import tiny_baselines
import torch
from running import evaluate
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSequenceClassification

from aigt_plugin import AigtError
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.engine import Backbone

CPU = torch.device("cpu")


def configure(folder, **changes):
    path = Path(folder, "config.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def add_weights(folder, *names):
    path = Path(folder, "model.safetensors")
    weights = {name: tensor.clone() for name, tensor in load_file(path).items()}
    save_file(weights | {name: torch.ones(2) for name in names}, path, {"format": "pt"})


def assert_refused(load, folder, cause):
    with pytest.raises(AigtError, match=cause) as caught:
        load(folder)
    assert str(folder) in str(caught.value) and "\n" not in str(caught.value)


def backbone(folder):
    return Backbone.load(folder, device="cpu")


def through_lm_eval(folder):
    return evaluate(folder, ["mage_tb7"], {"detectors": "rank", "train_limit": 0})


def classifier(folder):
    return Checkpoint(folder, "classifier.model").load(AutoModelForSequenceClassification, CPU)


def encoder(folder):
    return Checkpoint(folder, "phd.model").load(AutoModel, CPU, new_head=True)


@pytest.mark.parametrize("load", [backbone, through_lm_eval])
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"n_layer": 2.5}, "n_layer.*int.*float"),
        ({"n_positions": 2048}, r"wpe.weight has the shape \[1024, 32\].*\[2048, 32\]"),
        ({"n_layer": 3}, r"no weights for transformer\.h\.2"),
        ({"n_layer": 1}, r"would ignore its weights transformer\.h\.1"),
        ({"n_head": 0}, "zero"),
        ({"activation_function": "nonesuch"}, "nonesuch"),
        ({"model_type": "nonesuch"}, "nonesuch"),
        ({"auto_map": {"AutoModelForCausalLM": "mine.Looped"}}, "mine.Looped"),
        ({"quantization_config": {"quant_method": "hqq"}}, "(?i)hqq"),
    ],
)
def test_a_backbone_with_a_faulty_config_is_refused(load, changes, cause, tmp_path):
    folder = tiny.save(tmp_path / "model")
    configure(folder, **changes)
    assert_refused(load, folder, cause)


@pytest.mark.parametrize("load", [classifier, encoder])
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hidden_size": 32.0}, "hidden_size.*int.*float"),
        ({"intermediate_size": 64}, r"intermediate.dense.bias has the shape \[32\].*\[64\]"),
        ({"num_hidden_layers": 3}, r"no weights for .*layer\.2"),
        ({"num_hidden_layers": 1}, r"would ignore its weights .*layer\.1"),
    ],
)
def test_a_baseline_with_a_faulty_config_is_refused(load, changes, cause, tmp_path):
    folder = tiny_baselines.encoder(tmp_path, num_hidden_layers=2)
    configure(folder, **changes)
    assert_refused(load, folder, cause)


@pytest.mark.parametrize("load", [backbone, classifier])
@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("content", [b"", b"[]", None])
def test_a_damaged_or_missing_file_is_refused(load, file, content, tmp_path):
    folder = (tiny.save if load is backbone else tiny_baselines.encoder)(tmp_path)
    (tmp_path / file).unlink()
    if content is not None:
        (tmp_path / file).write_bytes(content)
    assert_refused(load, folder, "(?i)cannot (be )?load")


@pytest.mark.parametrize(
    ("changes", "weights", "cause"),
    [
        ({"architectures": ["MeanPooled"]}, [], "MeanPooled"),
        ({"auto_map": {"AutoModelForSequenceClassification": "mine.Head"}}, [], "mine.Head"),
        ({"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}, [], "custom code"),
        ({"id2label": dict(enumerate("abc"))}, [], r"classifier.out_proj.bias has the shape \[2\]"),
        ({}, ["classifier.norm.weight"], "ignore its weights classifier.norm.weight"),
        ({}, ["temperature"], "ignore its weights temperature"),
    ],
)
def test_a_classifier_with_a_custom_head_is_refused(changes, weights, cause, tmp_path):
    folder = tiny_baselines.encoder(tmp_path)
    configure(folder, **changes)
    add_weights(folder, *weights)
    assert_refused(classifier, folder, cause)


def test_a_bias_that_the_config_turns_off_is_not_dropped(tmp_path):
    folder = tiny.save(tmp_path, "llama", intermediate_size=64, attention_bias=True)
    configure(folder, attention_bias=False)
    assert_refused(backbone, folder, "ignore its weights .*_proj.bias")


def test_tensors_that_take_no_part_in_the_scores_are_let_through(tmp_path):
    """As in OpenAI's RoBERTa detectors, old GPT-2 files, and models trained by reinforcement."""
    folder = tiny_baselines.encoder(tmp_path / "classifier")
    expected = classifier(folder).state_dict()
    add_weights(folder, "roberta.pooler.dense.weight", "roberta.embeddings.position_ids")
    torch.testing.assert_close(classifier(folder).state_dict(), expected)

    folder = tiny.save(tmp_path / "backbone")
    add_weights(folder, "transformer.h.0.attn.masked_bias", "v_head.summary.weight")
    configure(folder, auto_map={"AutoModelForCausalLM": "modeling_gpt2.GPT2LMHeadModel"})
    torch.testing.assert_close(backbone(folder).model.state_dict(), tiny.model().state_dict())


@pytest.mark.parametrize("adapter", ["base", "adapter"], ids=["beside it", "apart"])
@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"n_positions": 2048}, "wpe.weight"), ({"add_cross_attention": True}, "no weights")],
)
def test_an_adapter_does_not_hide_the_faults_of_its_base(adapter, changes, cause, tmp_path):
    import peft

    base = AutoModelForCausalLM.from_pretrained(tiny.save(tmp_path / "base"))
    config = peft.LoraConfig(target_modules=["c_fc"], fan_in_fan_out=True)
    peft.get_peft_model(base, config).save_pretrained(tmp_path / adapter)
    assert any("lora" in name for name in backbone(tmp_path / adapter).model.state_dict())
    configure(tmp_path / "base", **changes)
    assert_refused(backbone, tmp_path / adapter, f"its base.*{cause}")


@pytest.mark.parametrize(
    "error",
    [
        KeyboardInterrupt(),
        MemoryError(),
        torch.OutOfMemoryError("Tried to allocate 2 GiB"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory"),
    ],
)
def test_an_interruption_or_a_lack_of_memory_is_not_masked(error, tiny_model, monkeypatch):
    calls = []

    def fail(*args, **options):
        calls.append(args)
        raise error

    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", fail)
    with pytest.raises(type(error)) as caught:
        backbone(tiny_model)
    assert caught.value is error and len(calls) == 1
