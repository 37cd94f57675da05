import json
import os
import pickle
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tiny_baselines
import torch
import transformers
from sklearn.metrics import roc_auc_score
from tiny_baselines import counting, labelled

from aigt_plugin import Scorer
from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.fitting import prepare
from aigt_plugin.detectors.heads import read_heads
from aigt_plugin.detectors.trained import loop
from aigt_plugin.detectors.trained.architecture import Architecture
from aigt_plugin.detectors.trained.encoder import Encoder
from aigt_plugin.detectors.trained.fine_tuning import FineTuner
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import cache_dir

TEXTS, LABELS = labelled(24, seed=9)
RECIPE = {"epochs": 3, "batch_size": 8, "learning_rate": 0.01}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    return tiny_baselines.encoder(folder, "ForMaskedLM", initializer_range=0.05)


def stage(seed=0, epochs=None):
    return Stage(Rows.of(*labelled(48, seed)), Rows.of(*labelled(12, seed + 1)), epochs)


def fitted(folder, *stages, resources=None, settings=None, **recipe):
    settings = read_settings(dict(encoder={"model": folder} | RECIPE | recipe, **settings or {}))
    detector = Encoder(settings, resources or Resources("never/loaded", device="cpu", stores=True))
    prepare(detector, stages)
    return detector


def scores(detector):
    return detector.score(TEXTS)[0]


def test_it_learns_in_a_scorer_and_writes_nothing(folder, capsys):
    scorer = Scorer("never/loaded", detectors="encoder", encoder={"model": folder} | RECIPE)
    with pytest.raises(AigtError, match="nothing to train on"):
        scorer.score(TEXTS)
    texts, labels = labelled(60)
    with torch.no_grad():
        scorer.fit([*texts, "", "my dog " * 7_000_000], [*labels, 0, 0])
    *values, empty = scorer.score([*TEXTS, ""])["encoder"]
    assert [int(value > 0) for value in values] == LABELS and empty is None
    assert not cache_dir().exists() and capsys.readouterr().out == ""


def test_a_decoder_with_no_pad_token_learns_too(tiny_model):
    assert roc_auc_score(LABELS, scores(fitted(tiny_model, stage()))) == 1


def test_an_encoder_decoder_whose_default_is_three_labels_learns_too(tmp_path):
    sizes = {"encoder_ffn_dim": 16, "decoder_ffn_dim": 16, "decoder_attention_heads": 2}
    start = tiny_baselines.encoder(tmp_path / "bart", "", "bart", decoder_layers=1, **sizes)
    assert roc_auc_score(LABELS, scores(fitted(start, stage()))) == 1


def test_the_rarer_class_weighs_as_much(folder):
    rows = Rows.of(["one and the same"] * 40, [1, 0, 0, 0, 0, 0, 0, 0] * 5)
    detector = fitted(folder, Stage(rows, rows.take([1]), 8), batch_size=40)
    assert abs(detector.score(["one and the same"])[0][0]) < 0.5  # Unweighted, it is ln(1 / 7).


def test_the_best_epoch_on_the_validation_rows_is_kept(folder):
    texts, labels = labelled(12, seed=1)
    contrary = Rows.of(texts, 1 - np.array(labels))
    detector = fitted(folder, Stage(stage().train, contrary, 4), learning_rate=0.001)
    (record,) = detector.provenance["training"]
    assert record["best_epoch"] == 1 and len(record["valid_auroc"]) == 4
    assert roc_auc_score(contrary.labels, detector.score(texts)[0]) == max(record["valid_auroc"])


def test_training_is_cached_by_content_without_pickles(folder, monkeypatch):
    calls = counting(monkeypatch, Encoder, "train_stage")
    first = scores(fitted(folder, stage(epochs=1)))
    np.testing.assert_array_equal(scores(fitted(folder, stage(epochs=1))), first)
    assert len(calls) == 1
    (weights,) = cache_dir().glob("heads/encoder-*/state/model.safetensors")
    assert {path.suffix for path in weights.parent.iterdir()} == {".json", ".safetensors"}

    (damaged := weights.with_name("damaged")).write_bytes(weights.read_bytes()[:-4] + b"flip")
    damaged.replace(weights)
    np.testing.assert_array_equal(scores(fitted(folder, stage(epochs=1))), first)
    fitted(folder, stage(2, epochs=1))
    fitted(folder, stage(epochs=1), learning_rate=0.02)
    fitted(folder, stage(epochs=1), settings={"seed": 1})
    fitted(folder, stage(epochs=1), settings={"max_tokens": 12})
    assert len(calls) == 6


