"""These need a CUDA device."""

import warnings

import oracle
import pytest
import tiny
import tiny_baselines
import torch

from aigt_plugin import Scorer
from aigt_plugin.engine import HIDDEN, Backbone, Engine, precision
from aigt_plugin.engine.network import Network
from aigt_plugin.engine.probe import PASSAGES
from aigt_plugin.engine.reduction import reduce_batch
from aigt_plugin.engine.statistics import statistic, statistic_named
from aigt_plugin.store import Features

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")

LLAMA = {"intermediate_size": 64, "num_key_value_heads": 1}
KINDS = {"gpt2": {}, "llama": LLAMA, "gemma2": LLAMA | {"head_dim": 16}, "mixtral": LLAMA}


def on_gpu(kind="gpt2", dtype=torch.float32, **changes):
    return Backbone(tiny.model(kind, **KINDS[kind] | changes).to("cuda", dtype), tiny.tokenizer())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("kind", KINDS)
def test_float32_equals_the_formulas_whatever_the_checkpoints_type(kind, dtype):
    backbone = on_gpu(kind, dtype)
    oracle.assert_engine_matches(Engine(backbone, precision="float32"), tiny.TEXTS)
    assert backbone.model.dtype == dtype


def test_the_compiled_reduction_equals_the_formulas(caplog):
    engine = Engine(on_gpu(), precision="float32")
    engine.compiled = True
    oracle.assert_engine_matches(engine, tiny.TEXTS)
    assert "uncompiled" not in caplog.text


@pytest.mark.parametrize("kind", ["gpt2", "llama", "gemma2"])
def test_auto_is_fast_and_within_the_promised_drift_on_other_text(kind, monkeypatch):
    backbone = on_gpu(kind, initializer_range=0.1)
    fast = Engine(backbone).networks[0]
    assert fast.dtype != torch.float32
    words, random = " ".join(PASSAGES).split(), torch.Generator().manual_seed(0)
    orders = [torch.randperm(len(words), generator=random)[:30] for _ in range(300)]
    monkeypatch.setattr(precision, "PASSAGES", [" ".join(words[i] for i in o) for o in orders])
    exact = precision.probe_scores(backbone, Network(backbone, torch.float32))
    drift = (precision.probe_scores(backbone, fast) - exact).abs() / exact.std(0)
    assert drift.max() <= 0.05


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_a_batch_never_waits_for_the_device(kind):
    networks = Engine(on_gpu(kind), precision="bfloat16").networks
    torch.cuda.set_sync_debug_mode("warn")
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            values, _ = reduce_batch(networks, [[5, 6, 7, 8], [9, 10]], tuple(oracle.COLUMNS))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert not [each.filename for each in caught if "synchronizing" in str(each.message)]
    assert values.shape == (len(oracle.COLUMNS), 6) and values.isfinite().all()


def test_a_real_shortage_of_memory_halves_the_batch():
    engine = Engine(on_gpu(hidden_size=1024), precision="float32")
    texts = [" ".join(PASSAGES)] * 64
    expected = dict(engine.run(texts[:1], ["log_prob"]))[0].log_prob
    engine.batch_tokens = 64 * 512
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 4e8) / total)
    try:
        records = dict(engine.run(texts, ["log_prob"]))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert len(records) == 64 and engine.batch_tokens < 64 * 512
    torch.testing.assert_close(records[63].log_prob, expected, atol=0.05, rtol=0.01)


def test_the_store_returns_what_was_computed(tmp_path):
    engine = Engine(on_gpu(), precision="float32")
    live = dict(engine.run(tiny.TEXTS, [HIDDEN]))
    first, again = (Features(engine, tmp_path, 1e9).gather(tiny.TEXTS, [HIDDEN]) for _ in range(2))
    for index, (written, read) in enumerate(zip(first, again, strict=True)):
        assert read.hidden.is_cuda and torch.equal(written.hidden, read.hidden)
        torch.testing.assert_close(read.hidden, live[index].hidden, atol=0.05, rtol=0)


def test_pawn_trains_on_the_gpu_and_repeats_itself():
    backbone = on_gpu()
    texts = [f"{tiny.TEXTS[1 + index % 2]} {index}" for index in range(60)]
    labels = [index % 2 for index in range(60)]
    scorers = [Scorer(backbone, detectors="pawn").fit(texts, labels) for _ in range(2)]
    first, second = (scorer.score(tiny.TEXTS[1:3])["pawn"] for scorer in scorers)
    assert first == second and first[0] < first[1]
    assert next(scorers[0].collection.variants[0].detector.network.parameters()).is_cuda


def test_an_encoder_trains_on_the_gpu_and_its_head_scores_alike_on_the_cpu(tmp_path):
    model = tiny_baselines.encoder(tmp_path / "model", "ForMaskedLM", initializer_range=0.05)
    recipe = {"model": model, "epochs": 3, "batch_size": 8, "learning_rate": 0.01}
    scorer = Scorer(detectors="encoder", encoder=recipe).fit(*tiny_baselines.labelled(60))
    scorer.save(tmp_path / "head")
    texts, labels = tiny_baselines.labelled(24, seed=9)
    scores = scorer.score(texts)["encoder"]
    assert [score > 0 for score in scores] == labels
    on_cpu = Scorer(detectors="encoder", head=tmp_path / "head", device="cpu")
    assert on_cpu.score(texts)["encoder"] == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("float16", 0.05)])
def test_a_users_statistic_gets_the_true_logits(dtype, tolerance):
    @statistic()
    def first_logit(p):
        return p.logits[:, 0]

    backbone, column = on_gpu(), statistic_named("first_logit", locals()).column(str)
    ((_, record),) = Engine(backbone, precision=dtype).run(tiny.TEXTS[1:2], [column])
    expected = tiny.model().double()(record.ids[None]).logits[0, :, 0].float()
    torch.testing.assert_close(record.columns[column], expected, atol=tolerance, rtol=0)
