"""Scores that were made elsewhere, as a detector of a task's rows."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from aigt_plugin.detectors.base import RowDetector
from aigt_plugin.detectors.training_data import Stage
from aigt_plugin.errors import AigtError
lazy from aigt_plugin.corpora import read_scores


def exported_ids(rows: Any) -> Sequence[str]:
    """The ids under which `aigt export` writes a task's rows.

    Where a task makes its own texts, a row's id tells its label and stays the same when the text
    changes with the settings. Such a row goes by the hash of its text.
    """
    if "pairs" in rows.provenance:
        return [f"text:{content:016x}" for content in rows.contents.tolist()]
    return rows.ids


class ScoresFile(RowDetector):
    """Scores made elsewhere: a table with `id` and `score`, higher for machine text."""

    path: ClassVar[Path]

    @classmethod
    def at(cls, path: Path, name: str) -> type[ScoresFile]:
        return type(name, (cls,), {"name": name, "path": path})

    def fit(self, stages: Sequence[Stage]) -> None:
        self.normalizes = False
        self._scores, digest = self.resources.shared(("scores file", self.path), self._read)
        self.provenance = {"scores_file": self.path.name, "sha256": digest}

    def _read(self) -> tuple[dict[str, float], str]:
        if not self.path.is_file():
            raise AigtError(f"There is no file of scores at {self.path}.")
        with self.path.open("rb") as file:
            return read_scores(self.path), hashlib.file_digest(file, "sha256").hexdigest()

    def check_rows(self, test: Any, valid: Any | None) -> bool:
        # Only the test file's rows may go by their own ids, as other files may use the same ones.
        self._test_file = f"{test.provenance['file']}#"
        self.score(test)
        if valid is None or not any(key in self._scores for key in self._keys(valid)):
            return False
        self.score(valid)
        return True

    def score(self, rows: Any) -> np.ndarray:
        keys = self._keys(rows)
        if missing := [at for at, key in enumerate(keys) if key not in self._scores]:
            raise AigtError(
                f"{self.path} has no row for {len(missing):,} of the {len(keys):,} ids that this "
                f"run scores from {rows.provenance['file']}, such as "
                f"{exported_ids(rows)[missing[0]]!r}. Run `aigt export` with this run's limit, "
                "seed and settings, and leave the score empty for a text that has none."
            )
        contents = self.resources.shared(("texts of scores file", self.path), dict[str, int])
        for key, content in zip(keys, rows.contents.tolist(), strict=True):
            if contents.setdefault(key, content) != content:
                raise AigtError(
                    f"{self.path} has one score for the id {key!r}, which names two different "
                    "texts in this run. Export and run these tasks one at a time."
                )
        return np.array([self._scores[key] for key in keys], np.float64)

    def _keys(self, rows: Any) -> list[str]:
        return [
            key if key in self._scores else key.removeprefix(self._test_file)
            for key in exported_ids(rows)
        ]
