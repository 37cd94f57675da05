import json
import re
import tracemalloc

import numpy as np
import oracle
import pytest
import tiny
import torch
from torch.nn import functional
from trained_heads import Trained, network_of, read_head

from aigt_plugin import AigtError, Scorer
from aigt_plugin.cache import CacheEntry
from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.trained import loop
from aigt_plugin.detectors.trained.pawn import training
from aigt_plugin.detectors.trained.pawn.network import Batch, Weighted
from aigt_plugin.engine import Backbone
from aigt_plugin.locations import cache_dir

MODEL, TOKENIZER = tiny.model(), tiny.tokenizer()
WORDS = [word for word in sorted(TOKENIZER.get_vocab()) if re.fullmatch("Ġ[a-z]+", word)]


@torch.no_grad()
def written(random, machine):
    """Machine text takes the word that the model likes best, and human text any word."""
    allowed = TOKENIZER.convert_tokens_to_ids(WORDS)
    ids = random.choice(allowed, 2).tolist()
    for _ in range(random.integers(6, 10)):
        best = MODEL(torch.tensor([ids])).logits[0, -1, allowed].argmax() if machine else None
        ids.append(allowed[best] if machine else int(random.choice(allowed)))
    return TOKENIZER.decode(ids)


def rows(count, seed, machine_every=2):
    random = np.random.default_rng(seed)
    labels = [int(index % machine_every == 0) for index in range(count)]
    texts = [written(random, label) for label in labels]
    return Rows.of(texts, labels, {"domain": ["ponds"] * count})


STAGE = Stage(rows(32, 0), rows(12, 1))
FRESH = rows(20, 2)


@pytest.fixture(scope="module")
def backbone(tiny_model):
    return Backbone.load(tiny_model, device="cpu")


def train(backbone, stage=STAGE, stores=False, **settings):
    settings = read_settings({"detectors": "pawn", "training": {"epochs": 2}}, settings)
    return Trained([stage], settings, Resources(backbone, stores=stores))


