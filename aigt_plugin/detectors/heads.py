"""A head: the folder in which any detector keeps what it has learnt, with a record and a card."""

import hashlib
import json
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from aigt_plugin.cache import short_digest
from aigt_plugin.detectors.card import card
from aigt_plugin.engine import Engine, Identity
from aigt_plugin.engine.identity import ANY_PRECISION
from aigt_plugin.errors import AigtError
from aigt_plugin.files import atomic_write, require_writable
from aigt_plugin.hub import hub_file
from aigt_plugin.schema import Schema

FORMAT = "aigt-head"
FORMAT_VERSIONS = (1, 2)
WEIGHTS, CONFIG, CARD, STATE = "model.safetensors", "config.json", "README.md", "state"


class TrainingRecord(Schema):
    """What a detector was trained on. One that reads texts for itself has no backbone."""

    detector: str
    width: int | None
    backbone: str | None
    revision: str | None
    identity: Identity | None
    licence: str | None = None
    seen: dict[str, list[str]]
    """By facet, every value among the rows that trained this head or its ancestors."""
    stages: list[dict[str, Any]]
    """Each round of training: its data, its settings and the epoch that was kept."""


class HeadConfig(TrainingRecord):
    """`config.json`. Version 1 is one file of weights, and version 2 any `files` under state/."""

    format: Literal["aigt-head"] = "aigt-head"
    version: Literal[1, 2] = 1
    weights_sha256: str
    files: dict[str, str] | None = None
    """The SHA-256 of each file."""


class Bundle(Schema):
    """The `config.json` of a folder of several heads."""

    format: Literal["aigt-head"] = "aigt-head"
    version: Literal[2] = 2
    heads: dict[str, str]
    """By subfolder, the label of the detector that each head is for."""


@dataclass(frozen=True)
class Head:
    source: str
    """What the user called it."""
    folder: Path
    config: HeadConfig
    label: str | None = None
    """In a bundle, the label that it was saved under, such as `mine@0.5`."""

    def checked_state(self) -> Path:
        """The folder of the detector's own files, once their checksums are seen to hold."""
        files = self.config.files
        state = self.folder if files is None else self.folder / STATE
        expected = {WEIGHTS: self.config.weights_sha256} if files is None else files
        for name, digest in expected.items():
            if not (state / name).is_file():
                raise AigtError(f"{self.source} is not a readable head: {state / name} is missing.")
            if _file_digest(state / name) != digest:
                raise AigtError(f"{state / name} is damaged: its checksum is not the recorded one.")
        return state

    def mismatch(self, engine: Engine) -> str | None:
        """Why this head cannot read `engine`'s features, if it cannot."""
        if self.config.identity is None:
            return "was trained without a backbone"
        difference = self.config.identity.difference(engine.identity, ANY_PRECISION)
        if difference is None:
            return None
        hint = ""
        if difference == "weights" and self.config.backbone == engine.backbone.name:
            hint = " (the checkpoint has changed, or was loaded in a narrower dtype)"
        return (
            f"was trained on the backbone {self.config.backbone}, and {engine.backbone.name} "
            f"differs from that in its {difference}{hint}"
        )

    def copy_to(self, folder: Path) -> Head:
        state = self.checked_state()
        return _write_files(state, list(self.config.files or [WEIGHTS]), self.config, folder)


def read_heads(source: str | Path) -> list[Head]:
    """The head in a folder or a hub repository, or each head of a bundle. No weights are read."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        return _read(str(source), lambda name: folder / name)
    # A mistyped folder such as heads/mine must not be looked up where a stranger could own it.
    if (
        isinstance(source, Path)
        or folder.parent.is_dir()
        or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source)
    ):
        raise AigtError(f"There is no head folder {source}. Give a folder, a hub id or 'builtin'.")
    try:
        revision = hub_file(source, CONFIG).parent.name
    except AigtError as error:
        raise AigtError(f"{source} is neither a folder nor a head on the hub: {error}") from error
    return _read(source, lambda name: hub_file(source, name, revision))


def _read(source: str, fetch: Callable[[str], Path], inside: str = "") -> list[Head]:
    path = fetch(inside + CONFIG)
    try:
        written = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise AigtError(f"{source} is not a readable head: {error}") from None
    if not isinstance(written, dict) or written.get("format") != FORMAT:
        raise AigtError(f"{path} does not describe a head of this package.")
    if written.get("version") not in FORMAT_VERSIONS:
        raise AigtError(
            f"{path} has format version {written.get('version')}, and this release reads up to "
            f"version {FORMAT_VERSIONS[-1]}. Upgrade aigt-plugin."
        )
    if "heads" in written and not inside:
        return [
            replace(head, label=label)
            for name, label in Bundle.parse(written, str(path)).heads.items()
            for head in _read(f"{source}/{name}", fetch, f"{_inner(name, path)}/")
        ]
    config = HeadConfig.parse(written, str(path))
    for name in [WEIGHTS] if config.files is None else (f"{STATE}/{n}" for n in config.files):
        fetch(inside + _inner(name, path))
    return [Head(source, path.parent, config)]


def _inner(name: str, config: Path) -> str:
    if Path(name).anchor or ".." in Path(name).parts:
        raise AigtError(f"{config} names {name!r}, which is outside its folder.")
    return name


def write_head(save: Callable[[Path], None], record: TrainingRecord, folder: Path) -> Head:
    """Write a head whose state is whatever `save` puts in an empty folder."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".aigt-", dir=folder.parent) as scratch:
        save(state := Path(scratch))
        paths = sorted(path for path in state.rglob("*") if path.is_file())
        files = {path.relative_to(state).as_posix(): _file_digest(path) for path in paths}
        if not files:
            raise AigtError(f"The method save of {record.detector} wrote no file.")
        about: dict[str, Any] = {"weights_sha256": files.get(WEIGHTS)}
        if list(files) != [WEIGHTS]:
            about = {"version": 2, "files": files, "weights_sha256": short_digest(files)}
        return _write_files(state, list(files), HeadConfig(**dict(record), **about), folder)


def _write_files(state: Path, names: Sequence[str], config: HeadConfig, folder: Path) -> Head:
    """The configuration comes last, so a folder that has one is whole."""
    for name in names:
        target = folder / name if config.files is None else folder / STATE / name
        with (state / name).open("rb") as source, atomic_write(target) as file:
            shutil.copyfileobj(source, file)
    with atomic_write(folder / CARD) as file:
        file.write(card(config).encode())
    _write_config(config, folder, exclude={"files"} if config.files is None else None)
    return Head(str(folder), folder, config)


def write_bundle(labels: Mapping[str, str], folder: Path) -> None:
    """Make a bundle of the heads in these subfolders."""
    _write_config(Bundle(heads=dict(labels)), folder)


def _write_config(config: Schema, folder: Path, exclude: set[str] | None = None) -> None:
    with atomic_write(folder / CONFIG) as file:
        file.write(config.model_dump_json(indent=2, exclude=exclude).encode() + b"\n")


def require_free(folder: Path, overwrite: bool, how: str = "overwrite=True") -> None:
    """A head has a README.md and a config.json, as many other folders do."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        if not overwrite:
            raise AigtError(f"{folder} is not empty. Choose another, or give {how}.")
        if not (folder / CONFIG).is_file() or FORMAT.encode() not in (folder / CONFIG).read_bytes():
            raise AigtError(f"{folder} holds something other than a head. Choose another.")
    require_writable(folder)


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
