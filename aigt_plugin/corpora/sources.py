"""Where a task's file is: on this machine, or else downloaded once."""

import os
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, model_validator
lazy import gdown

from aigt_plugin.corpora.records import refuse_placeholder
from aigt_plugin.corpora.rows import digest
from aigt_plugin.errors import AigtError
from aigt_plugin.files import atomic_write, locked
from aigt_plugin.hub import hub_file
from aigt_plugin.locations import cache_dir, data_dir
from aigt_plugin.schema import Schema


def _words(written: Any) -> Any:
    values = written if isinstance(written, list | tuple) else [written]
    return tuple(str(value) if isinstance(value, int | float) else value for value in values)


Words = Annotated[tuple[str, ...], BeforeValidator(_words), Field(min_length=1)]
"""One value or a list of them."""

_OFFLINE = "HF_HUB_OFFLINE or HF_DATASETS_OFFLINE is set"


class HubFile(Schema):
    """A file in a data set on the Hugging Face hub."""

    repo: str
    file: str
    revision: str | None = None


class FileSpec(Schema):
    """An entry of a task's catalogue of files."""

    path: str | None = None
    format: Literal["table", "mage", "m4", "raid", "pairs", "toefl"] = "table"
    hub: HubFile | None = None
    url: str | None = None
    rows: int | None = Field(default=None, ge=0)
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    licence: str | None = None
    text: str | None = None
    label: str | None = None
    machine_label: Words | None = None
    document: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_path_is_enough(cls, entry: Any) -> Any:
        return {"path": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if not (self.path or self.hub or self.url):
            raise ValueError("a file needs a path, a hub entry or a url")
        if self.hub and self.url:
            raise ValueError("a file comes from the hub or from a url, not from both")
        if self.format != "table" and (
            self.text or self.label or self.machine_label or self.document
        ):
            raise ValueError(f"the {self.format} format fixes its columns and labels")
        return self

    @property
    def name(self) -> str:
        """What messages, ids and provenance call the file. Its suffix says how it is stored."""
        if self.path:
            return self.path
        if self.hub:
            return f"{self.hub.repo}/{self.hub.file}"
        parts = urlsplit(self.url or "")
        return f"{parts.hostname}{parts.path}"

    def beside(self, name: str) -> FileSpec:
        """The file `name` in the same folder, here and at the source."""

        def renamed(place: str | None) -> str | None:
            return place and place.removesuffix(PurePosixPath(place).name) + name

        hub = self.hub and self.hub.model_copy(update={"file": renamed(self.hub.file)})
        return FileSpec(path=renamed(self.path), hub=hub, url=renamed(self.url))


def local_places(file: FileSpec, base: Path | None) -> list[Path]:
    """Where a copy is looked for, in order. `base` is the folder of the task's YAML."""
    if not file.path:
        return []
    folders = [data_dir()] if file.hub or file.url else [base or Path.cwd(), data_dir()]
    return [folder / Path(file.path).expanduser() for folder in folders if folder]


def locate(file: FileSpec, base: Path | None) -> Path:
    places = local_places(file, base)
    if copy := next(filter(Path.is_file, places), None):
        return copy
    if not (file.hub or file.url):
        raise AigtError(f"there is no file at {' or '.join(dict.fromkeys(map(str, places)))}")
    try:
        return _from_hub(file.hub) if file.hub else _from_url(str(file.url))
    # Each download library has its own family of errors, and the remedy is the same for all.
    except Exception as error:
        source = file.url
        if hub := file.hub:
            source = f"https://huggingface.co/datasets/{hub.repo}"
            source += f"/resolve/{hub.revision or 'main'}/{hub.file}"
        if places:
            remedy = f"save it as {places[0]}"
        elif file.path:
            remedy = f"set AIGT_DATA_DIR to a folder and save it there as {file.path}"
        else:
            remedy = "name your copy by `path` alone in the task"
        cause = _OFFLINE if _offline() else " ".join(str(error).split())[:300]
        raise AigtError(
            f"could not download {file.name} ({cause}). Get it from {source}, then {remedy}"
        ) from error


def _offline() -> bool:
    switches = (os.environ.get(name, "") for name in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE"))
    return any(value.lower() in ("1", "on", "true", "yes") for value in switches)


def _from_hub(file: HubFile) -> Path:
    options = {"cache_dir": cache_dir() / "downloads" / "hub", "local_files_only": _offline()}
    return hub_file(file.repo, file.file, file.revision, repo_type="dataset", **options)


def _from_url(url: str) -> Path:
    """gdown also passes the confirmation page that Google Drive puts before a large file."""
    path = cache_dir() / "downloads" / f"{digest(url):016x}-{Path(urlsplit(url).path).name}"
    if path.is_file():
        return path
    if _offline():
        raise AigtError(_OFFLINE)
    with locked(path):
        if not path.is_file():
            with atomic_write(path) as partial:
                gdown.download(url, partial, use_cookies=False, timeout=60)
                partial.flush()
                # A quota or sign-in page that was kept would fail every later run as well.
                refuse_placeholder(Path(partial.name), "the answer")
    return path
