"""Files from the Hugging Face hub. What is in the local cache is used without asking the hub."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

lazy import huggingface_hub
lazy from huggingface_hub.errors import LocalEntryNotFoundError, RemoteEntryNotFoundError

from aigt_plugin.errors import AigtError, explained, is_out_of_memory

_SWITCHING = threading.RLock()


def hub_file(repo: str, filename: str, revision: str | None = None, **options: Any) -> Path:
    """The local copy of a file, downloaded if there is none. `options` go to `hf_hub_download`."""
    download, options = huggingface_hub.hf_hub_download, options | {"revision": revision}
    cached_only: dict[str, Any] = options | {"local_files_only": True}
    with explained(f"Cannot get {filename} of {repo} from the hub"):
        try:
            return Path(download(repo, filename, **cached_only))
        except LocalEntryNotFoundError:
            pass
        with _SWITCHING:
            return Path(download(repo, filename, **options))


@contextmanager
def offline() -> Iterator[None]:
    """The hub's offline mode. lm-eval and PEFT do not always pass `local_files_only` on."""
    constants = huggingface_hub.constants
    with _SWITCHING:
        before, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
        try:
            yield
        finally:
            constants.HF_HUB_OFFLINE = before


def cached_first[T](load: Callable[[], T]) -> T:
    """The result of `load` on the cache alone or, if that fails, with the hub.

    A missing file surfaces as almost any exception. An `AigtError` is a verdict on files that were
    read, and so is final.
    """
    with _SWITCHING:
        if not huggingface_hub.is_offline_mode():
            try:
                with offline():
                    return load()
            except Exception as error:
                if isinstance(error, AigtError) or is_out_of_memory(error):
                    raise
        return load()


def cached_commit(repo: str, revision: str = "main") -> str | None:
    """The commit of a hub model's local copy. A folder has none."""
    for filename in ("config.json", "adapter_config.json"):
        if isinstance(path := _cache_entry(repo, filename, revision), str):
            return Path(path).parent.name
    return None


def complete_tokenizer(repo: str, revision: str = "main") -> None:
    """Fetches the files without which transformers would silently build another tokenizer.

    The cache also records which files a repository lacks. The hub is asked only about a file of
    which there is no record, and is not waited for if it is down.
    """
    commit = cached_commit(repo, revision)
    for filename in ("tokenizer_config.json", "tokenizer.json") if commit else ():
        if _cache_entry(repo, filename, commit) is None and _hub_answers(repo, filename, commit):
            with suppress(RemoteEntryNotFoundError):
                huggingface_hub.hf_hub_download(repo, filename, revision=commit)
        if not isinstance(_cache_entry(repo, filename, commit), str):
            return


def _cache_entry(repo: str, filename: str, revision: str | None) -> Any:
    """The file's path, a marker if the repository is known to lack it, or else None."""
    if Path(repo).is_dir():
        return None
    try:
        return huggingface_hub.try_to_load_from_cache(repo, filename, revision=revision)
    except ValueError:  # Not a hub id.
        return None


def _hub_answers(repo: str, filename: str, revision: str | None) -> bool:
    """One request, where a download would retry for half a minute."""
    try:
        huggingface_hub.get_hf_file_metadata(
            huggingface_hub.hf_hub_url(repo, filename, revision=revision)
        )
    except Exception as error:
        return isinstance(error, RemoteEntryNotFoundError)
    return True