@pytest.fixture(scope="module")
def folder(backbone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("head")
    train(backbone).save(folder)
    return folder


def scores(backbone, head, texts=FRESH.texts, name="pawn", **settings):
    return np.array(Scorer(backbone, detectors=name, head=head, **settings).score(texts)[name])


@pytest.mark.parametrize(("width", "count"), [(768, 989_185), (2048, 1_644_545)])
def test_the_head_has_the_papers_parameter_count(width, count):
    assert sum(tensor.numel() for tensor in Weighted.seeded(width, 0).parameters()) == count


def mlp(weights, name, values):
    def linear(part, x):
        return x @ weights[f"{name}.{part}.weight"].T + weights[f"{name}.{part}.bias"]

    values = linear("first", values)
    for block in range(2):
        values = values + linear(f"layers.{block}", functional.gelu(values))
        values = functional.layer_norm(values, [256], weights[f"{name}.norms.{block}.weight"])
    return linear("last", functional.gelu(values))


@torch.no_grad()
def appendix_a(network, backbone, text, dropped=()):
    """The paper's forward pass on one text, in float64: its logit and its gates."""
    weights = {name: value.double() for name, value in network.state_dict().items()}
    ids = backbone.tokenizer(text)["input_ids"]
    statistics = oracle.statistics(backbone.model, ids)
    order = ("entropy", "max_log_prob", "log_prob", "rank_quantile", "top_p")
    metrics = torch.tensor(np.stack([statistics[name] for name in order], 1))
    hidden = backbone.model.transformer(torch.tensor([ids])).last_hidden_state[0].double()
    position = torch.arange(len(ids) - 1)[:, None] / 512
    logits = mlp(weights, "gate", torch.cat([hidden[:-1], hidden[1:], position], 1))
    logits[list(dropped)] = -torch.inf
    gates = logits.softmax(0)
    summary = (gates * mlp(weights, "metrics", metrics)).sum(0)
    return float(mlp(weights, "aggregate", summary)), gates


def test_a_batch_equals_the_papers_appendix_on_one_text_at_a_time(backbone, folder):
    expected = [appendix_a(network_of(folder, backbone), backbone, text)[0] for text in tiny.TEXTS]
    actual = scores(backbone, folder, tiny.TEXTS, precision="float32")
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_leaving_a_token_out_is_masking_its_gates(backbone, folder):
    network, text = network_of(folder, backbone), tiny.TEXTS[1]
    features = Resources(backbone).features(read_settings({"precision": "float32"}))
    (record,) = features.gather([text], network.needs)
    kept = torch.tensor([at for at in range(len(record)) if at not in (0, 5)])
    logit = network(Batch.of([record], network.needs, "cpu", [kept])).item()
    assert logit == pytest.approx(appendix_a(network, backbone, text, (0, 5))[0], abs=1e-3)


def test_token_weights_are_the_gates_mean_times_the_length(backbone, folder):
    texts = [*tiny.TEXTS[:2], ""]
    scorer = Scorer(backbone, detectors="pawn", head=folder, precision="float32")
    actual = scorer.token_weights(texts)
    gates = [appendix_a(network_of(folder, backbone), backbone, text)[1] for text in texts[:2]]
    short, long = ((gate.mean(1) * len(gate)).numpy() for gate in gates)
    np.testing.assert_allclose([weight for _, weight in actual.texts[1]], long, atol=1e-3)
    assert texts[1].endswith("".join(token for token, _ in actual.texts[1])) and not actual.texts[2]
    assert actual.by_position()[0] == pytest.approx((short[0] + long[0]) / 2, abs=1e-3)
    assert actual.by_token(min_count=2)["."] == pytest.approx((short[-1] + long[-1]) / 2, abs=1e-3)


@pytest.mark.parametrize("name", ["pawn", "pawn_hsff", "pawn_mpn"])
def test_each_kind_of_head_learns_and_survives_saving(backbone, name, tmp_path):
    # Hidden states alone can memorise so few rows, and may carry nothing over to others.
    tested = STAGE.train if name == "pawn_hsff" else FRESH
    stage = Stage(STAGE.train, STAGE.train) if name == "pawn_hsff" else STAGE
    head = train(backbone, stage, detectors=name, training={"epochs": 6})
    head.save(tmp_path)
    actual = scores(backbone, tmp_path, tested.texts, name=name)
    assert read_head(tmp_path).config == head.config
    assert np.mean((actual > 0) == tested.labels) >= 0.9


def test_a_stored_score_is_the_live_one(backbone, folder):
    live, stored = (scores(backbone, folder, store={"enabled": on}) for on in (False, True))
    assert 0 < np.abs(live - stored).max() / live.std() < 0.05


def test_training_is_seeded_and_leaves_the_callers_random_state(backbone, folder):
    state = torch.get_rng_state()
    same, other = (train(backbone, seed=seed).config.weights_sha256 for seed in (0, 1))
    assert same == read_head(folder).config.weights_sha256 != other
    assert torch.equal(state, torch.get_rng_state()) and not cache_dir().exists()


def test_the_epoch_with_the_lowest_validation_loss_is_kept(backbone):
    contrary = Stage(STAGE.train, Rows.of(list(STAGE.valid.texts), 1 - STAGE.valid.labels))
    head = train(backbone, contrary, training={"epochs": 4, "learning_rate": 1e-4})
    done = head.config.stages[0]["training"]
    assert done["kept_epoch"] == np.argmin(done["validation_losses"]) + 1 < 4
    features = Resources(backbone).features(read_settings())
    records = features.gather(contrary.valid.texts, head.detector.needs)
    logits = torch.tensor(head.detector.score(records, contrary.valid.texts))
    targets = torch.tensor(0.1 + 0.8 * contrary.valid.labels, dtype=torch.float32)
    loss = functional.binary_cross_entropy_with_logits(logits, targets).item()
    assert loss == pytest.approx(min(done["validation_losses"]), abs=0.01)


def test_classes_are_weighed_so_that_no_evidence_gives_a_logit_of_0(backbone, tmp_path):
    same = Rows.of(["one and the same text"] * 40, [1] * 36 + [0] * 4)
    recipe = {"epochs": 40, "batch_size": 40, "learning_rate": 1e-4}
    train(backbone, Stage(same, same.take([])), training=recipe).save(tmp_path)
    assert abs(scores(backbone, tmp_path, same.texts[:1])[0]) < 0.3  # Unweighted, it is 1.5.


@pytest.mark.parametrize(("count", "size"), [(20, 4), (2512, 32), (319_071, 128)])
def test_the_batch_suits_the_training_set(count, size):
    assert training.batch_size_for(count) == size


@pytest.mark.parametrize("stop", [3, 8, 13])
def test_an_interrupted_run_ends_as_a_whole_one(backbone, folder, monkeypatch, stop):
    step, steps = training.Trainer._step, []

    def stopping(self, indices, number, total):
        steps.append(number)
        if len(steps) == stop + 1:
            raise KeyboardInterrupt
        step(self, indices, number, total)

    monkeypatch.setattr(training.Trainer, "_step", stopping)
    monkeypatch.setattr(loop, "_SAVE_EVERY_SECONDS", 0)
    monkeypatch.setattr(loop, "_TRAINING_TIME_PER_SAVING_TIME", 0)
    with pytest.raises(KeyboardInterrupt):
        train(backbone, stores=True)
    resumed = train(backbone, stores=True)
    assert steps == [*range(stop + 1), *range(stop, 16)]
    assert resumed.config.weights_sha256 == read_head(folder).config.weights_sha256
    assert train(backbone, stores=True).config == resumed.config and len(steps) == 17


def test_a_damaged_checkpoint_starts_training_again(backbone, folder, monkeypatch, caplog):
    def stop(self):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_SAVE_EVERY_SECONDS", 0)
        patch.setattr(training.Trainer, "validation_loss", stop)
        train(backbone, stores=True)
    (checkpoint,) = cache_dir().glob("heads/*/training.checkpoint")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-4] + b"flip")
    retrained = train(backbone, stores=True)
    assert retrained.config.weights_sha256 == read_head(folder).config.weights_sha256
    assert "is damaged" in caplog.text and not checkpoint.exists()


