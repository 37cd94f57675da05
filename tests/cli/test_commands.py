import json
import re

import numpy as np
import pandas as pd
import pytest
import tiny

from aigt_plugin import AigtError, Scorer
from aigt_plugin.cli.options import settings_from
from aigt_plugin.corpora import read_labelled
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.heads import read_heads
from aigt_plugin.detectors.saving import save_heads
from aigt_plugin.locations import cache_dir
from aigt_plugin.protocol import submission
from aigt_plugin.protocol.training import train


@pytest.fixture
def essays():
    texts = [f"{('the heron stood', 'overall it is key')[n % 2]} {n}" for n in range(30)]
    return pd.DataFrame({"text": texts, "label": ["human", "ai"] * 15})


def test_flags_are_the_settings():
    words = ["--max-tokens", "64", "--training.epochs=2", "--temperature", "0.7,0.9", "--head", "a"]
    expected = read_settings(
        {"max_tokens": 64, "training": {"epochs": 2}, "temperature": [0.7, 0.9], "head": ["a"]}
    )
    assert read_settings(settings_from(words)) == expected
    with pytest.raises(AigtError, match="part of store, which is also given one value"):
        settings_from(["--store", "false", "--store.budget-gb", "1"])


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_head_trains_on_a_users_file(aigt, essays, tiny_model, tmp_path, suffix):
    path = tmp_path / f"essays.{suffix}"
    if suffix == "jsonl":
        essays.to_json(path, orient="records", lines=True)
    else:
        getattr(essays, f"to_{suffix}")(path, index=False)
    printed = aigt(
        "train", path, "--model", tiny_model, "-o", tmp_path / "head", "--training.epochs", 3
    )
    assert "trained on 12 human and 12 machine texts" in printed
    rows = read_labelled(path)
    settings = read_settings({"detectors": "pawn", "training": {"epochs": 3}})
    (expected,) = save_heads(train([rows], settings, Resources(tiny_model)), tmp_path / "expected")
    assert read_heads(tmp_path / "head")[0].config == expected.config
    assert sorted([*rows.train.texts, *rows.valid.texts]) == sorted(essays.text)


def test_a_head_trains_on_a_task(aigt, tiny_model, generated_data, tmp_path):
    words = ["--model", tiny_model, "-o", tmp_path / "head", "--training.epochs", 1]
    assert "is a group" in aigt("train", "mage_tb6", *words)
    assert "neither a file nor a task" in aigt("train", "mage_tb9", *words)
    aigt("train", "mage_tb6_xsum", *words, "--detector", "pawn_mpn", "--train-limit", 20)
    config = read_heads(tmp_path / "head")[0].config
    assert config.detector == "pawn_mpn" and config.stages[0]["train"]["rows_used"] == 20
    assert "xsum" not in config.seen["domain"] and "yelp" in config.seen["domain"]


def test_training_overwrites_nothing_of_the_users(aigt, essays, tiny_model, tmp_path):
    essays.to_csv(tmp_path / "essays.csv")
    words = ["train", tmp_path / "essays.csv", "--model", tiny_model, "-o"]
    assert "is not empty" in aigt(*words, tmp_path)
    assert "other than a head" in aigt(*words, tmp_path, "--overwrite")
    assert "other than a head" in aigt(*words, tiny_model, "--overwrite")
    assert "unknown name 'epochs'" in aigt(*words, tmp_path / "new", "--epochs", 2)


def test_the_cache_lists_and_removes_only_its_own(aigt, essays, tiny_model, tmp_path):
    essays.to_csv(tmp_path / "essays.csv")
    aigt("train", tmp_path / "essays.csv", "--model", tiny_model, "-o", tmp_path / "head")
    (cache_dir() / "notes.txt").write_text("mine")
    listed = aigt("cache")
    assert "trained on essays.csv" in listed and "512 tokens" in listed
    assert "has no '../head'" in aigt("cache", "remove", "../head", "--yes")
    aigt("cache", "remove", re.search(r"heads/\S+", listed)[0], "--yes")
    assert "heads/" not in aigt("cache") and "features/" in aigt("cache")
    aigt("cache", "remove", "all", "--yes")
    assert "features/" not in aigt("cache") and (cache_dir() / "notes.txt").exists()


