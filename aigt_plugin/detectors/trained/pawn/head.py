"""A trained head as a folder: weights, a versioned configuration and a card."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import safetensors.torch
import torch

from aigt_plugin.detectors.trained.pawn.kinds import new_network
from aigt_plugin.detectors.trained.pawn.network import Batch, HeadNetwork
from aigt_plugin.engine import Engine, Identity, TokenStats
from aigt_plugin.engine.identity import ANY_PRECISION
from aigt_plugin.errors import AigtError
from aigt_plugin.files import atomic_write
from aigt_plugin.schema import Schema

FORMAT = "aigt-head"
FORMAT_VERSION = 1
WEIGHTS, CONFIG, CARD = "model.safetensors", "config.json", "README.md"
BUILT_IN = Path(__file__).parent / "builtin"


class HeadConfig(Schema):
    format: Literal["aigt-head"] = "aigt-head"
    version: Literal[1] = 1
    detector: Literal["pawn", "pawn_plus", "pawn_mpn", "pawn_hsff"]
    width: int
    backbone: str
    revision: str | None
    identity: Identity
    weights_sha256: str = ""
    licence: str | None = None
    seen: dict[str, list[str]]
    """By facet, every value among the rows that trained this head or its ancestors."""
    stages: list[dict[str, Any]]
    """Each round of training: its data, its settings and the epoch that was kept."""


@dataclass(frozen=True)
class Head:
    config: HeadConfig
    network: HeadNetwork

    @classmethod
    def load(cls, where: str | Path, detector: str = "pawn") -> Head:
        """`where` is a folder, a hub id, or `builtin` for this package's head of `detector`."""
        folder = BUILT_IN / detector if where == "builtin" else _find(where)
        try:
            written = json.loads((folder / CONFIG).read_bytes())
            weights = (folder / WEIGHTS).read_bytes()
        except (OSError, ValueError) as error:
            raise AigtError(f"{where} is not a readable {detector} head: {error}") from None
        if not isinstance(written, dict) or written.get("format") != FORMAT:
            raise AigtError(f"{folder / CONFIG} does not describe a head of this package.")
        if written.get("version") != FORMAT_VERSION:
            raise AigtError(
                f"{folder / CONFIG} has format version {written.get('version')}, and this release "
                f"reads version {FORMAT_VERSION}. Upgrade aigt-plugin."
            )
        config = HeadConfig.parse(written, str(folder / CONFIG))
        if hashlib.sha256(weights).hexdigest() != config.weights_sha256:
            raise AigtError(f"{folder / WEIGHTS} is damaged: its checksum is not the recorded one.")
        network = new_network(config.detector, config.width, seed=0)
        network.load_state_dict(safetensors.torch.load(weights))
        return cls(config, network.eval())

    @classmethod
    def of(cls, config: HeadConfig, network: HeadNetwork) -> Head:
        digest = hashlib.sha256(_serialised(network)).hexdigest()
        return cls(config.model_copy(update={"weights_sha256": digest}), network.eval())

    def save(self, folder: Path) -> None:
        """The configuration comes last, so a folder that has one is whole."""
        from aigt_plugin.detectors.trained.pawn.card import card

        contents = {
            WEIGHTS: _serialised(self.network),
            CARD: card(self.config).encode(),
            CONFIG: self.config.model_dump_json(indent=2).encode() + b"\n",
        }
        for name, content in contents.items():
            with atomic_write(folder / name) as file:
                file.write(content)

    def mismatch(self, engine: Engine) -> str | None:
        """Why this head cannot read `engine`'s features, if it cannot."""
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

    @torch.inference_mode()
    def logits(self, records: Sequence[TokenStats], device: torch.device) -> list[float]:
        return self.network.to(device)(Batch.of(records, self.network.needs, device)).tolist()


def _serialised(network: HeadNetwork) -> bytes:
    return safetensors.torch.save({k: v.cpu() for k, v in network.state_dict().items()})


def _find(where: str | Path) -> Path:
    folder = Path(where).expanduser()
    if folder.is_dir():
        return folder
    # A mistyped folder such as heads/mine must not be looked up where a stranger could own it.
    if (
        isinstance(where, Path)
        or folder.parent.is_dir()
        or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", where)
    ):
        raise AigtError(f"There is no head folder {where}. Give a folder, a hub id or 'builtin'.")
    from huggingface_hub import hf_hub_download

    try:
        folder = Path(hf_hub_download(where, CONFIG)).parent
        hf_hub_download(where, WEIGHTS, revision=folder.name)
    except Exception as error:
        raise AigtError(
            f"{where} is neither a folder nor a head on the hub: {str(error).splitlines()[0]}"
        ) from error
    return folder
