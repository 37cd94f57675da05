"""The rows that detectors learn from, as they see them."""

import hashlib
from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np

from aigt_plugin.errors import AigtError


class Labelled(Protocol):
    """Rows to learn from. A label of 1 is machine."""

    @property
    def texts(self) -> Sequence[str]: ...
    @property
    def labels(self) -> np.ndarray: ...
    @property
    def contents(self) -> np.ndarray: ...
    @property
    def facets(self) -> Any: ...
    @property
    def provenance(self) -> dict[str, Any]: ...
    @property
    def normalized(self) -> Self: ...
    def take(self, indices: Any) -> Labelled: ...


class Stage(Protocol):
    """One round of training. A later stage goes on from the one before."""

    @property
    def train(self) -> Labelled: ...
    @property
    def valid(self) -> Labelled: ...
    @property
    def epochs(self) -> int | None: ...
    @property
    def normalized(self) -> Self: ...


def require_both_classes(labels: np.ndarray, what: str) -> None:
    machine = int(np.sum(labels))
    if machine in (0, len(labels)):
        raise AigtError(
            f"{what} needs both human and machine texts, and has {len(labels) - machine:,} human "
            f"and {machine:,} machine."
        )


def counted(rows: Labelled) -> dict[str, Any]:
    """The rows' provenance, with the size of each class."""
    machine = int(np.count_nonzero(rows.labels))
    return {**rows.provenance, "human": len(rows.labels) - machine, "machine": machine}


def class_weights(labels: np.ndarray) -> np.ndarray:
    """By label, the weights that make both classes count alike and average 1 over the rows."""
    return len(labels) / (2 * np.bincount(labels, minlength=2))


def stage_digest(stage: Stage, max_tokens: int) -> str:
    """A hash of the texts, labels and epochs that training reads."""
    digest = hashlib.sha256(repr([stage.epochs, len(stage.train.labels), max_tokens]).encode())
    for rows in (stage.train, stage.valid):
        digest.update(rows.labels.astype(np.int8).tobytes() + rows.contents.astype("<u8").tobytes())
    return digest.hexdigest()
