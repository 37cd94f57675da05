"""A sequence classifier without its weights: the files of its configuration and its tokenizer."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
lazy from transformers import AutoModelForSequenceClassification

from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.detectors.trained.loop import torch_seeded
from aigt_plugin.engine import onednn
from aigt_plugin.engine.checkpoints import SAFE


@dataclass(frozen=True)
class Architecture:
    """It holds the files' bytes, so it outlives their folder and can go to another process."""

    files: tuple[tuple[str, bytes], ...]

    @classmethod
    def of(cls, config: Any, tokenizer: Any) -> Architecture:
        with TemporaryDirectory(prefix="aigt-") as folder:
            # The short form drops two labels as the default, which BART would then read as three.
            config.to_json_file(Path(folder, "config.json"), use_diff=False)
            tokenizer.save_pretrained(folder)
            return cls.read(Path(folder))

    @classmethod
    def read(cls, folder: Path, *excluded: str) -> Architecture:
        paths = [path for path in sorted(folder.glob("[!.]*")) if path.name not in excluded]
        return cls(tuple((path.name, path.read_bytes()) for path in paths if path.is_file()))

    def write(self, folder: Path) -> None:
        for name, content in self.files:
            (folder / name).write_bytes(content)

    def build(self, name: str, device: torch.device) -> tuple[Checkpoint, Any]:
        """A checkpoint that messages call `name`, and its network with random weights."""
        with TemporaryDirectory(prefix="aigt-") as folder:
            self.write(Path(folder))
            checkpoint = Checkpoint(folder, "encoder")
        checkpoint.name = name
        # A configuration may name kernels on the hub, and a head never causes code to be imported.
        kernels = {"attn_implementation": None, "experts_implementation": None}
        with torch_seeded(0):
            network = AutoModelForSequenceClassification.from_config(
                checkpoint.config, dtype=torch.float32, **kernels, **SAFE
            )
        onednn.adopt(network.to(device))
        return checkpoint, network.eval()
