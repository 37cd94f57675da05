from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
import tiny
import torch

from aigt_plugin import AigtError, Scorer
from aigt_plugin.engine import Backbone
from aigt_plugin.locations import cache_dir


@pytest.fixture(scope="module")
def backbone():
    return Backbone(tiny.model(), tiny.tokenizer())


def temptest(backbone, texts, **settings):
    return Scorer(backbone, detectors="temptest", precision="float32", **settings).score(texts)


def test_a_folder_and_a_loaded_model_give_the_same_scores(tiny_model):
    loaded = Scorer(tiny.model(), tiny.tokenizer(), detectors="temptest").score(tiny.TEXTS)
    assert Scorer(tiny_model, detectors="temptest", device="cpu").score(tiny.TEXTS) == loaded
    with pytest.raises(AigtError, match="tokenizer"):
        Scorer(tiny.model())


def test_temperatures_and_lengths_come_from_one_pass(backbone):
    scorer = Scorer(
        backbone, detectors="temptest", temperature=[0.7, 0.9], lengths=[5, 9], precision="float32"
    )
    together = scorer.score(tiny.TEXTS)
    engine = scorer.collection.resources.features(scorer.settings).engine
    assert engine.tokens_run == sum(map(len, backbone.tokenizer(tiny.TEXTS)["input_ids"]))
    assert len(together) == 4
    alone = temptest(backbone, tiny.TEXTS, temperature=0.9, max_tokens=5)["temptest"]
    np.testing.assert_allclose(together["temptest@0.9:5"], alone, atol=1e-5)


def test_a_text_that_names_a_file_is_scored_as_text(backbone, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = temptest(backbone, ["essay.txt"])
    (tmp_path / "essay.txt").write_text("Something else entirely.")
    assert temptest(backbone, ["essay.txt"]) == before


def test_any_ordered_collection_keeps_its_order(backbone):
    expected = temptest(backbone, tiny.TEXTS)
    series = pd.Series(tiny.TEXTS, index=[3, 2, 1, 0])
    for texts in (series, np.array(tiny.TEXTS), iter(tiny.TEXTS)):
        assert temptest(backbone, texts) == expected
    assert temptest(backbone, []) == {"temptest": []}
    assert temptest(backbone, ["", "a"]) == {"temptest": [None, None]}


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ("one text", "list of texts, not a str"),
        ({"a", "b"}, "not a set"),
        (pd.DataFrame({"text": ["a"]}), "not a DataFrame"),
        (["fine", float("nan")], r"texts\[1\] is nan"),
        ([b"bytes"], r"texts\[0\]"),
        (["caf\udce9"], "not valid Unicode at character 3"),
    ],
)
def test_what_is_not_a_list_of_texts_is_refused(backbone, texts, cause):
    with pytest.raises(AigtError, match=cause):
        temptest(backbone, texts)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            {"temprature": 0.7},
            "unknown name 'temprature'; the valid ones are detectors, temperature",
        ),
        ({"training": {"epoch": 1}}, "training: unknown name 'epoch'; the valid ones are epochs"),
        ({"temperature": 1}, "makes every TempTest score 0"),
        ({"temperature": [0.8, 0]}, "above 0"),
        ({"detectors": ["temp"]}, "Unknown detector 'temp'; the valid ones are temptest"),
        ({"precision": "int8"}, "precision"),
        ({"lengths": 600}, "past max_tokens"),
    ],
)
def test_a_bad_setting_is_refused_before_any_model_is_loaded(settings, cause):
    with pytest.raises(AigtError, match=cause):
        Scorer("no/such-model", **settings)


def test_nothing_is_stored_unless_asked(backbone):
    temptest(backbone, tiny.TEXTS)
    assert not cache_dir().exists()
    temptest(backbone, tiny.TEXTS, store={"enabled": True})
    assert list(cache_dir().rglob("*.shard"))


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
        assert torch.get_default_dtype() == dtype
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "mode",
    [
        torch.no_grad,
        torch.inference_mode,
        lambda: torch.autocast("cpu", torch.bfloat16),
        lambda: default_dtype(torch.float64),
    ],
)
def test_the_callers_torch_modes_change_nothing(backbone, mode):
    def scores():
        settings = {
            "detectors": ["temptest", "pawn"],
            "precision": "float32",
            "training": {"epochs": 1},
        }
        texts = [f"{text} {n}" for n in range(3) for text in tiny.TEXTS]
        return Scorer(backbone, **settings).fit(texts, [0, 1] * 6).score(tiny.TEXTS)

    expected = scores()
    with mode():
        assert scores() == expected


def test_threads_may_share_a_scorer(backbone):
    scorer, texts = Scorer(backbone, detectors="temptest"), [[text] for text in tiny.TEXTS * 30]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(scorer.score, texts)) == list(map(scorer.score, texts))


def fused_step(model):
    model(ids := torch.tensor([[1, 2, 3]]), labels=ids).loss.backward()
    torch.optim.AdamW(model.parameters(), lr=1e-6, fused=True).step()


CHANGES = {
    "loaded": lambda model: model.load_state_dict(tiny.model(seed=1).state_dict()),
    "a fused step": fused_step,
    "one row": lambda model: model.transformer.h[0].mlp.c_fc.weight.data[3].zero_(),
    "one bias": lambda model: model.transformer.ln_f.bias.data[0].add_(1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_weights_that_change_under_a_scorer_are_refused(change):
    model = tiny.model()
    scorer = Scorer(model, tiny.tokenizer(), detectors="temptest", store={"enabled": True})
    assert scorer.score(tiny.TEXTS[:1]) == scorer.score(tiny.TEXTS[:1])
    CHANGES[change](model)
    with pytest.raises(AigtError, match="have changed"):
        scorer.score(tiny.TEXTS)


def test_a_folder_that_cannot_serve_gets_a_clear_error(tmp_path, tiny_model):
    with pytest.raises(AigtError, match="Cannot use the device 'gpu'"):
        Scorer(tiny_model, device="gpu")
    tiny.model().save_pretrained(tmp_path)
    with pytest.raises(AigtError, match="tokenizer"):
        Scorer(tmp_path)
    assert Scorer(tmp_path, tiny_model, detectors="rank").score(["a b"])["rank"][0] < 0
    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(AigtError, match="Cannot load"):
        Scorer(tmp_path)


@pytest.mark.parametrize(
    ("detectors", "given", "used"),
    [
        (["temptest", "fast_detectgpt"], "auto", "float16"),
        (["temptest", "lrr"], "auto", "float32"),
        (["lastde"], "auto", "float32"),
        (["gltr"], "auto", "float32"),
        (["lrr"], "float16", "float16"),
    ],
)
def test_auto_keeps_float32_for_a_score_that_moves_in_steps(monkeypatch, detectors, given, used):
    monkeypatch.setattr("aigt_plugin.engine.precision.fast_types", lambda device: [torch.float16])
    model = tiny.model(initializer_range=0.1)
    scorer = Scorer(model, tiny.tokenizer(), detectors=detectors, precision=given)
    assert scorer.provenance["precision"] == used
