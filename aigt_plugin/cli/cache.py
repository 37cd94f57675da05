"""`aigt cache`."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, get_args

import typer

from aigt_plugin.cache import Kind
from aigt_plugin.errors import AigtError
from aigt_plugin.files import folder_bytes
from aigt_plugin.locations import cache_dir

app = typer.Typer(rich_markup_mode=None)

# The cache folder may be one that the user keeps other things in, so only these are ever touched.
KINDS = ("features", *get_args(Kind), "downloads")
_FORMER_KINDS = ("encoders",)
"""Folders that only older versions wrote, and that may still take up disk."""


def _entries() -> Iterator[Path]:
    for kind in (*KINDS, *_FORMER_KINDS):
        yield from sorted(path for path in (cache_dir() / kind).glob("[!.]*"))


def _name(entry: Path) -> str:
    return f"{entry.parent.name}/{entry.name}"


def _size(entry: Path) -> int:
    return folder_bytes(entry) if entry.is_dir() else entry.stat().st_size


def _about(entry: Path) -> str:
    for described in (entry / "manifest.json", entry / "config.json"):
        try:
            record = json.loads(described.read_bytes())
        except OSError, ValueError:
            continue
        if stages := record.get("stages"):
            return (
                f"{record['backbone'] or 'no backbone'}, trained on {stages[-1]['train']['file']}"
            )
        if "precision" in record:
            return f"{record['backbone']}, {record['precision']}, {record['max_tokens']} tokens"
    return ""


@app.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    """Show what is stored, or remove it."""
    if context.invoked_subcommand is not None:
        return
    sizes = {entry: _size(entry) for entry in _entries()}
    print(f"{cache_dir()}: {sum(sizes.values()) / 1e6:,.1f} MB")
    width = max((len(_name(entry)) for entry in sizes), default=0)
    for entry, size in sizes.items():
        print(f"{_name(entry):{width}} {size / 1e6:12,.1f} MB  {_about(entry)}".rstrip())


@app.command()
def remove(
    names: Annotated[
        list[str], typer.Argument(help=f"Entries as listed, a kind ({', '.join(KINDS)}), or all.")
    ],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Remove entries. Whatever is needed again is computed or downloaded again."""
    entries, wanted = list(_entries()), {name.rstrip("/") for name in names}
    if unknown := wanted - {"all", *KINDS, *_FORMER_KINDS, *map(_name, entries)}:
        raise AigtError(f"The cache has no {min(unknown)!r}. `aigt cache` lists what it has.")
    chosen = [entry for entry in entries if wanted & {"all", entry.parent.name, _name(entry)}]
    what = f"{len(chosen)} entries ({sum(map(_size, chosen)) / 1e6:,.1f} MB) from {cache_dir()}"
    if chosen and not yes:
        typer.confirm(f"Remove {what}?", abort=True)
    for entry in chosen:
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()
    print(f"Removed {what}.")
