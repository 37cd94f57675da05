"""Whatever the backbone computes is appended to the store, so an unchanged store means no pass."""

import pytest
import torch
from released import programs
from released.recorded import EXPECTED, assert_same, file_states
from transformers import AutoModelForCausalLM, AutoTokenizer

from aigt_plugin import Scorer


def shards():
    return file_states("cache", "*.shard")


@pytest.mark.parametrize("name", programs.STORED)
def test_the_store_serves_its_texts_and_takes_new_ones(name):
    before = shards()
    assert_same(programs.stored_scores(name, programs.column("documents")), EXPECTED["store"][name])
    assert shards() == before

    programs.stored_scores(name, ["the heron stood near the pier"])
    assert shards() != before


def test_a_text_with_a_literal_end_of_text_is_computed_again_as_ordinary_text(monkeypatch):
    """The store has this text with the special id in place of those 13 characters."""
    texts = programs.column("end_of_text")
    tokenizer = AutoTokenizer.from_pretrained(programs.BACKBONE)
    ids = tokenizer(texts, split_special_tokens=True, return_tensors="pt").input_ids[0]
    assert tokenizer.eos_token in texts[0] and tokenizer.eos_token_id not in ids
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(programs.BACKBONE)(ids[None]).logits[0, :-1]
    log_likelihood = -torch.nn.functional.cross_entropy(logits.double(), ids[1:]).item()

    scorer = Scorer(
        programs.BACKBONE, detectors="log_likelihood", store={"enabled": True}, **programs.FLOAT32
    )
    measured = scorer.measure(texts)
    assert measured.n_tokens.tolist() == [len(ids) - 1]
    assert measured.machine["log_likelihood"] == pytest.approx([log_likelihood], abs=1e-4)

    from_old_store = {name: programs.stored_scores(name, texts) for name in programs.STORED}
    monkeypatch.setenv("AIGT_CACHE_DIR", "empty-cache")
    for name, scores in from_old_store.items():
        # Each store measures its own int8 scales, which moves a head's score a little.
        assert_same(scores, programs.stored_scores(name, texts), tolerance=1e-3)
        for label, stale in EXPECTED["end_of_text"][name].items():
            assert scores[label] != pytest.approx(stale, abs=2e-3)
