"""PAWN's training with GPT-2 on MAGE's training file: the store's speed-up, and memory.

python benchmarks/training.py [--rows 250]
"""

import argparse
import multiprocessing
import resource
import time

from aigt_plugin.cache import CacheEntry
from aigt_plugin.corpora import Library, sample
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.trained.pawn.network import Weighted
from aigt_plugin.detectors.trained.pawn.training import Splits, Trainer
from aigt_plugin.harness.jobs import load_jobs
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.protocol.folds import select_training

SETTINGS = read_settings({"training": {"epochs": 1, "batch_size": 32}})


def training_rows(count):
    (job,) = load_jobs("mage_tb4", {})
    return sample(select_training(job.spec, Library())[0].train, count, seed=0)


def epoch(count, stores):
    rows, features = (
        training_rows(count),
        Resources(DEFAULT_MODEL, stores=stores).features(SETTINGS),
    )
    features.fill(rows.texts, Weighted.needs)
    tokens = sum(len(features.engine.backbone.encode([text], 512)[0].ids) for text in rows.texts)
    network = Weighted.seeded(features.engine.width(Weighted.needs), seed=0)
    trainer = Trainer(network, Splits(rows, rows.take([]), None), features, SETTINGS)
    began = time.perf_counter()
    trainer.train(CacheEntry(None, "heads", "pawn", None))
    rate = tokens / (time.perf_counter() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    source = "the store" if stores else "the backbone"
    print(
        f"{len(rows):6,} rows from {source:12} {rate:8,.0f} tokens/s, peak {peak:.2f} GB",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=250)
    rows = parser.parse_args().rows
    for arguments in ((32, False), (rows, True), (10 * rows, True)):
        process = multiprocessing.get_context("spawn").Process(target=epoch, args=arguments)
        process.start()
        process.join()