@pytest.fixture
def hidden(tmp_path, monkeypatch):
    texts = [f"Row {n} of the {'hidden ' * (n % 7)}set." for n in range(23)] + ["", "a"]
    rows = pd.DataFrame({"id": [f"id-{n}" for n in range(25)], "generation": texts})
    (tmp_path / "raid").mkdir()
    rows.to_csv(tmp_path / "raid" / "test.csv", index=False)
    monkeypatch.setenv("AIGT_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(submission, "CHUNK_ROWS", 10)
    return rows


def test_a_submission_follows_the_leaderboards_rules(aigt, hidden, tiny_model, tmp_path):
    out = tmp_path / "entry"
    printed = aigt(
        "submit",
        "raid",
        "--model",
        tiny_model,
        "--detector",
        "rank",
        "-o",
        out,
        "--contact",
        "lab@example.org",
    )
    assert "2 texts had no score" in printed and "not the official test file" in printed
    assert sorted(path.name for path in out.iterdir()) == ["metadata.json", "predictions.json"]
    metadata = json.loads((out / "metadata.json").read_text())
    assert metadata.keys() == {"date_released", "detector_name", "contact_info"}
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", metadata["date_released"])

    written = pd.DataFrame(json.loads((out / "predictions.json").read_text()))
    raw = Scorer(tiny_model, detectors="rank").score(hidden.generation[:23])["rank"]
    assert list(written) == ["id", "score"] and written.id.tolist() == hidden.id.tolist()
    assert 0 < written.score[23:].max() < written.score[:23].min() < written.score.max() < 1
    assert np.array_equal(written.score[:23].rank(), pd.Series(raw).rank())


def test_clean_rows_alone_are_not_offered_for_submission(aigt, hidden, tiny_model, tmp_path):
    (tmp_path / "raid/test.csv").rename(tmp_path / "raid/test_none.csv")
    words = ["--model", tiny_model, "--detector", "rank", "-o", tmp_path / "entry", "--no-attacks"]
    printed = aigt("submit", "raid", *words)
    assert "no figure for the clean rows alone" in printed and "To submit" not in printed


@pytest.fixture
def stopped(aigt, hidden, tiny_model, tmp_path, monkeypatch):
    """Runs a submission, which stops in its second chunk if told to. Gives the chunks scored."""
    compute = submission._Chunks.compute

    def submit(*words, stop=False):
        starts = []

        def computing(chunks, start):
            if stop and starts:
                raise OSError("stopped")
            starts.append(start)
            compute(chunks, start)

        monkeypatch.setattr(submission._Chunks, "compute", computing)
        printed = aigt("submit", "raid", "-o", tmp_path / "entry", *words)
        assert ("Wrote" in printed) != stop
        return starts

    return submit


def test_a_stopped_submission_goes_on(stopped, tiny_model, tmp_path):
    words = ["--model", tiny_model, "--detector", "temptest"]
    assert stopped(*words, stop=True) == [0] and not (tmp_path / "entry").exists()
    assert stopped(*words) == [10, 20] and not list(cache_dir().glob("submissions/*"))


def test_a_submission_never_goes_on_with_other_settings_or_weights(stopped, tmp_path):
    words = ["--model", tiny.save(tmp_path / "model"), "--detector", "temptest"]
    stopped(*words, stop=True)
    assert stopped(*words, "--temperature", 0.7) == [0, 10, 20]
    tiny.save(tmp_path / "model", seed=1)
    assert stopped(*words) == [0, 10, 20]


@pytest.mark.parametrize("edited", ["mine.py", "factor.txt"])
def test_a_submission_never_goes_on_with_an_edited_detector(
    stopped, tiny_model, tmp_path, monkeypatch, edited
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "factor.txt").write_text("2")
    (tmp_path / "mine.py").write_text(
        "from aigt_plugin import detector\n"
        "@detector(machine_is='high', needs=['log_prob'])\n"
        "def mine(tokens):\n"
        "    with open('factor.txt') as file:\n"
        "        return tokens.log_prob.mean() * int(file.read()) + 2\n"
    )
    words = ["--model", tiny_model, "--detector", "mine.py:mine"]
    stopped(*words, stop=True)
    (tmp_path / edited).write_text((tmp_path / edited).read_text().replace("2", "3"))
    assert stopped(*words) == [0, 10, 20]
