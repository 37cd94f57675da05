import logging

import numpy as np
import oracle
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st

from aigt_plugin import AigtError
from aigt_plugin.engine import HIDDEN, Backbone, Engine, precision, reduction
from aigt_plugin.engine.network import Network
from aigt_plugin.engine.statistics import reducer


@pytest.fixture(scope="module")
def backbone():
    return Backbone(tiny.model(), tiny.tokenizer())


def log_probs(engine, texts):
    records = dict(engine.run(texts, ["log_prob"]))
    return [records[index].log_prob.numpy() for index in range(len(texts))]


@given(order=st.permutations(range(len(tiny.TEXTS))), budget=st.sampled_from([1, 200, 100_000]))
def test_batch_and_order_do_not_change_a_text(backbone, order, budget):
    engine = Engine(backbone, precision="float32")
    alone = [log_probs(engine, [text])[0] for text in tiny.TEXTS]
    engine.batch_tokens = budget
    for index, values in zip(order, log_probs(engine, [tiny.TEXTS[i] for i in order]), strict=True):
        np.testing.assert_allclose(values, alone[index], atol=1e-4)


def test_tiles_and_windows_join_without_a_seam(backbone, monkeypatch):
    monkeypatch.setattr(reduction, "_CPU_TILE", 400 * 23)
    monkeypatch.setattr(reduction, "_CPU_SLICE", 400 * 5)
    monkeypatch.setattr("aigt_plugin.engine.output_layer._CPU_VOCABULARY_CHUNK", 96)
    monkeypatch.setattr("aigt_plugin.engine.engine._WINDOW_TEXTS", 3)
    oracle.assert_engine_matches(Engine(backbone, precision="float32"), tiny.TEXTS)


