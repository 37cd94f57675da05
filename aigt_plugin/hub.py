"""Files from the Hugging Face hub. What is in the local cache is used without asking the hub."""

from pathlib import Path
from typing import Any

lazy from huggingface_hub import hf_hub_download
lazy from huggingface_hub.errors import LocalEntryNotFoundError

from aigt_plugin.errors import explained


def hub_file(repo: str, filename: str, revision: str | None = None, **options: Any) -> Path:
    """The local copy of a file, downloaded if there is none. `options` go to `hf_hub_download`."""
    options["revision"] = revision
    with explained(f"Cannot get {filename} of {repo} from the hub"):
        try:
            return Path(hf_hub_download(repo, filename, **options | {"local_files_only": True}))
        except LocalEntryNotFoundError:
            pass
        return Path(hf_hub_download(repo, filename, **options))
