"""Files to rows with one schema: a text, a label (1 is machine), an id and facets."""

from aigt_plugin.corpora.library import Library, read_labelled, read_unlabelled
from aigt_plugin.corpora.rows import Rows, Stage
from aigt_plugin.corpora.sampling import sample
from aigt_plugin.corpora.scores import read_scores
from aigt_plugin.corpora.sources import FileSpec

__all__ = [
    "FileSpec",
    "Library",
    "Rows",
    "Stage",
    "read_labelled",
    "read_scores",
    "read_unlabelled",
    "sample",
]
