"""Append-only files of checksummed records. Each process writes its own, and reads them all.

A record is the magic bytes, a header, the column names, a CRC-32 of all that, and the payload.
It stands alone, so damage to a file costs only the records that it touches.
"""

import os
import struct
import uuid
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

_MAGIC = b"\x89AIGT\x01\r\n"
_HEADER = struct.Struct("<8s16sIBHQI")  # magic, key, tokens, cut, names' size, payload's size, CRC
_CRC = struct.Struct("<I")
_SHARD_BYTES = 1 << 30
_SEARCH_BYTES = 1 << 20


class Entry(NamedTuple):
    path: Path
    offset: int
    size: int
    crc: int
    tokens: int
    cut: bool
    columns: tuple[str, ...]


class Shards:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: dict[bytes, tuple[Entry, ...]] = {}
        self._scanned: dict[Path, int] = {}
        self._writing: Path | None = None
        self.refresh()

    def entries(self, key: bytes) -> tuple[Entry, ...]:
        return self._entries.get(key, ())

    def refresh(self) -> None:
        """Take in whatever other processes have written since the last look."""
        for path in sorted(self._folder.glob("*.shard")):
            try:
                if path.stat().st_size > self._scanned.get(path, 0):
                    with path.open("rb", buffering=512) as file:
                        for key, entry in _scan(file, path, self._scanned.get(path, 0)):
                            self._add(key, entry)
            except OSError:  # It has been removed, or is another user's.
                continue

    def read(self, key: bytes, entry: Entry) -> bytearray | None:
        """The payload; or None for a damaged record, which is then forgotten."""
        payload = bytearray(entry.size)
        try:
            with entry.path.open("rb", buffering=0) as file:
                file.seek(entry.offset)
                whole = file.readinto(payload) == entry.size
        except OSError:
            whole = False
        if whole and zlib.crc32(payload) == entry.crc:
            return payload
        self._entries[key] = tuple(other for other in self.entries(key) if other is not entry)
        return None

    def append(
        self, key: bytes, tokens: int, cut: bool, columns: tuple[str, ...], payload: bytes
    ) -> None:
        if self._writing is None or self._scanned.get(self._writing, 0) > _SHARD_BYTES:
            self._writing = self._folder / f"{uuid.uuid4().hex}.shard"
        names, crc = ",".join(columns).encode(), zlib.crc32(payload)
        header = _HEADER.pack(_MAGIC, key, tokens, cut, len(names), len(payload), crc) + names
        with self._writing.open("ab") as file:
            file.write(header + _CRC.pack(zlib.crc32(header)) + payload)
            offset = file.tell() - len(payload)
        entry = Entry(self._writing, offset, len(payload), crc, tokens, cut, _columns(names))
        self._add(key, entry)

    def _add(self, key: bytes, entry: Entry) -> None:
        self._entries[key] = (*self.entries(key), entry)
        self._scanned[entry.path] = entry.offset + entry.size


def _scan(file: BinaryIO, path: Path, position: int) -> Iterator[tuple[bytes, Entry]]:
    end = os.fstat(file.fileno()).st_size
    while position + _HEADER.size <= end:
        file.seek(position)
        header = file.read(_HEADER.size).ljust(_HEADER.size)
        magic, key, tokens, cut, names_size, size, crc = _HEADER.unpack(header)
        names = file.read(names_size)
        if magic != _MAGIC or file.read(_CRC.size) != _CRC.pack(zlib.crc32(header + names)):
            file.seek(position + 1)
            distance = file.read(_SEARCH_BYTES + len(_MAGIC)).find(_MAGIC)
            position += 1 + (distance if distance >= 0 else _SEARCH_BYTES)
            continue
        offset = file.tell()
        position = offset + size
        if position <= end:  # Otherwise its writer was stopped, or has not finished yet.
            yield key, Entry(path, offset, size, crc, tokens, bool(cut), _columns(names))


@cache
def _columns(names: bytes) -> tuple[str, ...]:
    return tuple(names.decode().split(","))
