"""The options that several commands share, and the settings as flags."""

import datetime
import json
import sys
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any

import typer
lazy import torch
lazy from accelerate import PartialState

from aigt_plugin.errors import AigtError
lazy from aigt_plugin.detectors import Resources
lazy from aigt_plugin.protocol.run import World
lazy from aigt_plugin.settings import Settings

Tasks = Annotated[str, typer.Argument(help="Tasks, groups or YAML files, with commas.")]
Model = Annotated[str, typer.Option(help="The backbone: a hub id or a folder.")]
Device = Annotated[str | None, typer.Option(help="Such as cpu or cuda:1. A GPU if there is one.")]

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SOURCES]...", help="Files or folders. With none, or -, standard input."
    ),
]
TextColumn = Annotated[str | None, typer.Option(help="A table's column of texts. [default: text]")]
Kind = Annotated[
    str | None, typer.Option(help="The input's format where no suffix tells, such as jsonl.")
]

WITH_SETTINGS: dict[str, Any] = {
    "context_settings": {"allow_extra_args": True, "ignore_unknown_options": True},
    "epilog": "Every setting is a flag too, after the first argument: --max-tokens 256, "
    "--training.epochs 3, --temperature 0.7,0.8.",
}

_LISTS = ("detectors", "head", "lengths", "measures", "slices", "temperature")


def settings_from(words: Sequence[str]) -> dict[str, Any]:
    """`--a.b 1` is {"a": {"b": "1"}}. The settings turn each word into its own type."""
    settings: dict[str, Any] = {}
    remaining = iter(words)
    for word in remaining:
        flag, given, text = word.partition("=")
        value: Any = text if given else next(remaining, None)
        if not flag.startswith("--") or value is None:
            raise AigtError(
                f"Expected a setting with its value, such as --seed 1, not {word!r}. "
                "Settings go after the first argument."
            )
        *parents, name = flag[2:].replace("-", "_").split(".")
        if value.startswith(("[", "{")):
            try:
                value = json.loads(value)
            except ValueError as error:
                raise AigtError(f"{flag}: {error}") from None
        elif name in _LISTS and not parents and "," in value:
            value = value.split(",")
        place = settings
        for parent in parents:
            if not isinstance(place := place.setdefault(parent, {}), dict):
                raise AigtError(f"{flag} is a part of {parent}, which is also given one value.")
        if name in place:
            raise AigtError(f"{flag} is given twice. Separate several values with commas.")
        place[name] = value
    return settings


def sources_and_settings(words: Sequence[str] | None) -> tuple[list[str], dict[str, Any]]:
    """For a command with any number of sources, among which the settings arrive."""
    sources, flags, remaining = [], [], iter(words or ())
    for word in remaining:
        if word == "-" or not word.startswith("-"):
            sources.append(word)
            continue
        flags += (flag := [word] if "=" in word else [word, *islice(remaining, 1)])
        name, _, value = "=".join(flag).partition("=")
        # A detector's parameters are checked once it is known which detector that is.
        nested = "." in name or value.startswith("{")
        known = nested or name[2:].replace("-", "_") in Settings.model_fields
        if not (word.startswith("--") and known):
            raise AigtError(
                f"{word} is neither an option (see --help) nor a setting. The settings are "
                f"{', '.join(Settings.model_fields)}, and each detector's, such as topk.k."
            )
    if not sources and sys.stdin.isatty():
        raise AigtError("Name files or folders, or pipe a text in.")
    return sources or ["-"], settings_from(flags)


def launched(model: str, device: str | None) -> tuple[Resources, World]:
    """This process's backbone, and its place among those that `accelerate launch` started."""
    cpu = device == "cpu" or not torch.cuda.is_available()
    state = PartialState(cpu=cpu, timeout=datetime.timedelta(weeks=52))
    if state.num_processes > 1:
        device = "cpu" if cpu else str(state.device)
    world = World(state.process_index, state.num_processes, state.wait_for_everyone)
    return Resources(model, device=device, stores=True), world
