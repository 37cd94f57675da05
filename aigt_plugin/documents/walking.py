"""The files that a list of files and folders stands for."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from aigt_plugin.errors import AigtError

STDIN = "-"
_HIDDEN = (".", "~$")
_HIDDEN_ON_WINDOWS = ("thumbs.db", "desktop.ini")


class InputFile(NamedTuple):
    path: str
    fault: str | None = None


def find_files(sources: Sequence[str | Path]) -> list[InputFile]:
    """Each path starts as it was given. A source may also be a pipe."""
    names = [os.fspath(source) for source in sources]
    if names.count(STDIN) > 1:
        raise AigtError("standard input can be read only once")
    files: list[InputFile] = []
    for name in names:
        if name != STDIN and not os.path.exists(name):  # noqa: PTH110 (Path("") is ".")
            raise AigtError(f"there is no file or folder at {name!r}")
        if name == STDIN or not Path(name).is_dir():
            files.append(InputFile(name))
        elif inside := list(_walk(name, set())):
            files += inside
        else:
            raise AigtError(f"the folder {name} has no files, or only hidden ones")
    return files


def _walk(folder: str, seen: set[Path]) -> Iterator[InputFile]:
    if (real := Path(folder).resolve()) in seen:
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield InputFile(folder, f"this folder cannot be opened ({error.strerror})")
        return
    for entry in entries:
        if entry.name.startswith(_HIDDEN) or entry.name.lower() in _HIDDEN_ON_WINDOWS:
            continue
        try:
            is_folder, is_file = entry.is_dir(), entry.is_file()
        except OSError:
            is_folder = is_file = False
        if is_folder:
            yield from _walk(entry.path, seen)
        else:
            yield InputFile(entry.path, None if is_file else "this is a broken link, or not a file")
