"""The sampler draws from the model's own distribution, whatever the checkpoint asks for."""

import numpy as np
import pytest
import tiny
import torch
from scipy.stats import chisquare
from transformers import GenerationConfig

from aigt_plugin.engine import Backbone, Engine, sampling
from aigt_plugin.engine.sampling import Continuation, Decoding, continuations
from aigt_plugin.errors import AigtError

PROMPT = [17, 45, 17, 300]
HOSTILE = {
    "do_sample": True,
    "top_k": 3,
    "top_p": 0.3,
    "temperature": 0.1,
    "repetition_penalty": 9.0,
    "no_repeat_ngram_size": 1,
    "num_beams": 2,
    "max_length": 5,
    "eos_token_id": list(range(200)),
    "suppress_tokens": list(range(200, 300)),
    "forced_eos_token_id": 7,
}


def written(backbone, requests, decoding=None, precision="float32"):
    network = Engine(backbone, precision=precision).networks[0]
    written = dict(continuations(backbone, network, requests, decoding or Decoding()))
    return [written[index] for index in range(len(requests))]


def backbone_of(kind="gpt2", **changes):
    return Backbone(tiny.model(kind, **changes), tiny.tokenizer())


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tiny.save(tmp_path_factory.mktemp("hostile"))
    GenerationConfig(**HOSTILE).save_pretrained(folder)
    return Backbone.load(folder, device="cpu")


@torch.no_grad()
def logits_after(model, ids):
    return model(torch.tensor([ids])).logits[0, -1].double()


@pytest.mark.parametrize(
    "decoding", [Decoding(), Decoding(0.8), Decoding(0.8, top_k=20), Decoding(top_p=0.75)]
)
def test_draws_follow_the_float64_softmax(hostile, decoding):
    draws = 3000
    requests = [Continuation(PROMPT, len(PROMPT) + 1, seed) for seed in range(draws)]
    counts = np.bincount([ids[-1] for ids in written(hostile, requests, decoding)], minlength=400)

    expected = (logits_after(hostile.model, PROMPT) / decoding.temperature).softmax(0).numpy()
    expected[np.argsort(-expected)[decoding.top_k or 400 :]] = 0
    expected[0] = 0
    order = np.argsort(-expected)
    before = expected[order].cumsum() - expected[order]
    expected[order[before > decoding.top_p * expected.sum()]] = 0
    expected *= draws / expected.sum()

    assert not counts[expected == 0].any()
    bins = np.where(expected >= 5, np.arange(400), 400)[expected > 0]
    pooled = [np.bincount(bins, row[expected > 0])[np.unique(bins)] for row in (counts, expected)]
    assert chisquare(*pooled).pvalue > 0.01


def test_the_checkpoints_generation_settings_change_nothing_and_are_left_alone(hostile):
    requests = [Continuation(PROMPT, 40, seed) for seed in range(4)]
    texts = written(hostile, requests)
    assert texts == written(backbone_of(), requests)
    assert [len(ids) for ids in texts] == [40] * 4
    assert hostile.model.generation_config.top_k == 3


ARCHITECTURES = {
    "gpt2": {},
    "llama": {"intermediate_size": 64},
    "gemma2": {"intermediate_size": 64, "num_key_value_heads": 2, "sliding_window": 4},
    "mamba": {"state_size": 4},
    "rwkv": {},
}


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_a_batch_with_a_cache_writes_what_one_uncached_text_at_a_time_would(kind):
    backbone = backbone_of(kind, **ARCHITECTURES[kind])
    requests = [
        Continuation(PROMPT[:n], length, n) for n, length in [(1, 9), (4, 12), (2, 5), (3, 12)]
    ]
    for request, ids in zip(requests, written(backbone, requests, Decoding(0.8)), strict=True):
        expected = list(request.ids)
        while len(expected) < request.length:
            waits = np.random.default_rng([request.seed, len(expected)]).standard_exponential(400)
            odds = (logits_after(backbone.model, expected) / 0.8).softmax(0).numpy() / waits
            expected.append(1 + int(odds[1:].argmax()))
        assert ids == expected


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("kind", ["gpt2", "llama", "mamba"])
def test_a_sound_cache_is_not_given_up(kind, precision):
    network = Engine(backbone_of(kind, **ARCHITECTURES[kind]), precision=precision).networks[0]
    assert sampling._cache_is_sound(network, 2)


def test_an_adapter_writes_as_its_merged_model_does():
    from peft import LoraConfig, get_peft_model

    base = tiny.model("llama", intermediate_size=64)
    base.generation_config = GenerationConfig(**HOSTILE)
    adapted = get_peft_model(base, LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False))
    requests = [Continuation(PROMPT, 20, 0)]
    texts = written(Backbone(adapted, tiny.tokenizer()), requests)
    assert texts == written(Backbone(adapted.merge_and_unload(), tiny.tokenizer()), requests)


def test_neither_end_of_text_nor_a_spare_output_is_written():
    backbone = backbone_of(vocab_size=800)
    backbone.model.lm_head.weight.data[0] *= 50
    for decoding in (Decoding(), Decoding(top_k=1)):
        texts = written(backbone, [Continuation(PROMPT, 30, seed) for seed in range(4)], decoding)
        assert 0 < np.min(texts) <= np.max(texts) < 400


def test_a_bfloat16_checkpoint_writes_in_either_precision():
    backbone = Backbone(tiny.model().bfloat16(), tiny.tokenizer())
    requests = [Continuation(PROMPT, 5, seed) for seed in range(20)]
    exact, fast = (np.array(written(backbone, requests, None, p)) for p in ("float32", "bfloat16"))
    assert (exact[:, -1] == fast[:, -1]).mean() >= 0.8


def test_a_batch_that_does_not_fit_is_halved(monkeypatch):
    backbone, requests = backbone_of(), [Continuation(PROMPT, 9, seed) for seed in range(5)]
    expected, original = written(backbone, requests), sampling.generate

    def cramped(model, inputs, *arguments, **config):
        if len(inputs["input_ids"]) > 2:
            raise torch.OutOfMemoryError
        return original(model, inputs, *arguments, **config)

    monkeypatch.setattr(sampling, "generate", cramped)
    assert written(backbone, requests) == expected


def test_a_text_past_the_models_context_is_refused():
    with pytest.raises(AigtError, match=r"reads 16 tokens.* needs 17"):
        written(backbone_of(n_positions=16), [Continuation(PROMPT, 17, 0)])
