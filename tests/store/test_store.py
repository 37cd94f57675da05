import errno
import hashlib
import logging
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import torch

from aigt_plugin.engine import HIDDEN, Backbone, Engine
from aigt_plugin.engine.backbone import Encoded
from aigt_plugin.files import folder_bytes
from aigt_plugin.store import Features

TEXTS = [f"{text} Number {number}." for number in range(5) for text in tiny.TEXTS] + ["", "a"]
COLUMNS = ["log_prob", "rank", HIDDEN]


def engine_of(model=None, tokenizer=None, **options):
    backbone = Backbone(model or tiny.model(), tokenizer or tiny.tokenizer())
    return Engine(backbone, **{"precision": "float32"} | options)


@pytest.fixture(scope="module")
def engine():
    return engine_of()


def gather(engine, root, texts=TEXTS, columns=COLUMNS, budget=1e9):
    """From a newly opened store: the records, and the tokens that the backbone had to run."""
    features = Features(engine, root, budget)
    before = engine.tokens_run
    return features.gather(texts, columns), engine.tokens_run - before


def assert_right(engine, records, texts=TEXTS):
    for record, live in zip(records, Features(engine).gather(texts, COLUMNS), strict=True):
        assert torch.equal(record.ids, live.ids) and record.cut == live.cut
        torch.testing.assert_close(record.log_prob, live.log_prob, atol=1e-4, rtol=0)
        torch.testing.assert_close(record.hidden, live.hidden, atol=0.03, rtol=0)


def test_a_text_is_computed_once_and_reads_back_the_same(engine, tmp_path):
    first, ran = gather(engine, tmp_path, TEXTS + TEXTS)
    again, ran_again = gather(engine, tmp_path)
    assert ran == sum(len(record.ids) for record in again) and ran_again == 0
    assert all(torch.equal(a.hidden, b.hidden) for a, b in zip(first, again, strict=False))
    assert_right(engine, again)


def test_hidden_states_are_kept_only_when_needed_at_a_byte_a_value(tmp_path):
    engine = engine_of(tiny.model(hidden_size=256))
    _, tokens = gather(engine, tmp_path, columns=["log_prob"])
    without = folder_bytes(tmp_path)
    assert gather(engine, tmp_path, columns=["entropy", "log_temp_norm@0.8"])[1] == 0
    gather(engine, tmp_path)
    assert without < 70 * tokens
    assert 1 <= (folder_bytes(tmp_path) - without) / (tokens * 256) < 1.05


def test_a_new_statistic_joins_the_stored_ones(engine, tmp_path):
    gather(engine, tmp_path)
    assert gather(engine, tmp_path, columns=["log_temp_norm@0.5"])[1] > 0
    records, ran = gather(engine, tmp_path, columns=["log_temp_norm@0.5", *COLUMNS])
    assert ran == 0
    assert_right(engine, records)


def nudged():
    model = tiny.model()
    model.transformer.wte.weight.data[399, 0] += 1e-3  # A token that the probe never reads.
    return model


@pytest.mark.parametrize(
    "other",
    [
        lambda: engine_of(nudged()),
        lambda: engine_of(tiny.model(activation_function="relu")),
        lambda: engine_of(tiny.model(layer_norm_epsilon=2e-5)),
        lambda: engine_of(tokenizer=tiny.tokenizer(bos=True)),
        lambda: engine_of(max_tokens=8),
        lambda: engine_of(precision="bfloat16"),
    ],
    ids=[
        "weights",
        "configuration",
        "what the probe misses",
        "tokenizer",
        "max_tokens",
        "precision",
    ],
)
def test_whatever_changes_the_features_changes_the_cache_key(engine, tmp_path, other):
    gather(engine, tmp_path)
    records, ran = gather(other(), tmp_path)
    assert ran == sum(len(record.ids) for record in records)
    assert gather(engine, tmp_path)[1] == 0


def test_the_same_weights_under_another_name_share_the_store(engine, tmp_path, tiny_model):
    gather(engine, tmp_path)
    assert (
        gather(Engine(Backbone.load(tiny_model, device="cpu"), precision="float32"), tmp_path)[1]
        == 0
    )


