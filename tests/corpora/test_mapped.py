"""Texts in a mapped file: off the heap, and never left on disk."""

import errno
import io
import random
import tracemalloc

import pyarrow as pa
import pytest

from aigt_plugin.corpora import mapped
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import cache_dir


def test_rows_are_read_in_any_order_across_batches(monkeypatch):
    monkeypatch.setattr(mapped, "BATCH_BYTES", 50)
    rows = [(f"id {number}", "é\0中" * (number % 30)) for number in range(200)]
    ids, texts = mapped.memory_mapped([(key, text.encode()) for key, text in rows], "a.csv")
    order = random.Random(0).sample(range(-200, 200), 400)
    assert [(ids[row], texts[row]) for row in order] == [rows[row] for row in order]


def test_texts_stay_off_the_heap():
    arrow_before = pa.total_allocated_bytes()
    tracemalloc.start()
    try:
        _, texts = mapped.memory_mapped(((str(n), b"%-10000d" % n) for n in range(4000)), "a.csv")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak + pa.total_allocated_bytes() - arrow_before < 40e6 / 4
    assert texts[3999].strip() == "3999"


def test_the_copy_of_the_texts_has_no_name_that_could_outlive_the_process(monkeypatch):
    monkeypatch.setattr(mapped, "BATCH_BYTES", 1)

    def rows():
        for number in range(3):
            yield str(number), b"private" * 10_000
            assert not list(cache_dir().iterdir())

    _, texts = mapped.memory_mapped(rows(), "a.csv")
    assert len(texts) == 3 and not list(cache_dir().iterdir())


def test_a_cache_folder_that_cannot_be_made_is_not_needed(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("AIGT_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert list(mapped.memory_mapped([("1", b"text")], "a.csv")[1]) == ["text"]


def test_a_full_disk_is_named(monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(mapped.tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(AigtError, match=r"texts of a\.csv .*No space left.*AIGT_CACHE_DIR"):
        mapped.memory_mapped([("1", b"text")], "a.csv")
