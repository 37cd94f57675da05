"""Finds the folder that holds one backbone's features, or starts one."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from aigt_plugin.cache import short_digest
from aigt_plugin.engine import Engine, Identity
from aigt_plugin.files import atomic_write, locked
from aigt_plugin.store.quantizer import Quantizer

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def tolerance(precision: str) -> float:
    """How far, in nats a token, one backbone's probe may differ between two machines."""
    return 1e-3 if precision == "float32" else 0.05


def open_folder(root: Path, engine: Engine) -> tuple[Path, Quantizer]:
    """A folder's name ends in its manifest's digest, so a damaged manifest is never believed."""
    identity = engine.identity
    hashes = [FORMAT_VERSION, identity.weights, identity.tokenizer]
    key = short_digest([*hashes, engine.precision, engine.max_tokens])
    with locked(root / key):
        for folder in sorted(root.glob(f"{key}-*")):
            manifest = read_manifest(folder)
            if manifest and not identity.difference(
                Identity(**manifest["identity"]), tolerance(engine.precision)
            ):
                device = engine.backbone.device
                mean, spread = (
                    torch.tensor(manifest[k], device=device) for k in ("mean", "spread")
                )
                return folder, Quantizer(mean, spread)

        quantizer = Quantizer.measure(engine)
        manifest = {
            "version": FORMAT_VERSION,
            "backbone": engine.backbone.name,
            "identity": asdict(identity),
            "precision": engine.precision,
            "max_tokens": engine.max_tokens,
            "mean": quantizer.mean.tolist(),
            "spread": quantizer.spread.tolist(),
        }
        folder = root / f"{key}-{short_digest(manifest)}"
        with atomic_write(folder / MANIFEST) as file:
            file.write(json.dumps(manifest).encode())
        return folder, quantizer


def read_manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except OSError, ValueError:
        return None
    return manifest if folder.name.endswith(short_digest(manifest)) else None
