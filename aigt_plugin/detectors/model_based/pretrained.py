"""A model other than the backbone: its files, what identifies them, and loading them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from aigt_plugin.cache import short_digest
from aigt_plugin.detectors.resources import Resources, stamp
from aigt_plugin.engine import onednn
from aigt_plugin.engine.loading import SAFE
from aigt_plugin.errors import AigtError, explained


class Checkpoint:
    """`revision` is a hub model's commit, or the digest of a folder's files."""

    def __init__(self, name: str, setting: str, tokenizer: str | None = None) -> None:
        from transformers import AutoConfig, AutoTokenizer
        from transformers.utils import cached_file

        self.name, self._setting = name, setting
        self._failure = f"{setting}: {name} cannot be loaded"
        with explained(self._failure):
            self.config = AutoConfig.from_pretrained(name, **SAFE)
            self.tokenizer = AutoTokenizer.from_pretrained(
                tokenizer or name, truncation_side="right", **SAFE
            )
            if Path(name).is_dir():
                self.revision = short_digest([_digest(path) for path in _files(name)])
            else:
                self.revision = Path(cached_file(name, "config.json")).parent.name
        # Given no tokenizer files, transformers makes a tokenizer that knows next to nothing.
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids) + 1:
            raise self.unfit("has no tokenizer files")

    @classmethod
    def shared(cls, resources: Resources, name: str, setting: str) -> Checkpoint:
        """A folder that has been written to since is another checkpoint."""
        return resources.shared(("checkpoint", setting, stamp(name)), lambda: cls(name, setting))

    @property
    def provenance(self) -> dict[str, Any]:
        return {"model": self.name, "revision": self.revision}

    def load(self, kind: Any, device: torch.device, new_head: bool = False, **options: Any) -> Any:
        """As the auto class `kind` makes it, by default in float32. No weight is left random."""
        options.setdefault("dtype", torch.float32)
        with explained(self._failure), _quiet():
            model, report = kind.from_pretrained(
                self.name, output_loading_info=True, **options, **SAFE
            )
        absent = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
        if new_head:
            body = "" if model.base_model is model else f"{model.base_model_prefix}."
            absent = {key for key in absent if key.startswith(body) and "pooler" not in key}
        if absent:
            raise self.unfit(f"has no weights for {min(absent)} of a {type(model).__name__}")
        onednn.adopt(model.to(device))
        return model.eval()

    def unfit(self, reason: str) -> AigtError:
        return AigtError(f"{self._setting}: {self.name} {reason}.")


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers warns of every new or unused weight. `load` refuses those that matter."""
    from transformers import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)


def _files(name: str) -> list[Path]:
    return sorted(path for path in Path(name).glob("[!.]*") if path.is_file())


def _digest(path: Path) -> tuple[str, str]:
    with path.open("rb") as file:
        return path.name, hashlib.file_digest(file, "sha256").hexdigest()
