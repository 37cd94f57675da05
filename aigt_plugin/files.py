"""Files that other processes may be reading or writing at the same time."""

import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

lazy from filelock import FileLock

from aigt_plugin.errors import AigtError


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a hidden file beside `path`, which takes its place once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other process is making `path`. A lock only spares work, so it may fail."""
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_name(f".{path.name}.lock")))
        yield


def is_writable(folder: Path) -> bool:
    """Whether files can be made in `folder`, which need not exist yet."""
    existing = _nearest_existing(folder)
    return existing.is_dir() and os.access(existing, os.W_OK)


def require_writable(folder: Path) -> None:
    """Fail before long work, and without making the folder."""
    if not is_writable(folder):
        existing = _nearest_existing(folder)
        raise AigtError(f"Cannot write in {folder}: {existing} is not a writable folder.")


def _nearest_existing(path: Path) -> Path:
    return next(filter(Path.exists, (path, *path.absolute().parents)))


def folder_bytes(folder: Path) -> int:
    """The size of all files below `folder`, while other processes may be removing some."""
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            total += path.lstat().st_size if path.is_file() else 0
    return total
