"""Every detector on a seeded sample of MAGE's TB7 and TB8, as Markdown rows.

    OMP_NUM_THREADS=1 python benchmarks/detectors.py [GROUP ...]

The sizes suit a CPU. Each sample has just over 100 humans, the fewest that a 1% FPR needs.
Detectors that share their work are timed together, in CPU time, without the store.
"""

import sys
import time

from aigt_plugin.corpora import Library
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.catalog import ONE_PASS
from aigt_plugin.detectors.collection import DetectorCollection
from aigt_plugin.harness.jobs import load_jobs
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.measures import ReportSpec, figures
from aigt_plugin.protocol.folds import select

ROWS, TRAINING_ROWS, TOKENS = {"mage_tb7": 210, "mage_tb8": 320}, 400, 100
REPORT = ReportSpec(measures=("auroc", "recall_at_1fpr"))
GROUPS = {
    "one_pass": {"detectors": [*ONE_PASS, "pawn", "pawn_mpn", "pawn_hsff"]},
    "pair": {
        "detectors": ["binoculars", "fast_detectgpt_pair", "dna_detectllm", "irm", "lapd"],
        "second_model": "distilbert/distilgpt2",
    },
    "perturbation": {
        "detectors": ["detectgpt", "npr"],
        "perturbation": {"model": "google-t5/t5-small", "count": 4},
    },
    "phd": {"detectors": "phd"},
    "classifier": {"detectors": "classifier"},
    "encoder": {"detectors": "encoder", "encoder": {"epochs": 1}},
    "ngram": {"detectors": "ngram"},
}

library = Library()
folds = [
    select(load_jobs(task, {})[0].spec, library, limit=rows, train_limit=TRAINING_ROWS)[0]
    for task, rows in ROWS.items()
]
for group in sys.argv[1:] or GROUPS:
    resources = Resources(DEFAULT_MODEL, device="cpu")
    collection = DetectorCollection(read_settings(GROUPS[group], {"max_tokens": TOKENS}), resources)
    with resources.scratch():
        collection.fit(folds[0].stages)
    collection.score(["A text that loads the models, so that their loading is not timed."])
    began = time.process_time()
    scored = [collection.score(fold.test.texts) for fold in folds]
    rate = sum(each.n_tokens.sum() for each in scored) / (time.process_time() - began)
    for variant in collection.variants:
        cells = []
        for fold, scores in zip(folds, scored, strict=True):
            values, rows = scores.machine[variant.label], fold.test
            found = figures(rows.labels, values, rows.facets, None, REPORT).estimates
            cells += [
                "N/A" if found[m].value is None else f"{found[m].value:.2f}"
                for m in REPORT.measures
            ]
        print(f"| `{variant.label}` | {' | '.join(cells)} | {rate:,.0f} |", flush=True)
