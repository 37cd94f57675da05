"""Ids and texts in a memory-mapped Arrow file, so that a corpus of any size stays off the heap.

The file is a private copy that the system deletes when the process ends, however it ends. The
user's own file is never mapped, since Windows could then neither replace nor delete it.
"""

import mmap
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from aigt_plugin.errors import AigtError
from aigt_plugin.files import is_writable
from aigt_plugin.lazy import LazyStrings
from aigt_plugin.locations import cache_dir

BATCH_BYTES = 1 << 20
_SCHEMA = pa.schema({"id": pa.large_string(), "text": pa.large_string()})


def memory_mapped(
    rows: Iterable[tuple[str, bytes]], name: str
) -> tuple[Sequence[str], Sequence[str]]:
    """The ids and the texts of `rows`, whose texts are UTF-8 and come from the file `name`."""
    # The system's temporary folder comes second, as it is often held in memory.
    folder = cache_dir() if is_writable(cache_dir()) else Path(tempfile.gettempdir())
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            with pa.ipc.new_stream(file, _SCHEMA) as writer:
                for batch in _batches(rows):
                    writer.write_batch(batch)
            file.flush()
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise AigtError(
            f"could not copy the texts of {name} to {folder} ({error}). A run needs as much free "
            "space there as its texts take; set AIGT_CACHE_DIR to a folder that has it"
        ) from error
    table = pa.ipc.open_stream(pa.py_buffer(content)).read_all()
    return _strings(table["id"]), _strings(table["text"])


def _batches(rows: Iterable[tuple[str, bytes]]) -> Iterator[pa.RecordBatch]:
    ids, texts, size = [], [], 0
    for row_id, text in rows:
        # An id holds the file's name, which need not be UTF-8.
        ids.append(row_id.encode(errors="replace"))
        texts.append(text)
        size += len(row_id) + len(text)
        if size >= BATCH_BYTES:
            yield pa.record_batch([ids, texts], schema=_SCHEMA)
            ids, texts, size = [], [], 0
    yield pa.record_batch([ids, texts], schema=_SCHEMA)


def _strings(column: pa.ChunkedArray) -> LazyStrings:
    return LazyStrings(lambda position: column[position].as_py(), range(len(column)))
