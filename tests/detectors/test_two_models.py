import numpy as np
import pytest
import tiny
import tiny_baselines
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from aigt_plugin import Scorer
from aigt_plugin.detectors import Resources
from aigt_plugin.errors import AigtError

SIGNS = {"binoculars": -1, "fast_detectgpt_pair": 1, "dna_detectllm": -1, "irm": 1, "lapd": 1}
TEXTS = [*tiny.TEXTS, f"One text ends.{tiny.END}Another begins.{tiny.END}"]


def scorer(first, second, **settings):
    return Scorer(first, second_model=second, detectors=[*SIGNS], precision="float32", **settings)


def log_probs(first, second, texts):
    """For each text, ln p and ln q at all n positions, and the T targets."""
    tokenizer = AutoTokenizer.from_pretrained(first)
    models = [AutoModelForCausalLM.from_pretrained(each) for each in (first, second)]
    for text in texts:
        ids = tokenizer(text, split_special_tokens=True, return_tensors="pt").input_ids
        logits = [model(ids).logits[0].detach().double() for model in models]
        width = min(each.shape[1] for each in logits)
        yield *(each[:, :width].log_softmax(-1) for each in logits), ids[0, 1:, None]


def published(p, q, targets):
    def z_score(values):
        mean = (q.exp() * values).sum(1)[:-1]
        variance = (q.exp() * values**2).sum(1)[:-1] - mean**2
        return (values.gather(1, targets).sum() - mean.sum()) / variance.sum().sqrt()

    surprise, cross = -p.gather(1, targets).mean(), -(q.exp() * p).sum(1).mean()
    return {
        "binoculars": surprise / cross,
        "fast_detectgpt_pair": z_score(p),
        "dna_detectllm": (surprise - p[:-1].amax(1).mean()) / (2 * cross),
        "irm": (p - q).gather(1, targets).sum(),
        "lapd": z_score(-p * (p - q)),
    }


def assert_formulas(scores, first, second, texts, tolerance=1e-4):
    expected = [published(*each) for each in log_probs(first, second, texts)]
    for name, sign in SIGNS.items():
        wanted = [sign * float(each[name]) for each in expected]
        assert scores[name] == pytest.approx(wanted, rel=tolerance, abs=tolerance), name


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("second"), seed=1)


@pytest.mark.parametrize("widths", [(400, 400), (416, 400), (400, 432)])
def test_scores_match_the_float64_formulas(tmp_path, widths):
    first = tiny.save(tmp_path / "p", vocab_size=widths[0])
    second = tiny.save(tmp_path / "q", "llama", 1, vocab_size=widths[1], intermediate_size=32)
    assert_formulas(scorer(first, second).score(TEXTS), first, second, TEXTS)


def test_gpt2_with_distilgpt2_matches_the_formulas():
    pair = "openai-community/gpt2", "distilbert/distilgpt2"
    texts = [tiny.TEXTS[1], TEXTS[-1]]
    assert_formulas(scorer(*pair).score(texts), *pair, texts, tolerance=1e-3)


def test_lapd_is_the_limit_of_the_authors_sampling(tiny_model, second):
    p, q, targets = next(log_probs(tiny_model, second, TEXTS[1:2]))
    seeded = torch.Generator().manual_seed(0)
    samples = torch.multinomial(q[:-1].exp(), 10_000, replacement=True, generator=seeded)
    own, sampled = ((p * (q - p)).gather(1, each).mean(0) for each in (targets, samples))
    estimate = float((own - sampled.mean()) / sampled.std())
    score = scorer(tiny_model, second).score(TEXTS[1:2])["lapd"][0]
    assert score == pytest.approx(estimate, rel=0.03, abs=0.03)


def test_detectzoo_gives_the_same_values(tiny_model, second):
    zoo = tiny_baselines.detectzoo()
    roles = {"performer_model": tiny_model, "observer_model": second}
    peers = {
        "binoculars": zoo.load_detector("binoculars", **roles),
        "dna_detectllm": zoo.load_detector("dna_detectllm", **roles),
        "irm": zoo.load_detector("irm", instruct_model=tiny_model, base_model=second),
        "fast_detectgpt_pair": zoo.load_detector(
            "fast_detectgpt", model_name=tiny_model, reference_model_name=second
        ),
    }
    scores = scorer(tiny_model, second).score(tiny.TEXTS)
    for name, peer in peers.items():
        theirs = [peer.predict(text).score for text in tiny.TEXTS]
        assert scores[name] == pytest.approx(theirs, rel=1e-4, abs=1e-4), name


def test_a_model_paired_with_itself_gives_finite_scores(tiny_model):
    scores = scorer(tiny_model, tiny_model).score(TEXTS)
    assert scores["irm"] == scores["lapd"] == [0] * len(TEXTS)
    alone = Scorer(tiny_model, detectors="fast_detectgpt", precision="float32").score(TEXTS)
    np.testing.assert_allclose(scores["fast_detectgpt_pair"], alone["fast_detectgpt"], atol=1e-4)


def test_empty_and_one_token_texts_have_no_score(tiny_model, second):
    assert scorer(tiny_model, second).score(["", "a"]) == {name: [None, None] for name in SIGNS}


def test_the_result_names_each_models_role(tiny_model, second):
    provenance = scorer(tiny_model, second).provenance
    roles = provenance["models"]
    assert provenance["second_precision"] == "float32"
    assert roles == {"scoring (performer)": tiny_model, "sampling (observer)": second}


@pytest.mark.parametrize("name", SIGNS)
def test_a_missing_second_model_is_named(tiny_model, name):
    with pytest.raises(AigtError, match=f"{name} needs the setting second_model"):
        Scorer(tiny_model, detectors=name)


def test_different_vocabularies_are_refused(tiny_model, tmp_path):
    other = tiny.save(tmp_path, seed=1)
    tiny.tokenizer(size=380).save_pretrained(other)
    with pytest.raises(AigtError, match=r"different vocabularies \(400 and 380"):
        scorer(tiny_model, other)


def test_the_store_keeps_each_second_models_statistics_apart(tiny_model, tmp_path):
    folder = tmp_path / "one-name"
    for seed, stored in ((1, False), (2, False), (1, True)):
        second, resources = tiny.save(folder, seed=seed), Resources(tiny_model, stores=True)
        made = scorer(resources, second)
        assert_formulas(made.score(TEXTS), tiny_model, second, TEXTS)
        assert (resources.features(made.settings).engine.tokens_run == 0) == stored
    assert_formulas(
        scorer(second, tiny_model, store={"enabled": True}).score(TEXTS), second, tiny_model, TEXTS
    )
