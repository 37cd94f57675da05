"""The texts that a run would score, for a detector that runs elsewhere."""

import json
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from aigt_plugin.corpora import Library, Rows
from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.scores_file import exported_ids
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.run import Job
from aigt_plugin.protocol.trial import needs_threshold


def export(jobs: Sequence[Job], resources: Resources, file: BinaryIO) -> int:
    """Write each row's `id` and `text` once, as JSON Lines. Returns the count of rows."""
    library, written = Library(), dict[str, int]()
    for job in jobs:
        for rows in _scored_rows(job, resources, library):
            ids, as_read = exported_ids(rows), rows.normalized if job.settings.normalize else rows
            # Written pairs alternate between the classes, which would give the labels away.
            order = rows.contents.argsort() if "pairs" in rows.provenance else range(len(rows))
            for row in map(int, order):
                key, content = ids[row], int(as_read.contents[row])
                if key not in written:
                    file.write(json.dumps({"id": key, "text": as_read.texts[row]}).encode() + b"\n")
                if written.setdefault(key, content) != content:
                    raise AigtError(
                        f"The id {key!r} has another text in {job.name} than in an earlier task. "
                        "Export these tasks one at a time."
                    )
    if not written:
        raise AigtError("These tasks have no rows to score.")
    return len(written)


def _scored_rows(job: Job, resources: Resources, library: Library) -> Iterator[Rows]:
    """The test rows, and the validation rows on which a threshold would be fitted."""
    for fold in job.folds(resources, library, fit=needs_threshold(job.spec.report), learn=False):
        if len(fold.test):
            yield fold.test
            yield from (stage.valid for stage in fold.stages[-1:])
