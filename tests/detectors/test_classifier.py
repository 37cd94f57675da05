import shutil
from pathlib import Path

import evaluate
import numpy as np
import pytest
import tiny
import tiny_baselines
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from aigt_plugin import Scorer
from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.model_based.encoding import Encoding
from aigt_plugin.errors import AigtError

TEXTS = [*tiny.TEXTS, *(tiny_baselines.prose(words, words) for words in range(20, 32))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_baselines.encoder(tmp_path_factory.mktemp("classifier"))


def scorer(model, index=None, backbone="never/loaded", **settings):
    chosen = {"model": model, "machine_index": index}
    return Scorer(backbone, detectors="classifier", classifier=chosen, **settings)


def logits(folder, texts, length=128):
    """The model's own, a text at a time."""
    tokenizer = AutoTokenizer.from_pretrained(folder, truncation_side="right")
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    options = {"truncation": True, "max_length": length, "return_tensors": "pt"}
    return torch.cat([model(**tokenizer(t, **options)).logits.detach() for t in texts]).double()


@pytest.mark.parametrize(
    ("changes", "index"),
    [
        ({}, 0),
        ({}, 1),
        ({"num_labels": 3}, 2),
        ({"kind": "gpt2", "pad_token_id": None}, 1),
        ({"kind": "fnet"}, 1),
    ],
    ids=["first", "second", "three classes", "no pad token", "reads its padding"],
)
def test_batched_scores_are_each_texts_own_log_odds(tmp_path, changes, index):
    folder = tiny_baselines.encoder(tmp_path, **changes)
    expected = logits(folder, TEXTS).softmax(-1)[:, index].logit()
    np.testing.assert_allclose(
        scorer(folder, index).score(TEXTS)["classifier"], expected, atol=1e-4
    )


@pytest.mark.parametrize(("index", "sign"), [(0, -1), (1, 1)])
def test_a_lone_logit_is_turned_as_the_user_says(tmp_path, index, sign):
    folder = tiny_baselines.encoder(tmp_path, num_labels=1)
    scores = scorer(folder, index).score(TEXTS)["classifier"]
    np.testing.assert_allclose(scores, sign * logits(folder, TEXTS)[:, 0], atol=1e-4)


def test_the_openai_detector_calls_its_first_output_machine():
    name = "openai-community/roberta-base-openai-detector"
    expected = logits(name, tiny.TEXTS[1:3])
    out = evaluate.load("aigt/classifier").compute(predictions=tiny.TEXTS[1:3])
    np.testing.assert_allclose(out["scores"], expected[:, 0] - expected[:, 1], atol=1e-3)
    assert len(out["provenance"]["detectors"]["classifier"]["revision"]) == 40


def test_mages_longformer_is_judged_by_its_raw_logit(folder, tmp_path, monkeypatch):
    shutil.copytree(folder, tmp_path / "yaful" / "MAGE")
    monkeypatch.chdir(tmp_path)
    made = scorer("yaful/MAGE")
    np.testing.assert_allclose(
        made.score(TEXTS)["classifier"], logits(folder, TEXTS)[:, 0], atol=1e-4
    )
    (member,) = made.collection.variants
    assert member.natural_threshold == 3.08583984375
    assert "xsum" in member.detector.seen[0]["domain"]


@pytest.mark.parametrize("index", [None, 2])
def test_an_unknown_machine_index_is_never_guessed(tmp_path, index):
    folder = tiny_baselines.encoder(tmp_path, id2label={0: "human", 1: "machine"})
    with pytest.raises(AigtError, match=r"1: 'machine'.*Set classifier.machine_index"):
        scorer(folder, index).score(TEXTS)


def test_an_index_that_contradicts_the_known_one_is_refused():
    with pytest.raises(AigtError, match="it is 1"):
        scorer("Hello-SimpleAI/chatgpt-detector-roberta", 0)


def test_a_checkpoint_with_no_head_is_refused(tmp_path):
    with pytest.raises(AigtError, match="has no weights for classifier"):
        scorer(tiny_baselines.encoder(tmp_path, "ForMaskedLM"), 1).score(TEXTS)


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "tokenizer*"])
def test_a_folder_that_lacks_a_file_is_refused(folder, tmp_path, lost):
    shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(AigtError, match=r"classifier\.model: .*copy"):
        scorer(tmp_path / "copy", 1).score(TEXTS)


def test_short_texts_have_no_score_and_a_huge_one_is_cut(folder):
    huge = "The dog waited. " * 3_200_000
    made = scorer(folder, 1, max_tokens=30)
    scores = made.measure(["", "a", huge])
    expected = logits(folder, [huge[:500]], 30)[0]
    np.testing.assert_allclose(
        scores.machine["classifier"], [np.nan, np.nan, expected[1] - expected[0]], atol=1e-4
    )
    assert scores.n_tokens.tolist() == [0, 0, 28]
    assert scores.cut.tolist() == [False, False, True]


def test_literal_special_tokens_are_ordinary_text(folder):
    texts = ["<pad>", tiny.END]
    spelled = [len(tiny.tokenizer()(text, split_special_tokens=True).input_ids) for text in texts]
    assert scorer(folder, 1).measure(texts).n_tokens.tolist() == spelled


def test_a_text_is_scored_once_in_a_run_until_the_checkpoint_changes(tmp_path, monkeypatch):
    folder, resources = tiny_baselines.encoder(tmp_path), Resources("never/loaded")
    calls = tiny_baselines.counting(monkeypatch, Encoding, "read")
    first = scorer(folder, 1, resources).score(TEXTS[:2] * 2)["classifier"]
    assert scorer(folder, 1, resources).score(TEXTS[:3])["classifier"][:2] == first[:2]
    assert [texts for texts, _ in calls] == [TEXTS[:2], TEXTS[2:3]]
    assert scorer(folder, 0, resources).score(TEXTS[:1])["classifier"] == pytest.approx([-first[0]])
    tiny_baselines.encoder(Path(folder), seed=1)
    assert scorer(folder, 1, resources).score(TEXTS[:1])["classifier"] != pytest.approx(first[:1])


def test_a_corpus_of_several_windows_keeps_its_order(folder, monkeypatch):
    whole = scorer(folder, 1).score(TEXTS)["classifier"]
    monkeypatch.setattr("aigt_plugin.detectors.batched._WINDOW_TEXTS", 3)
    parts = scorer(folder, 1).score(TEXTS[::-1] + TEXTS)["classifier"]
    np.testing.assert_allclose(parts, whole[::-1] + whole, atol=1e-4)


def test_detectzoo_gives_the_probability_of_the_other_class(folder):
    peer = tiny_baselines.detectzoo().load_detector("roberta_base", max_length=128)
    peer.model_name = folder
    theirs = [peer.predict(text).score for text in tiny.TEXTS[:2]]
    ours = torch.tensor(scorer(folder, 0).score(tiny.TEXTS[:2])["classifier"])
    np.testing.assert_allclose(ours.sigmoid(), 1 - np.array(theirs), atol=1e-5)