def test_a_cached_head_serves_only_the_same_rows_and_settings(backbone):
    relabelled = Stage(Rows.of(list(STAGE.train.texts), 1 - STAGE.train.labels), STAGE.valid)
    reworded = Stage(STAGE.train.rewritten(str.upper), STAGE.valid)
    heads = [train(backbone, stage, stores=True) for stage in (STAGE, relabelled, reworded)]
    heads.append(train(backbone, stores=True, training={"token_dropout": 0}))
    assert len({head.config.weights_sha256 for head in heads}) == 4


def test_training_holds_a_batch_and_not_the_rows(backbone):
    def peak(count):
        stage = Stage(rows(count, 0).rewritten(lambda text: text * 8), STAGE.valid)
        settings = read_settings({"training": {"epochs": 1, "batch_size": 8}})
        features = Resources(backbone, stores=True).features(settings)
        features.fill([*stage.train.texts, *stage.valid.texts], ["hidden"])
        trainer = training.Trainer(Weighted.seeded(32, 0), stage, features, settings)
        tracemalloc.start()
        trainer.train(CacheEntry(None, "heads", "pawn", None))
        actual = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return actual

    assert peak(160) < 1.5 * peak(16)


def test_fine_tuning_starts_from_the_given_head(backbone, folder, tmp_path):
    tuned = train(
        backbone,
        Stage(rows(8, 5), STAGE.valid, 1),
        init_head=folder,
        training={"learning_rate": 1e-7},
    )
    tuned.save(tmp_path)
    assert [stage["training"]["epochs"] for stage in tuned.config.stages] == [2, 1]
    assert 0 < np.abs(scores(backbone, tmp_path) - scores(backbone, folder)).max() < 0.05