@pytest.mark.parametrize("vocabulary", [5, 32, 400, 4099])
@pytest.mark.parametrize("k", [1, 3, 50, 5000])
def test_the_top_mass_is_that_of_a_full_sort(vocabulary, k):
    random = torch.Generator().manual_seed(0)
    logits = torch.randn(6, vocabulary, generator=random) * 3
    logits[0], logits[1], logits[2] = 0, logits[1].round(), logits[2].sort().values
    logits[3, :: max(vocabulary // 32, 1)] += 9
    expected = logits.double().softmax(1).sort().values[:, -k:].sum(1).log()
    top_mass = reducer([f"log_top_mass@{k}"])(None, None, logits)[0]
    np.testing.assert_allclose(top_mass, expected, atol=1e-5)


@pytest.mark.parametrize(
    "options", [{"padding_side": "left", "pad_token": tiny.END}, {"bos": True}]
)
def test_padding_and_bos_follow_the_default_call(backbone, options):
    engine = Engine(Backbone(backbone.model, tiny.tokenizer(**options)), precision="float32")
    oracle.assert_engine_matches(engine, [*tiny.TEXTS, f"before {tiny.END} after {tiny.END}"])


def test_an_empty_or_one_token_text_has_no_scored_token(backbone):
    records = dict(Engine(backbone).run(["", "a", "a b"], ["log_prob", HIDDEN]))
    assert [len(records[index]) for index in range(3)] == [0, 0, 1]
    assert records[0].hidden.shape == (0, 32)


def test_a_huge_text_is_cut_without_tokenising_all_of_it(backbone):
    class Counting:
        characters = 0

        def __call__(self, texts, **options):
            self.characters += sum(map(len, texts))
            return backbone.tokenizer(texts, **options)

    sentence = tiny.TEXTS[1] + " "
    counted = Backbone(backbone.model, Counting())
    ((ids, cut),) = counted.encode([sentence * (50_000_000 // len(sentence))], 512)
    assert cut and ids == backbone.tokenizer(sentence * 50)["input_ids"][:512]
    assert counted.tokenizer.characters < 20_000


@given(st.lists(st.sampled_from(["a", " ", "\n", " the", "é", "你", tiny.END]), max_size=1500))
def test_cutting_gives_the_first_tokens_of_the_whole_text(backbone, pieces):
    text = "".join(pieces) * 3
    whole = backbone.tokenizer(text, split_special_tokens=True)["input_ids"]
    assert backbone.encode([text], 16) == [(whole[:16], len(whole) > 16)]


def test_out_of_memory_halves_the_batch_and_goes_on(backbone, monkeypatch, caplog):
    engine, texts = Engine(backbone, precision="float32"), tiny.TEXTS[1:2] * 9
    expected, forward, limit = log_probs(engine, texts), Network.forward, [2]

    def short_of_memory(network, ids, *rest):
        if len(ids) > limit[0]:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(network, ids, *rest)

    monkeypatch.setattr(Network, "forward", short_of_memory)
    with caplog.at_level(logging.WARNING):
        np.testing.assert_allclose(log_probs(engine, texts), expected, atol=1e-4)
    assert "Out of memory" in caplog.text
    limit[0] = 0
    with pytest.raises(AigtError, match="no memory for one text"):
        log_probs(engine, texts)


@pytest.mark.parametrize("column", ["log_prob", "rank", "rank_quantile", HIDDEN])
def test_logits_that_are_not_finite_are_an_error(column):
    model = tiny.model()
    model.transformer.wpe.weight.data[10] = float("nan")
    with pytest.raises(AigtError, match="not finite"):
        dict(
            Engine(Backbone(model, tiny.tokenizer()), precision="float32").run(tiny.TEXTS, [column])
        )


def test_a_broken_output_layer_gives_no_rank():
    model = tiny.model(tie_word_embeddings=False)
    model.lm_head.weight.data[7] = float("nan")
    with pytest.raises(AigtError, match="not finite"):
        dict(Engine(Backbone(model, tiny.tokenizer())).run(tiny.TEXTS, ["rank"]))


def test_float16_is_refused_for_a_model_that_always_overflows_it():
    model = tiny.model()
    model.transformer.h[0].mlp.c_proj.bias.data[0] = 7e4
    with pytest.raises(AigtError, match="overflows float16"):
        Engine(Backbone(model, tiny.tokenizer()), precision="float16")


def test_a_tokenizer_of_another_model_is_an_error():
    with pytest.raises(AigtError, match="do not belong together"):
        log_probs(Engine(Backbone(tiny.model(vocab_size=100), tiny.tokenizer())), tiny.TEXTS)


def test_auto_is_float32_without_hardware_for_anything_else(backbone, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    assert Engine(backbone).precision == "float32"


@pytest.mark.parametrize(("noise", "chosen"), [(0, "bfloat16"), (0.1, "float32")])
def test_auto_takes_half_precision_only_if_scores_hold(backbone, monkeypatch, noise, chosen):
    monkeypatch.setattr(precision, "fast_types", lambda device: [torch.bfloat16])
    exact = precision.probe_scores(backbone, Network(backbone, torch.float32))
    moved = exact + noise * exact.std(0)
    scores = lambda _, network: exact if network.dtype == torch.float32 else moved  # noqa: E731
    monkeypatch.setattr(precision, "probe_scores", scores)
    assert Engine(backbone).precision == chosen


@pytest.mark.parametrize("column", ["log_prob", "rank", HIDDEN])
def test_a_text_that_overflows_float16_is_scored_in_float32(monkeypatch, column):
    model = tiny.model(initializer_range=0.1)
    body, late = model.transformer, 60  # Past the passages that `auto` tries.
    body.wpe.weight.data[late, 0] = 1e3
    body.h[0].mlp.c_fc.weight.data[:, 0] = torch.eye(32)[0]
    body.h[0].mlp.c_fc.bias.data[0] = -5
    body.h[0].mlp.c_proj.weight.data[0] = 0
    body.h[0].mlp.c_proj.weight.data[0, :2] = torch.tensor([6e4, -6e4])
    body.h[0].ln_2.weight.data[0] = 1.2
    monkeypatch.setattr(precision, "fast_types", lambda device: [torch.float16])
    backbone, texts = Backbone(model, tiny.tokenizer()), [tiny.TEXTS[2]]
    fast, exact = Engine(backbone), Engine(backbone, precision="float32")
    assert fast.precision == "float16"
    ((_, actual),), ((_, expected),) = (engine.run(texts, [column]) for engine in (fast, exact))
    assert len(actual) > late and torch.equal(actual.columns[column], expected.columns[column])


def test_bfloat16_keeps_gpt2s_scores_on_short_texts():
    """GPT-2's logits share an offset of about -100, which bfloat16 survives only when centred."""
    gpt2, texts = Backbone.load("openai-community/gpt2", device="cpu"), ["It rained all of May."]
    exact, fast = (
        log_probs(Engine(gpt2, precision=name), texts)[0] for name in ("float32", "bfloat16")
    )
    assert 0 < np.abs(exact - fast).mean() < 0.05
