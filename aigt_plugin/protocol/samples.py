"""A fold's scores, from which each test row's sample is made on demand."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from aigt_plugin.detectors.collection import Scores
from aigt_plugin.protocol.folds import Fold
from aigt_plugin.results.samples import SAMPLE_FORMAT, Sample


@dataclass(frozen=True)
class Samples:
    fold: str | None
    ids: Sequence[str]
    labels: np.ndarray
    text_hashes: np.ndarray
    facets: dict[str, np.ndarray]
    scores: Scores
    thresholds: Mapping[str, float | None]

    @classmethod
    def of(cls, fold: Fold, scores: Scores, thresholds: Mapping[str, float | None]) -> Samples:
        rows = fold.test
        facets = {name: column.to_numpy(object) for name, column in rows.facets.items()}
        return cls(
            fold.name, list(rows.ids), rows.labels, rows.contents, facets, scores, thresholds
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, row: int) -> Sample:
        scores = {label: float(values[row]) for label, values in self.scores.machine.items()}
        scored = {label: score for label, score in scores.items() if not math.isnan(score)}
        return {
            "version": SAMPLE_FORMAT,
            "id": self.ids[row],
            "fold": self.fold,
            "label": 1 if self.labels[row] else 0,
            "text_hash": f"{self.text_hashes[row]:016x}",
            "facets": {name: values[row] for name, values in self.facets.items()},
            "n_tokens": int(self.scores.n_tokens[row]),
            "cut": bool(self.scores.cut[row]),
            "machine_scores": {label: scored.get(label) for label in scores},
            "flagged": {
                label: scored[label] >= threshold if label in scored else None
                for label, threshold in self.thresholds.items()
                if threshold is not None
            },
        }