def test_an_ensemble_averages_logits_across_backbones(backbone, folder, tmp_path):
    other = Backbone.load(tiny.save(tmp_path / "other", seed=1, hidden_size=16), device="cpu")
    train(other).save(tmp_path / "head")
    expected = (scores(backbone, folder) + scores(other, tmp_path / "head")) / 2
    np.testing.assert_allclose(scores(backbone, [folder, tmp_path / "head"]), expected, atol=1e-4)


def test_a_head_refuses_other_weights_under_the_same_name(folder, tiny_model):
    changed = Backbone.load(tiny_model, device="cpu")
    changed.model.transformer.ln_f.bias.data += 0.01
    for setting in ("head", "init_head"):
        scorer = Scorer(changed, detectors="pawn", **{setting: folder})
        with pytest.raises(AigtError, match="differs from that in its weights"):
            scorer.score(["text"]) if setting == "head" else scorer.fit(FRESH.texts, FRESH.labels)


def test_with_no_head_a_default_pawn_is_left_out_and_a_named_one_is_an_error(backbone):
    scorer = Scorer(backbone)
    assert list(scorer.score(["some text"])) == ["temptest", "fast_detectgpt"]
    assert "pawn is left out" in scorer.provenance["notes"][0]
    with pytest.raises(AigtError, match="aigt train"):
        Scorer(backbone, detectors=["pawn"]).score(["some text"])


def test_one_class_is_a_clear_error(backbone):
    with pytest.raises(AigtError, match="both human and machine texts, and has 0 human"):
        train(backbone, Stage(rows(8, 0, machine_every=1), STAGE.valid))
    with pytest.raises(AigtError, match=r"Without its empty.*has 0 human"):
        train(backbone, Stage(Rows.of(["", "a", *FRESH.texts[:2]], [0, 0, 1, 1]), STAGE.valid))


def test_a_cached_head_describes_the_rows_that_it_was_asked_for(backbone):
    renamed = Rows.of(list(STAGE.train.texts), STAGE.train.labels, {"domain": ["lakes"] * 32})
    first, second = (
        train(backbone, stage, stores=True) for stage in (STAGE, Stage(renamed, STAGE.valid))
    )
    assert first.config.weights_sha256 == second.config.weights_sha256
    assert (first.config.seen["domain"], second.config.seen["domain"]) == (
        ["ponds"],
        ["lakes", "ponds"],
    )


def test_a_damaged_or_newer_head_is_refused(backbone, folder, tmp_path):
    read_head(folder).copy_to(tmp_path)
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"\0\0\0\1")
    with pytest.raises(AigtError, match="damaged"):
        scores(backbone, tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"version": 3}))
    with pytest.raises(AigtError, match=r"version 3.*Upgrade"):
        read_head(tmp_path)


def test_a_head_loads_from_the_hub(folder, tmp_path, monkeypatch):
    snapshot, asked = tmp_path / "0123abc", []
    read_head(folder).copy_to(snapshot)

    def download(repo, name, revision=None, local_files_only=False):
        asked.append((repo, name, revision))
        return snapshot / name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert read_head("lab/head").config == read_head(folder).config
    assert asked == [
        ("lab/head", "config.json", None),
        ("lab/head", "config.json", "0123abc"),
        ("lab/head", "model.safetensors", "0123abc"),
    ]


def test_the_card_names_what_the_head_has_seen_as_plain_text(backbone, tmp_path):
    marked = Rows.of(list(FRESH.texts), FRESH.labels, {"domain": ["<b>a|b</b>"] * len(FRESH)})
    train(backbone, Stage(marked, STAGE.valid)).save(tmp_path)
    card = (tmp_path / "README.md").read_text()
    assert r"- domain: \<b\>a\|b\</b\>, ponds" in card and "| train | 10 | 10 |" in card


def test_a_head_that_does_not_say_how_it_read_text_read_it_as_written(backbone, folder, tmp_path):
    head = read_head(folder)
    del head.config.stages[0]["normalize"]
    head.copy_to(tmp_path)
    spaced = [text.replace(" ", "  ") for text in FRESH.texts]
    np.testing.assert_array_equal(
        scores(backbone, tmp_path, spaced), scores(backbone, folder, spaced, normalize=False)
    )
