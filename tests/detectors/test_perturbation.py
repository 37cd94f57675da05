import json
import shutil
from pathlib import Path

import evaluate
import numpy as np
import pytest
import tiny
import tiny_baselines
import torch
from tiny_baselines import counting, prose

from aigt_plugin import Scorer
from aigt_plugin.detectors import read_settings
from aigt_plugin.detectors.batched import random_generator
from aigt_plugin.detectors.model_based.mask_filling import MaskFiller, Perturbation, _sample, masked
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.engine import Engine
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import cache_dir

TEXTS = [prose(20), prose(45, seed=1)]
RECIPE = Perturbation(count=4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_baselines.filler(tmp_path_factory.mktemp("filler"))


@pytest.fixture
def scorer(tiny_model, folder):
    def make(model=tiny_model, filler=folder, **settings):
        recipe = {"model": filler, "count": RECIPE.count}
        both = ["detectgpt", "npr"]
        return Scorer(model, detectors=both, perturbation=recipe, precision="float32", **settings)

    return make


def perturbed(folder, text, recipe=RECIPE):
    filler = MaskFiller(Checkpoint(folder, "model"), torch.device("cpu"))
    return filler.perturb(text, recipe, random_generator(read_settings(), text))


def numbered(count):
    return [f"w{number}" for number in range(count)]


def test_scores_match_the_float64_formulas(scorer, folder):
    model, tokenizer, scores = tiny.model(), tiny.tokenizer(), scorer().score(TEXTS)

    def means(text):
        ids = tokenizer(text, return_tensors="pt").input_ids[:, :512]
        log_probs = model(ids).logits[0, :-1].detach().double().log_softmax(-1)
        own = log_probs.gather(1, ids[0, 1:, None])
        return own.mean(), ((log_probs > own).sum(1) + 1).double().log().mean()

    for index, text in enumerate(TEXTS):
        likelihood, log_rank = np.array(
            [means(each) for each in [text, *perturbed(folder, text)]]
        ).T
        z_score = (likelihood[0] - likelihood[1:].mean()) / likelihood[1:].std()
        assert scores["detectgpt"][index] == pytest.approx(z_score, abs=1e-3)
        assert scores["npr"][index] == pytest.approx(log_rank[1:].mean() / log_rank[0], rel=1e-4)


@pytest.mark.parametrize("name", ["detectgpt", "npr"])
def test_detectzoo_gives_the_same_value_from_the_same_perturbations(
    scorer, tiny_model, folder, name
):
    peer = tiny_baselines.detectzoo().load_detector(name, model_name=tiny_model, n_perturbations=4)
    ours = iter(perturbed(folder, TEXTS[0]))
    peer._perturb_once = lambda text: next(ours)
    assert scorer().score(TEXTS[:1])[name] == pytest.approx(
        [peer.predict(TEXTS[0]).score], abs=1e-3
    )


@pytest.mark.parametrize("count", [14, 27, 400, 1500])
def test_masks_are_two_words_long_and_a_word_apart(count):
    stretches = masked(numbered(count), RECIPE, np.random.default_rng(0))
    assert len(stretches) - 1 == int(0.3 * count / 4)
    assert all(stretches[1:])
    at = 0
    for stretch in stretches:
        assert stretch == numbered(count)[at : at + len(stretch)]
        at += len(stretch) + 2
    assert at == count + 2


@pytest.mark.parametrize("count", [400, 1500], ids=["30 masks", "112 masks"])
def test_a_text_with_many_masks_is_filled_in_every_place(folder, count, monkeypatch):
    fill, text = MaskFiller._fill, " ".join(numbered(count))

    def marked(self, *given):
        return [["FILLED" for _ in fills] for fills in fill(self, *given)]

    monkeypatch.setattr(MaskFiller, "_fill", marked)
    for each in perturbed(folder, text, Perturbation(count=2)):
        restored = each.replace("FILLED", "_ _").split()
        assert restored.count("_") == 2 * int(0.3 * count / 4)
        assert all(a in ("_", b) for a, b in zip(restored, numbered(count), strict=True))


def test_t5_fills_in_words_and_leaves_a_literal_mask_token_alone():
    sentence = "The old ferry waited in the harbour until the fog had lifted , and then it sailed"
    texts = [sentence, f"{sentence} <extra_id_1> </s> {sentence} <extra_id_0>"]
    filler = MaskFiller(Checkpoint("google-t5/t5-small", "model"), torch.device("cpu"))
    for text in texts:
        versions = filler.perturb(text, RECIPE, np.random.default_rng(0))
        assert len(set(versions)) > 1
        for each in versions:
            assert abs(len(each.split()) - len(text.split())) <= 8
            assert all(each.count(mark) <= text.count(mark) for mark in ("<extra", "</s>", "<pad>"))
    assert all(each.endswith(" <extra_id_0>") for each in versions)


def test_fills_are_what_the_models_own_greedy_search_writes():
    checkpoint = Checkpoint("google-t5/t5-small", "model")
    filler, tokenizer = MaskFiller(checkpoint, torch.device("cpu")), checkpoint.tokenizer
    texts = ["The <extra_id_0> walks in <extra_id_1> park", "She poured a <extra_id_0> tea"]
    stretches = [[["The"], ["walks", "in"], ["park"]], [["She", "poured", "a"], ["tea"]]]
    prompts = [next(filler._prompts(each)) for each in stretches]
    assert prompts == tokenizer(texts).input_ids
    for prompt, fills in zip(prompts, filler._fill(prompts, torch.ones(2, 50), 1), strict=True):
        written = tokenizer.decode(filler._model.generate(torch.tensor([prompt]), max_length=20)[0])
        parts = [each.partition(">")[2].strip() for each in written.split("<extra_id_")[1:]]
        assert fills == parts[: len(fills)]


@pytest.mark.parametrize(
    ("top_k", "expected"), [(0, [0.1, 0.6, 0, 0.3]), (2, [0, 2 / 3, 0, 1 / 3])]
)
def test_tokens_are_drawn_in_proportion(top_k, expected):
    logits = torch.tensor([0.1, 0.6, 0, 0.3]).log().expand(900, 4)
    drawn = _sample(logits, torch.linspace(0, 1, 900, dtype=torch.float64), top_k)
    np.testing.assert_allclose(drawn.bincount() / 900, expected, atol=0.003)


def test_the_checkpoints_generation_defaults_change_nothing(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    defaults = {"num_beams": 3, "top_k": 1, "do_sample": True, "max_length": 3, "min_length": 2}
    (copy / "generation_config.json").write_text(json.dumps(defaults))
    assert perturbed(str(copy), TEXTS[1]) == perturbed(folder, TEXTS[1])


def test_a_score_depends_on_the_seed_and_the_text_alone(scorer):
    together, alone = scorer().score(TEXTS), scorer().score(TEXTS[1:])
    assert alone == {name: values[1:] for name, values in together.items()}
    assert scorer(seed=1).score(TEXTS[1:]) != alone


def test_both_detectors_share_one_set_of_perturbations_and_one_pass(scorer, monkeypatch):
    fills, passes = (
        counting(monkeypatch, MaskFiller, "perturb"),
        counting(monkeypatch, Engine, "run"),
    )
    made = scorer()
    assert made.score(TEXTS) == made.score(TEXTS)
    assert len(fills) == len(passes) == 2
    assert not cache_dir().exists()


def test_a_stopped_run_goes_on_and_damage_is_made_good(scorer, monkeypatch, tmp_path):
    stored = {"store": {"enabled": True}}
    expected = scorer().score(TEXTS)
    scorer(**stored).score(TEXTS[:1])
    fills, passes = (
        counting(monkeypatch, MaskFiller, "perturb"),
        counting(monkeypatch, Engine, "run"),
    )
    assert scorer(**stored).score(TEXTS) == expected
    assert (
        [call[0] for call in fills]
        == [call[0][0] for call in passes if len(call[0]) == 5]
        == TEXTS[1:]
    )
    assert not list(cache_dir().rglob("*.shard"))

    assert scorer(tiny.save(tmp_path / "other", seed=1), **stored).score(TEXTS) != expected
    assert len(fills) == 1
    assert (
        scorer(filler=tiny_baselines.filler(tmp_path / "t5", seed=1), **stored).score(TEXTS)
        != expected
    )
    for path in cache_dir().glob("generated/*/*"):
        path.write_bytes(path.read_bytes()[:-9])
    fills.clear()
    assert scorer(**stored).score(TEXTS) == expected and len(fills) == 2


def test_fitting_beside_it_leaves_no_files(tiny_model, folder, tmp_path, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    made = Scorer(
        tiny_model, detectors=["npr", "ngram"], perturbation={"model": folder, "count": 2}
    )
    assert None not in made.fit(*tiny_baselines.labelled(20)).score(TEXTS)["npr"]
    assert not list(Path(temporary).iterdir()) and not cache_dir().exists()


def test_a_text_too_short_to_mask_has_no_score_and_a_huge_one_is_cut(tiny_model, folder):
    long = prose(100)
    texts = ["", "a", " " * 40, prose(13), "\n".join(numbered(20)), long, f"{long} " * 100_000]
    out = evaluate.load("aigt/detectgpt").compute(
        predictions=texts,
        model_id=tiny_model,
        max_tokens=100,
        perturbation={"model": folder, "count": 2},
    )
    assert out["scores"][:5] == [None] * 5
    assert out["scores"][5] == out["scores"][6] and out["n_tokens"][5:] == [99, 99]


def test_a_model_that_fills_no_masks_is_refused(scorer, tiny_model):
    with pytest.raises(AigtError, match=r"perturbation\.model: .* is not a T5 model"):
        scorer(filler=tiny_model).score(TEXTS)
