"""A `--log_samples` file as arrays, one set for each fold."""

from array import array
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from aigt_plugin.errors import AigtError
from aigt_plugin.report.runs import Result, first_fault
from aigt_plugin.results.provenance import FoldRecord
from aigt_plugin.results.samples import Sample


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

    def threshold(self, label: str) -> float | None:
        return self.record.detectors[label].threshold

    def flags(self, label: str) -> np.ndarray | None:
        """1 or 0 a row, and NaN where it has no score."""
        threshold, scores = self.threshold(label), self.scores[label]
        if threshold is None:
            return None
        return np.where(np.isnan(scores), np.nan, scores >= threshold)


class _Line(BaseModel):
    doc: Sample


class _Columns:
    def __init__(self, record: FoldRecord) -> None:
        self.record = record
        self.keys, self.labels, self.n_tokens = array("q"), array("b"), array("q")
        self.scores = {label: array("d") for label in record.detectors}
        self.facets: dict[str, list[object]] = defaultdict(list)
        self._interned: dict[object, object] = {}

    def fits(self, doc: Sample) -> bool:
        same_facets = not self.keys or doc["facets"].keys() == self.facets.keys()
        return same_facets and doc["machine_scores"].keys() == self.scores.keys()

    def add(self, doc: Sample) -> None:
        self.keys.append(hash((doc["id"], doc["text_hash"], doc["label"])))
        self.labels.append(doc["label"])
        self.n_tokens.append(doc["n_tokens"])
        for label, score in doc["machine_scores"].items():
            self.scores[label].append(np.nan if score is None else score)
        for name, value in doc["facets"].items():
            self.facets[name].append(self._interned.setdefault(value, value))

    def rows(self) -> Rows:
        facets = {name: pd.Categorical(values) for name, values in self.facets.items()}
        return Rows(
            self.record,
            np.asarray(self.keys),
            np.asarray(self.labels) == 1,
            np.asarray(self.n_tokens),
            pd.DataFrame(facets, index=range(len(self.keys))),
            {label: np.asarray(scores) for label, scores in self.scores.items()},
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
            if doc["fold"] not in folds or not folds[doc["fold"]].fits(doc):
                raise AigtError(
                    f"{path}, line {number}: its fold, facets or detectors are not those of "
                    f"{result.run.path.name}."
                )
            folds[doc["fold"]].add(doc)
    for name, columns in folds.items():
        machine, test = sum(columns.labels), columns.record.test
        if (human := len(columns.labels) - machine, machine) != (test.human, test.machine):
            raise AigtError(
                f"{path} ends at line {number} with {human} human and {machine} machine rows"
                f"{f' of fold {name}' if name else ''}, but {result.run.path.name} counts "
                f"{test.human} and {test.machine}. Copy it again, or remove it to get the tables."
            )
    return {name: columns.rows() for name, columns in folds.items()}
