"""Saves whatever a collection of detectors has learnt, as one head or a bundle of them."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from aigt_plugin.detectors.collection import DetectorCollection
from aigt_plugin.detectors.heads import CONFIG, Head, read_heads, write_bundle, write_head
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
        for path in sorted(staged.iterdir(), key=lambda path: path.name == CONFIG):
            if (folder / path.name).is_dir():
                shutil.rmtree(folder / path.name)
            path.replace(folder / path.name)
    return read_heads(folder)
