"""A model other than the backbone: its files, what identifies them, and loading them."""

import hashlib
from pathlib import Path
from typing import Any

import torch
lazy from transformers import AutoConfig

from aigt_plugin.cache import short_digest
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.engine import onednn
from aigt_plugin.engine.checkpoints import SAFE, read_model, read_tokenizer
from aigt_plugin.engine.source import stamp
from aigt_plugin.errors import AigtError, explained
from aigt_plugin.hub import cached_commit, cached_first


class Checkpoint:
    """A model's config and tokenizer. `revision` is its hub commit, or a hash of its folder."""

    def __init__(self, name: str, setting: str, tokenizer: str | None = None) -> None:
        self.name, self._setting = name, setting
        self._failure = f"{setting}: {name} cannot be loaded"
        with explained(self._failure):
            self.config = cached_first(lambda: AutoConfig.from_pretrained(name, **SAFE))
            self._commit = cached_commit(name)
            self.tokenizer = read_tokenizer(tokenizer or name, truncation_side="right")
            self.revision = self._commit or short_digest([_digest(path) for path in _files(name)])

    @classmethod
    def shared(cls, resources: Resources, name: str, setting: str) -> Checkpoint:
        """A folder that has been written to since is another checkpoint."""
        return resources.shared(("checkpoint", setting, stamp(name)), lambda: cls(name, setting))

    @property
    def provenance(self) -> dict[str, Any]:
        return {"model": self.name, "revision": self.revision}

    def load(self, kind: Any, device: torch.device, new_head: bool = False, **options: Any) -> Any:
        """The model as the auto class `kind` makes it, by default in float32.

        With `new_head`, only its body comes from the checkpoint.
        """
        options = {"dtype": torch.float32, "revision": self._commit} | options
        with explained(self._failure):
            model = cached_first(
                lambda: read_model(kind, self.name, self._failure, new_head, **options)
            )
        onednn.adopt(model.to(device))
        return model.eval()

    def unfit(self, reason: str) -> AigtError:
        return AigtError(f"{self._setting}: {self.name} {reason}.")


def _files(name: str) -> list[Path]:
    return sorted(path for path in Path(name).glob("[!.]*") if path.is_file())


def _digest(path: Path) -> tuple[str, str]:
    with path.open("rb") as file:
        return path.name, hashlib.file_digest(file, "sha256").hexdigest()
