"""Makes the built-in `ngram` head: python benchmarks/builtin/build_ngram.py windows.parquet"""

import sys

import pandas as pd
import training_set

from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.collection import DetectorCollection
from aigt_plugin.detectors.saving import save_heads
from aigt_plugin.detectors.trained.ngram.detector import Ngram
from aigt_plugin.locations import DEFAULT_MODEL


def build_head(table: pd.DataFrame) -> None:
    settings = read_settings({"detectors": "ngram", "ngram": {"recipe": "robust"}})
    collection = DetectorCollection(settings, Resources(DEFAULT_MODEL))
    collection.fit([training_set.stage(table[training_set.for_style(table)])])
    save_heads(collection, Ngram.built_in_head, training_set.LICENCE)


if __name__ == "__main__":
    build_head(pd.read_parquet(sys.argv[1]))