def test_of_two_that_want_it_at_once_one_trains(folder, monkeypatch):
    calls = counting(monkeypatch, Encoder, "train_stage")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: fitted(folder, stage(epochs=1)), range(2))
    assert len(calls) == 1 and first.provenance == second.provenance
    np.testing.assert_array_equal(scores(first), scores(second))


def test_a_later_stage_goes_on_and_folds_keep_their_own_weights(folder, monkeypatch):
    networks = counting(monkeypatch, Architecture, "build")
    resources = Resources("never/loaded", device="cpu")
    first = fitted(folder, stage(), resources=resources)
    before = scores(first)
    rows = Rows.of(["red sky", "blue sea"], [0, 1])
    second = fitted(folder, stage(), Stage(rows, rows, 1), resources=resources)
    assert len(second.provenance["fitted_on"]) == 2
    assert np.corrcoef(scores(second), before)[0, 1] > 0.9 and (scores(second) != before).all()
    np.testing.assert_array_equal(scores(first), before)
    assert len(networks) == 1


def test_training_leaves_the_global_random_state_alone(folder):
    def draws():
        return random.random(), np.random.random(), float(torch.rand(1))

    random.seed(5), np.random.seed(5), torch.manual_seed(5)
    expected = draws()
    random.seed(5), np.random.seed(5), torch.manual_seed(5)
    fitted(folder, stage(epochs=1), settings={"precision": "bfloat16"})
    assert draws() == expected


def test_training_is_adamw_with_linear_decay_and_clipping_on_the_weighted_loss(tmp_path):
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    folder = tiny_baselines.encoder(tmp_path / "start", **no_dropout)
    texts, labels = labelled(8)
    rows = Rows.of(texts, labels)
    detector = fitted(folder, Stage(rows, rows.take([]), 4), learning_rate=0.001, weight_decay=5)

    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).double()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def logits(texts):
        return torch.cat([model(**tokenizer(text, return_tensors="pt")).logits for text in texts])

    named = dict(model.named_parameters())
    undecayed = [name for name in named if "bias" in name or "LayerNorm" in name]
    groups = [{"params": [named.pop(name) for name in undecayed], "weight_decay": 0}]
    optimizer = torch.optim.AdamW([*groups, {"params": named.values()}], 0.001, weight_decay=5)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, 0, 4)
    loss = torch.nn.CrossEntropyLoss(torch.tensor([1.0, 3.0]).double())
    for _ in range(4):
        loss(logits(texts), torch.tensor(labels)).backward()
        assert torch.nn.utils.clip_grad_norm_(model.parameters(), 1) > 1
        optimizer.step(), schedule.step(), optimizer.zero_grad()
    np.testing.assert_allclose(scores(detector), logits(TEXTS).diff()[:, 0].detach(), atol=1e-3)


def test_an_interrupted_run_ends_as_a_whole_one(folder, monkeypatch):
    whole = fitted(folder, stage(), resources=Resources("never/loaded", device="cpu"))
    backward, steps = FineTuner.backward, []

    def stopping(self, indices, step):
        steps.append(step)
        backward(self, indices, step)
        if len(steps) == 9:
            raise KeyboardInterrupt

    monkeypatch.setattr(FineTuner, "backward", stopping)
    monkeypatch.setattr(loop, "_SAVE_EVERY_SECONDS", 0)
    monkeypatch.setattr(loop, "_TRAINING_TIME_PER_SAVING_TIME", 0)
    resources = Resources("never/loaded", device="cpu", stores=True)
    with pytest.raises(KeyboardInterrupt):
        fitted(folder, stage(), resources=resources)
    resumed = fitted(folder, stage(), resources=resources)
    assert steps == [*range(9), *range(8, 18)] and resumed.provenance == whole.provenance
    np.testing.assert_array_equal(scores(resumed), scores(whole))


@pytest.fixture(scope="module")
def saved(folder, tmp_path_factory):
    """A fitted scorer and its head. The checkpoint that it started from is gone."""
    parent = tmp_path_factory.mktemp("saved")
    start = shutil.copytree(folder, parent / "start")
    scorer = Scorer("never/loaded", detectors="encoder", encoder={"model": start} | RECIPE)
    scorer.fit(*labelled(60))
    shutil.rmtree(start)
    scorer.save(parent / "head")
    return scorer, parent / "head"


def test_a_head_alone_gives_the_same_scores(saved):
    scorer, head = saved
    loaded = Scorer("never/loaded", detectors="encoder", head=head)
    assert loaded.score(TEXTS) == scorer.score(TEXTS)
    assert loaded.collection.detectors["encoder"].provenance["model"] == str(head.parent / "start")

    model = transformers.AutoModelForSequenceClassification.from_pretrained(head / "state")
    inputs = transformers.AutoTokenizer.from_pretrained(head / "state")(
        TEXTS[0], return_tensors="pt"
    )
    expected = model(**inputs).logits.diff().item()
    assert loaded.score(TEXTS[:1])["encoder"] == pytest.approx([expected], abs=1e-4)


