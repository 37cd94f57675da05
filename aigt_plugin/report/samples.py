"""A `--log_samples` file as arrays, one set for each fold."""

from array import array
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, FiniteFloat, ValidationError

from aigt_plugin.errors import AigtError
from aigt_plugin.report.provenance import FoldRecord, first_fault
from aigt_plugin.report.runs import Result


@dataclass(frozen=True)
class Rows:
    """One fold's test rows in one run. Folds are never pooled: each has its own heads."""

    record: FoldRecord
    keys: np.ndarray
    """A 64-bit hash of each row's id, text and label. It holds within one process."""
    is_machine: np.ndarray
    n_tokens: np.ndarray
    facets: pd.DataFrame
    scores: dict[str, np.ndarray]

    def threshold(self, detector: str) -> float | None:
        return self.record.detectors[detector].threshold

    def flags(self, detector: str) -> np.ndarray | None:
        """1 or 0 a row, and NaN where it has no score."""
        threshold, scores = self.threshold(detector), self.scores[detector]
        if threshold is None:
            return None
        return np.where(np.isnan(scores), np.nan, scores >= threshold)


class _Doc(BaseModel):
    id: str
    fold: str | None
    label: Literal[0, 1]
    text_hash: str
    facets: dict[str, str | float | None]
    n_tokens: int
    machine_scores: dict[str, FiniteFloat | None]


class _Line(BaseModel):
    doc: _Doc


class _Columns:
    def __init__(self, record: FoldRecord) -> None:
        self.record = record
        self.keys, self.labels, self.n_tokens = array("q"), array("b"), array("q")
        self.scores = {detector: array("d") for detector in record.detectors}
        self.facets: dict[str, list[object]] = defaultdict(list)
        self._interned: dict[object, object] = {}

    def fits(self, doc: _Doc) -> bool:
        same_facets = not self.keys or doc.facets.keys() == self.facets.keys()
        return same_facets and doc.machine_scores.keys() == self.scores.keys()

    def add(self, doc: _Doc) -> None:
        self.keys.append(hash((doc.id, doc.text_hash, doc.label)))
        self.labels.append(doc.label)
        self.n_tokens.append(doc.n_tokens)
        for detector, score in doc.machine_scores.items():
            self.scores[detector].append(np.nan if score is None else score)
        for name, value in doc.facets.items():
            self.facets[name].append(self._interned.setdefault(value, value))

    def rows(self) -> Rows:
        facets = {name: pd.Categorical(values) for name, values in self.facets.items()}
        return Rows(
            self.record,
            np.asarray(self.keys),
            np.asarray(self.labels) == 1,
            np.asarray(self.n_tokens),
            pd.DataFrame(facets, index=range(len(self.keys))),
            {detector: np.asarray(scores) for detector, scores in self.scores.items()},
        )


def read_samples(result: Result) -> dict[str | None, Rows]:
    """By fold. The file must hold exactly the rows that its results file counts."""
    path, number = result.samples_path, 0
    folds = {record.name: _Columns(record) for record in result.folds}
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                doc = _Line.model_validate_json(line).doc
            except ValidationError as error:
                raise AigtError(
                    f"{path}, line {number}: cut short or damaged ({first_fault(error)})"
                ) from None
            if doc.fold not in folds or not folds[doc.fold].fits(doc):
                raise AigtError(
                    f"{path}, line {number}: its fold, facets or detectors are not those of "
                    f"{result.run.path.name}."
                )
            folds[doc.fold].add(doc)
    for name, columns in folds.items():
        machine, test = sum(columns.labels), columns.record.test
        if (human := len(columns.labels) - machine, machine) != (test.human, test.machine):
            raise AigtError(
                f"{path} ends at line {number} with {human} human and {machine} machine rows"
                f"{f' of fold {name}' if name else ''}, but {result.run.path.name} counts "
                f"{test.human} and {test.machine}. Copy it again, or remove it to get the tables."
            )
    return {name: columns.rows() for name, columns in folds.items()}
