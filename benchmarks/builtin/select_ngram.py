"""Measures `ngram` on corpora that it was not trained on.

python benchmarks/builtin/select_ngram.py windows.parquet [logits.parquet]
"""

import sys

import numpy as np
import pandas as pd
import training_set
from sklearn.metrics import roc_auc_score

from aigt_plugin.detectors.trained.ngram.model import NgramModel, presence

FPR = 0.01
# A corpus with fewer human windows than this weighs less in the pooled measures.
FULL_CORPUS = 500


def left_out_logits(table: pd.DataFrame) -> pd.DataFrame:
    """By fold, the logit of every row outside the fold's training mask."""
    present, logits = presence(table.text), {}
    for name, train, _ in training_set.folds(table):
        used = train & training_set.for_style(table)
        model = NgramModel.fit(present[used], table.label[used])
        logits[name] = np.where(train, np.nan, model.logits(present))
    return pd.DataFrame(logits, table.index)


def report(table: pd.DataFrame, logits: pd.DataFrame) -> None:
    """One threshold serves all folds, so scores that shift between kinds of writing cost recall."""
    rows = pd.concat(
        table.assign(fold=name, score=logits[name])[test & training_set.for_style(table)]
        for name, _, test in training_set.folds(table)
    )
    aurocs = rows.groupby("fold").apply(lambda fold: roc_auc_score(fold.label, fold.score))
    humans = rows[rows.label == 0]
    weights = 1 / humans.groupby("corpus").score.transform("size").clip(FULL_CORPUS)
    threshold = np.quantile(humans.score, 1 - FPR, weights=weights, method="inverted_cdf")
    flagged = (rows.score > threshold).groupby([rows.label, rows.corpus, rows.kind]).mean()
    print(aurocs.round(3).to_string(), flagged.round(3).to_string(), sep="\n")
    print(f"Mean AUROC {aurocs.mean():.4f}; mean recall {flagged[1].mean():.3f} at {threshold:.2f}")


if __name__ == "__main__":
    windows = pd.read_parquet(sys.argv[1])
    report(windows, scores := left_out_logits(windows))
    if len(sys.argv) > 2:
        scores.to_parquet(sys.argv[2])