@pytest.mark.parametrize("place", [0.0, 0.0001, 0.31, 0.5, 0.77, 0.9999])
@pytest.mark.parametrize("damage", ["flip", "zero", "truncate"])
def test_damage_costs_only_the_records_that_it_touches(engine, tmp_path, damage, place):
    records, total = gather(engine, tmp_path)
    (shard,) = tmp_path.rglob("*.shard")
    content = bytearray(shard.read_bytes())
    at = int(place * len(content))
    if damage == "truncate":
        del content[at:]
    else:
        content[at : at + 200] = (
            bytes(200) if damage == "zero" else [content[at] ^ 1, *content[at + 1 : at + 200]]
        )
    shard.write_bytes(content)
    again, ran = gather(engine, tmp_path)
    assert_right(engine, again)
    assert ran or place < 0.001  # The first record is the empty text's.
    longest = max(len(record.ids) for record in records)
    assert ran <= (total * (1 - place) + longest if damage == "truncate" else 2 * longest)
    assert gather(engine, tmp_path)[1] == 0


def test_a_damaged_manifest_is_not_believed_and_loses_nothing(engine, tmp_path):
    gather(engine, tmp_path)
    (manifest,) = tmp_path.rglob("manifest.json")
    manifest.write_text(manifest.read_text().replace('"spread": [', '"spread": [1'))
    records, ran = gather(engine, tmp_path)
    assert_right(engine, records)
    assert ran == 0


def test_past_its_budget_the_store_recomputes_the_same_values(engine, tmp_path, caplog):
    roomy, total = gather(engine, tmp_path / "roomy")
    with caplog.at_level(logging.WARNING):
        gather(engine, tmp_path / "tight", budget=40_000)
    records, ran = gather(engine, tmp_path / "tight", budget=40_000)
    assert folder_bytes(tmp_path / "tight") <= 40_000 and "budget" in caplog.text
    assert 0 < ran < total
    for kept, recomputed in zip(roomy, records, strict=True):
        assert not len(kept) or (kept.hidden - recomputed.hidden).abs().mean() < 1e-4


def test_a_full_disk_keeps_what_was_finished(engine, tmp_path, monkeypatch):
    opener, appends = Path.open, []

    def filling(path, mode="r", *args, **options):
        if mode == "ab" and len(appends) >= 10:
            with opener(path, mode) as file:
                file.write(path.read_bytes()[:300])  # The start of a record, cut off.
            raise OSError(errno.ENOSPC, "No space left on device")
        appends.extend([path] * (mode == "ab"))
        return opener(path, mode, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", filling)
        records, total = gather(engine, tmp_path)
    assert_right(engine, records)
    records, ran = gather(engine, tmp_path)
    assert_right(engine, records)
    assert 0 < ran < total


def test_a_store_that_cannot_be_made_does_not_stop_the_run(engine, tmp_path):
    (tmp_path / "file").touch()
    assert_right(engine, gather(engine, tmp_path / "file" / "store")[0])


WRITER = """
import os, signal, sys
from pathlib import Path
from aigt_plugin.engine import Backbone, Engine
from aigt_plugin.store import Features

engine = Engine(Backbone.load(sys.argv[1], device="cpu"), precision="float32")
texts = [f"Text number {number} of the shared ones." for number in range(400)]
for count, _ in enumerate(Features(engine, Path(sys.argv[2]), 1e9).stream(texts, ["hidden"]), 1):
    if count == int(sys.argv[3]):
        os.kill(os.getpid(), signal.SIGKILL)
"""


def test_two_processes_that_are_killed_leave_all_that_they_finished(engine, tiny_model, tmp_path):
    command = [sys.executable, "-c", WRITER, tiny_model, str(tmp_path)]
    writers = [subprocess.Popen([*command, stop]) for stop in ("150", "250")]
    assert [writer.wait() for writer in writers] == [-9, -9]
    texts = [f"Text number {number} of the shared ones." for number in range(400)]
    records, ran = gather(engine, tmp_path, texts)
    assert_right(engine, records, texts)
    assert len(list(tmp_path.glob("*/manifest.json"))) == 1
    assert 0 < ran <= 150 * max(len(record.ids) for record in records)


def test_only_a_text_that_spells_a_special_token_loses_its_record_under_the_plain_digest(
    engine, tmp_path
):
    """The first stores of version 1 hold such a text with the special id in it."""
    texts, store = [TEXTS[0], f"One ends.{tiny.END}"], Features(engine, tmp_path, 1e9).store
    encoded = [Encoded(ids, False) for ids in tiny.tokenizer()(texts).input_ids]
    for index, record in engine.run_encoded(encoded, COLUMNS):
        store.write(hashlib.sha256(texts[index].encode()).digest()[:16], record)
    records, ran = gather(engine, tmp_path, texts)
    assert (
        records[1].ids.tolist() == tiny.tokenizer()(texts[1], split_special_tokens=True).input_ids
    )
    assert ran == len(records[1].ids) and gather(engine, tmp_path, texts)[1] == 0
