"""The cache of whatever is slow to make and can be made again, by kind and key."""

import hashlib
import json
import logging
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any, Literal

from aigt_plugin.files import atomic_write, locked

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
Kind = Literal["heads", "scores", "generated", "submissions"]

_MAGIC = b"aigt-cache %d\n" % FORMAT_VERSION
_HEADER_BYTES = len(_MAGIC) + hashlib.sha256().digest_size


def short_digest(value: Any) -> str:
    """64 bits of the SHA-256 of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class CacheEntry:
    """The folder `<kind>/<title>-<digest of key>`, in which each file is one checksummed value.

    `key` is JSON that holds everything on which the values depend. A value that is damaged, or of
    another format version, reads as missing. With no `root`, nothing is kept.
    """

    def __init__(self, root: Path | None, kind: Kind, title: str, key: Any) -> None:
        self.folder = root and root / kind / f"{title}-{short_digest(key)}"

    def __contains__(self, name: str) -> bool:
        """Whether the value has been written, even if it is damaged now."""
        return self.folder is not None and (self.folder / name).exists()

    def read(self, name: str) -> bytes | None:
        if self.folder is None:
            return None
        try:
            stored = (self.folder / name).read_bytes()
        except OSError:
            return None
        content = stored[_HEADER_BYTES:]
        if stored[:_HEADER_BYTES] == _header(name, content):
            return content
        logger.warning("%s is damaged, so it is made again.", self.folder / name)
        return None

    def write(self, name: str, content: bytes) -> None:
        if self.folder is not None:
            try:
                with atomic_write(self.folder / name) as file:
                    file.writelines([_header(name, content), content])
            except OSError as error:
                self.give_up(error)

    def read_json(self, name: str) -> Any:
        content = self.read(name)
        return None if content is None else json.loads(content)

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, json.dumps(value).encode())

    def remove(self, name: str) -> None:
        """Remove a value, and the folder with its last one."""
        if self.folder is not None:
            with suppress(OSError):
                (self.folder / name).unlink(missing_ok=True)
                self.folder.rmdir()

    def lock(self, purpose: str = "") -> AbstractContextManager[None]:
        """Wait for other processes, so that one makes a value and the others read it."""
        if self.folder is None:
            return nullcontext()
        return locked(self.folder.with_name(self.folder.name + purpose))

    def give_up(self, error: OSError) -> None:
        """Keep nothing more. A cache that cannot be written costs time, but stops no run."""
        logger.warning("%s cannot be kept: %s. The run goes on without.", self.folder, error)
        self.folder = None


def _header(name: str, content: bytes) -> bytes:
    checksum = hashlib.sha256(name.encode() + b"\0")
    checksum.update(content)
    return _MAGIC + checksum.digest()