def test_a_head_refuses_another_encoder_model(saved, folder):
    scorer = Scorer("never/loaded", detectors="encoder", head=saved[1], encoder={"model": folder})
    with pytest.raises(AigtError, match=r"was fine-tuned from .*start.*Leave the setting out"):
        scorer.score(TEXTS)


def test_a_head_cannot_choose_the_attention_code(saved, tmp_path):
    state = shutil.copytree(saved[1] / "state", tmp_path / "state")
    config = json.loads((state / "config.json").read_text())
    (state / "config.json").write_text(json.dumps(config | {"attn_implementation": "no_such_code"}))
    detector = Encoder(read_settings(), Resources("never/loaded", device="cpu"))
    detector.load(state)
    assert scores(detector).tolist() == saved[0].score(TEXTS)["encoder"]


@pytest.mark.parametrize("cached", [False, True])
def test_training_goes_on_from_init_head(saved, tmp_path, cached):
    settings = {"encoder": {"epochs": 1, "learning_rate": 1e-5}, "store": {"enabled": cached}}
    tuned = Scorer("never/loaded", detectors="encoder", init_head=saved[1], **settings)
    tuned.fit(*labelled(20, seed=3)).save(tmp_path / "tuned")
    before, after = (np.array(scorer.score(TEXTS)["encoder"]) for scorer in (saved[0], tuned))
    assert 0 < np.abs(after - before).max() < 0.05
    (head,) = read_heads(tmp_path / "tuned")
    assert [record["training"]["epochs"] for record in head.config.stages] == [3, 1]


@pytest.mark.parametrize("cached", [False, True])
def test_a_fitted_scorer_is_pickled_with_its_weights_once(folder, cached):
    settings = {"encoder": {"model": folder, "epochs": 1}, "store": {"enabled": cached}}
    scorer = Scorer("never/loaded", detectors="encoder", **settings).fit(*labelled(20))
    expected, pickled = scorer.score(TEXTS), pickle.dumps(scorer)
    assert pickle.loads(pickled).score(TEXTS) == expected
    assert len(pickled) < 1.5 * sum(path.stat().st_size for path in Path(folder).iterdir())


_ONE_OF_TWO = """
import sys, numpy as np, torch
from accelerate import PartialState
meeting, rank = f"file://{sys.argv[1]}/group", int(sys.argv[2])
torch.distributed.init_process_group("gloo", meeting, world_size=2, rank=rank)
state = PartialState(cpu=True)
if state.process_index == 1:
    import test_encoder as t
    np.save(f"{sys.argv[1]}/scores.npy", t.scores(t.fitted(sys.argv[3], t.stage(epochs=1))))
assert state.num_processes == 2
state.wait_for_everyone()
"""


def test_one_process_of_a_launch_trains_alone(folder, tmp_path):
    here = str(Path(__file__).parent)
    launch = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "ACCELERATE_USE_CPU": "true"}
    launch |= {"PYTHONPATH": os.pathsep.join([here, f"{here}/.."]), "GLOO_SOCKET_IFNAME": "lo"}
    launch |= {"OMP_NUM_THREADS": "1", "ACCELERATE_MIXED_PRECISION": "bf16"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", _ONE_OF_TWO, tmp_path, rank, folder],
            env=os.environ | launch | {"RANK": rank, "LOCAL_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert [process.wait(timeout=180) for process in processes[::-1]] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    alone = fitted(folder, stage(epochs=1), resources=Resources("never/loaded", device="cpu"))
    np.testing.assert_allclose(np.load(tmp_path / "scores.npy"), scores(alone), atol=1e-3)


def test_all_eleven_baselines_run_in_one_task(folder, tiny_model, tmp_path):
    pair = ["binoculars", "fast_detectgpt_pair", "dna_detectllm", "irm", "lapd"]
    names = [*pair, "detectgpt", "npr", "phd", "classifier", "encoder", "ngram"]
    settings = {
        "detectors": names,
        "second_model": tiny_baselines.tiny.save(tmp_path / "second", seed=1),
        "perturbation": {"model": tiny_baselines.filler(tmp_path / "t5"), "count": 2},
        "phd": {"model": folder},
        "classifier": {"model": tiny_baselines.encoder(tmp_path / "head"), "machine_index": 1},
        "encoder": {"model": folder} | RECIPE,
    }
    results = tiny_baselines.run_task(tmp_path, tiny_model, settings, count=40)
    assert all(0 <= results[f"{name}/auroc"] <= 1 for name in names)
    assert results["encoder/avg_recall"] == results["ngram/auroc"] == 1
