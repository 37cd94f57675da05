"""The selection protocol of README.md: python benchmarks/builtin/selection.py DETECTOR SEED..."""

import sys

import corpus
import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.collection import DetectorCollection
from aigt_plugin.locations import DEFAULT_MODEL

FOLDS = {
    "xsum": "claude",
    "wp": "gpt-3.5|davinci",
    "yelp": "gpt-3.5",
    "arxiv": "gemini",
    "squad": "gpt-j|gpt-neo",
}


def fold(rows, domain, detector, seed, resources):
    held = rows.generator.str.match(FOLDS[domain])
    collection = DetectorCollection(
        read_settings({"detectors": [detector], "seed": seed, "precision": "float32"}), resources
    )
    collection.fit([corpus.stage(rows[(rows.domain != domain) & ~held])])
    test = rows[(rows.domain == domain) & (held | (rows.label == 0))]
    return test.assign(score=collection.score(test.text.tolist()).machine[detector])


def main(detector, *seeds):
    rows = corpus.unseen(corpus.table()).query("part != 'calibration'")
    resources = Resources(DEFAULT_MODEL, stores=True)
    for seed in map(int, seeds):
        folds = [fold(rows, domain, detector, seed, resources) for domain in FOLDS]
        every = pd.concat(folds)
        weights = 1 / every.groupby(["domain", "label"]).score.transform("size")
        aurocs = [roc_auc_score(each.label, each.score) for each in folds]
        measures = {
            "AUROC": np.mean(aurocs),
            "pooled": roc_auc_score(every.label, every.score, sample_weight=weights),
            "recall": np.mean([balanced_accuracy_score(f.label, f.score >= 0) for f in folds]),
        }
        measures["merit"] = np.mean(list(measures.values()))
        cells = (f"{name} {value:.4f}" for name, value in measures.items())
        print(detector, seed, *cells, np.round(aurocs, 3), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
