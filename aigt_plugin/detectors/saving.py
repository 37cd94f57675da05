"""Saves whatever a collection of detectors has learnt, as one head or a bundle of them."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from aigt_plugin.detectors.collection import DetectorCollection
from aigt_plugin.detectors.heads import (
    CARD,
    CONFIG,
    STATE,
    WEIGHTS,
    Head,
    read_heads,
    write_bundle,
    write_head,
)
from aigt_plugin.errors import AigtError


def save_heads(
    collection: DetectorCollection, folder: Path, licence: str | None = None
) -> list[Head]:
    """Heads that were given are saved too, so that the folder alone gives the same scores."""
    writers: list[tuple[str, Callable[[Path], Head]]] = []
    for label, detector in collection.detectors.items():
        if record := detector.training_record:
            record = record.model_copy(update={"licence": licence})
            detector.require_savable()
            writers.append((label, partial(write_head, detector.save, record)))
        writers += [(label, head.copy_to) for head in detector.given_heads]
    if not writers:
        raise AigtError("Nothing has been fitted, so there is nothing to save. Call fit first.")

    # A head that is being replaced stays whole until every new one has been written.
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".aigt-", dir=folder) as scratch:
        staged = Path(scratch) / "head"
        if len(writers) == 1:
            writers[0][1](staged)
        else:
            names = {f"{number}-{label}": label for number, (label, _) in enumerate(writers, 1)}
            for name, (_, write) in zip(names, writers, strict=True):
                write(staged / name)
            write_bundle(names, staged)
        written = sorted(staged.iterdir(), key=lambda path: path.name == CONFIG)
        outdated = _parts(folder) - {folder / path.name for path in written}
        for path in written:
            if (folder / path.name).is_dir():
                shutil.rmtree(folder / path.name)
            path.replace(folder / path.name)
    for path in outdated:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return read_heads(folder)


def _parts(folder: Path) -> set[Path]:
    """What belongs to the head or bundle in `folder`, which may hold the user's files too."""
    try:
        heads = read_heads(folder)
    except AigtError:
        return set()
    if subfolders := {head.folder for head in heads} - {folder}:
        return subfolders
    return {folder / CARD, *(folder / (STATE if head.config.files else WEIGHTS) for head in heads)}
