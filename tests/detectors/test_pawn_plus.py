from itertools import pairwise

import numpy as np
import oracle
import pytest
import tiny
import torch
import writers
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression
from trained_heads import Trained, network_of, read_head

from aigt_plugin import Scorer
from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.catalog import detector_class
from aigt_plugin.detectors.trained.pawn.network import Batch
from aigt_plugin.detectors.trained.pawn.plus import Experts
from aigt_plugin.engine import Backbone
from aigt_plugin.files import folder_bytes


def rows(seeds, **facets):
    texts = [(writers.machine if seed % 2 else writers.human)(12, seed) for seed in seeds]
    return Rows.of(texts, [seed % 2 for seed in seeds], facets)


STAGE, FRESH = Stage(rows(range(48)), rows(range(50, 60))), rows(range(60, 80))


@pytest.fixture(scope="module")
def backbone(tiny_model):
    return Backbone.load(tiny_model, device="cpu")


def train(backbone, stage=STAGE, stores=False, **settings):
    settings = read_settings({"detectors": "pawn_plus"}, settings)
    return Trained([stage], settings, Resources(backbone, stores=stores))


@pytest.fixture(scope="module")
def folder(backbone, tmp_path_factory):
    train(backbone).save(folder := tmp_path_factory.mktemp("plus"))
    return folder


def scores(backbone, head, texts, **settings):
    scorer = Scorer(backbone, detectors="pawn_plus", head=head, **settings)
    return np.array(scorer.score(texts)["pawn_plus"])


@torch.no_grad()
def by_the_formula(network, backbone, text):
    weights = {name: value.double().numpy() for name, value in network.state_dict().items()}
    ids = backbone.tokenizer(text)["input_ids"]
    stats = oracle.statistics(backbone.model, ids)
    states = backbone.model(torch.tensor([ids]), output_hidden_states=True).hidden_states[1][0]
    states = states.double().numpy()
    states = (states - states.mean(1, keepdims=True)) / np.sqrt(states.var(1, keepdims=True) + 1e-5)
    surprise = (stats["log_prob"] + stats["entropy"]) / np.sqrt(stats["variance"] + 0.5)
    local = surprise[1:] @ (states[1:-1] - weights["mean"][:32]) / len(surprise)
    high, share = stats["top_p"], np.exp(stats["log_prob"])
    edges = [0, 0.1, 0.3, 0.5, 0.7, 0.85, 0.93, 0.96, 0.98, 0.995, 1]
    overlaps = [
        (np.minimum(high, upper) - np.maximum(high - share, lower)).clip(0) / share
        for lower, upper in pairwise(edges)
    ]
    metrics = [surprise, stats["log_prob"], stats["entropy"], stats["max_log_prob"]]
    metrics += [np.log(stats["rank"]), high, *overlaps]
    metrics += [stats["rank"] > rank for rank in (1, 10, 50, 100, 1000)]
    features = np.r_[states[1:].mean(0), local, np.mean(metrics, axis=1)]
    standard = (features - weights["mean"]) / weights["spread"]
    return logsumexp(weights["experts.weight"] @ standard + weights["experts.bias"], b=0.5)


def test_a_batch_equals_the_formula_in_float64_on_one_text_at_a_time(backbone, folder):
    texts = [*FRESH.texts[:4], tiny.TEXTS[1]]
    expected = [by_the_formula(network_of(folder, backbone), backbone, text) for text in texts]
    np.testing.assert_allclose(scores(backbone, folder, texts), expected, atol=2e-3)


def test_it_learns_and_a_stored_score_is_the_live_one(backbone, folder):
    live, stored = (scores(backbone, folder, FRESH.texts, store={"enabled": on}) for on in (0, 1))
    assert np.mean((live > 0) == FRESH.labels) >= 0.9
    assert 0 < np.abs(live - stored).max() / live.std() < 0.05


def test_training_finds_scikit_learn_s_ridge_solution(backbone):
    recipe = {"epochs": 100, "batch_size": 48, "label_smoothing": 0, "token_dropout": 0}
    alone = Stage(STAGE.train, STAGE.valid.take([]))
    network = train(backbone, alone, training=recipe | {"learning_rate": 0.005}).detector.network
    records = Resources(backbone).features(read_settings()).gather(STAGE.train.texts, network.needs)
    features = network._features(Batch.of(records, network.needs, "cpu"))
    standard = ((features - network.mean) / network.spread).numpy()
    ridge = LogisticRegression(alpha=2 * 125).fit(standard, STAGE.train.labels)
    np.testing.assert_allclose(network.experts.weight[0].detach(), ridge.coef_[0], atol=2e-3)


@pytest.mark.parametrize(
    ("generator", "expert"),
    [
        *((name, 1) for name in ("gpt2-xl", "gpt_j", "opt_13b", "65B", "davinci", "mpt")),
        *((name, 0) for name in ("gpt-3.5-trubo", "text-davinci-003", "llama-chat", "bloomz")),
        *((name, 0) for name in ("opt_iml_30b", "claude-3-opus", "mistral-large", "my model")),
    ],
)
def test_a_base_model_s_text_trains_only_the_second_expert(generator, expert):
    names = ["human", generator, "chatgpt", "gpt-neo"]
    weights = Experts.row_weights(Rows.of(list("abcd"), [0, 1, 1, 1], {"generator": names}))
    assert weights[1, expert] > 0 and weights[1, 1 - expert] == 0 and weights[0].all()


def test_domains_weigh_alike_within_each_class():
    labelled = Rows.of(list("abcdef"), [0, 0, 0, 1, 1, 1], {"domain": list("xxyxxx")})
    assert Experts.row_weights(labelled).T.tolist() == [[0.75, 0.75, 1.5, 1, 1, 1]] * 2


def test_the_same_texts_with_other_generators_train_another_head(backbone):
    named = rows(range(48), generator=["human", "gpt2", "human", "gpt4"] * 12)
    heads = [
        train(backbone, Stage(split, STAGE.valid), stores=True) for split in (STAGE.train, named)
    ]
    assert heads[0].config.weights_sha256 != heads[1].config.weights_sha256


def test_fine_tuning_on_a_few_rows_keeps_what_was_learnt(backbone, folder, tmp_path):
    train(backbone, Stage(rows(range(4)), STAGE.valid), init_head=folder).save(tmp_path)
    before, after = (scores(backbone, head, FRESH.texts) for head in (folder, tmp_path))
    assert 0 < np.abs(before - after).max() < before.std()


@pytest.mark.parametrize("name", ["pawn", "pawn_plus"])
def test_a_built_in_head_is_small_credits_its_data_and_is_for_gpt2(name):
    built_in = detector_class(name).built_in_head
    config = read_head(built_in).config
    assert folder_bytes(built_in) < 5e6 and config.licence
    assert "BiScope" in (built_in / "README.md").read_text()
    assert "gpt-4" in config.seen["generator"] and "pubmed" in config.seen["domain"]
    scorer = Scorer(detectors=name, head="builtin", device="cpu")
    assert np.isfinite(scorer.score(tiny.TEXTS[1:2])[name]).all()


def test_a_head_reads_text_as_it_was_trained_to(backbone, folder, tmp_path):
    train(backbone, normalize=False).save(tmp_path)
    texts = [FRESH.texts[0], FRESH.texts[0].replace(" ", "  ")]
    assert np.ptp(scores(backbone, folder, texts)) == 0 < np.ptp(scores(backbone, tmp_path, texts))
