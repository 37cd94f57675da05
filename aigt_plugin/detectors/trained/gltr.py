"""GLTR: how a text's tokens divide among four bands of rank."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
lazy from sklearn.linear_model import LogisticRegression

from aigt_plugin.detectors.base import TokenDetector
from aigt_plugin.detectors.heads import WEIGHTS
from aigt_plugin.detectors.training_data import Stage, require_both_classes
from aigt_plugin.engine import TokenStats

_BAND_ENDS = [10, 100, 1000]


class Gltr(TokenDetector):
    """A logistic regression's logit on the shares of rank bands; unfitted, the top-10 share."""

    name = "gltr"
    needs = ("rank",)
    learns = True

    _weights, _bias = np.array([1.0, 0, 0, 0]), 0.0

    def fit(self, stages: Sequence[Stage]) -> None:
        self.provenance["score"] = "logistic regression" if stages else "top-10 share"
        self.provenance["unfitted"] = not stages
        if not stages:
            return
        rows = stages[-1].train
        shares = np.full((len(rows.texts), len(self._weights)), np.nan)
        for index, record in self.records(rows.texts):
            shares[index] = _shares(record)
        scored = ~np.isnan(shares[:, 0])
        require_both_classes(rows.labels[scored], "The training set")
        regression = LogisticRegression().fit(shares[scored], rows.labels[scored])
        self._weights, self._bias = regression.coef_[0], regression.intercept_[0]
        self.provenance["fitted_on"] = [rows.provenance]

    def save(self, folder: Path) -> None:
        tensors = {"weights": self._weights, "bias": np.array([self._bias])}
        safetensors.numpy.save_file(tensors, folder / WEIGHTS)

    def load(self, folder: Path) -> None:
        tensors = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
        self._weights, self._bias = tensors["weights"], tensors["bias"][0]
        self.provenance |= {"score": "logistic regression", "unfitted": False}

    def score(self, records: Sequence[TokenStats], texts: Sequence[str]) -> list[float]:
        return [float(_shares(record) @ self._weights + self._bias) for record in records]


def _shares(record: TokenStats) -> np.ndarray:
    bands = np.searchsorted(_BAND_ENDS, record.rank.numpy())
    return np.bincount(bands, minlength=len(_BAND_ENDS) + 1) / len(record)
