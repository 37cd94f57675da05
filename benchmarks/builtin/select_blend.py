"""Measures `blend` and its parts on a sample of the corpora that each fold leaves out.

python benchmarks/builtin/select_blend.py windows.parquet
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
import training_set
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from aigt_plugin.corpora.rows import content_hash
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.trained.blend.detector import Blend
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.normalize import normalize

FPR = 0.01
ROWS_A_CORPUS = 40
PARTS = ["words", "state", "likelihood"]


def left_out_scores(table):
    """Each score is relative to the humans that its fold validates on."""
    resources = Resources(DEFAULT_MODEL, stores=True)
    settings = read_settings({"detectors": "blend", "precision": "float32"})
    whole = training_set.stage(table[training_set.for_style(table)]).normalized
    reads = list(Blend(settings, resources).training_reads([whole]))

    def reads_among(stage, _):
        """The built-in head's sample less the fold's corpora, so that all share their features."""
        for read, rows in zip(reads, (stage.train, stage.valid), strict=True):
            in_fold = np.flatnonzero(np.isin(read.rows.contents, rows.contents))
            yield read._replace(rows=read.rows.take(in_fold))

    for name, _, test in training_set.folds(table):
        kept = training_set.for_style(table) & ~table.group.isin(table.group[test])
        blend = Blend(settings, resources)
        blend.training_reads = partial(
            reads_among, stage := training_set.stage(table[kept]).normalized
        )
        blend.fit([stage])
        rows = table[test].assign(text=lambda rows: rows.text.map(normalize), fold=name)
        rows = rows.iloc[np.argsort(np.array([*map(content_hash, rows.text)], np.uint64))]
        rows = rows[rows.groupby(["corpus", "kind"]).cumcount() < ROWS_A_CORPUS]
        texts, scores = rows.text.tolist(), np.empty((len(rows), len(PARTS)))
        for index, record in blend.records(texts):
            scores[index] = blend.experts([record], [texts[index]])[0]
        rows[PARTS] = scores - blend.rule.means
        yield rows.assign(blend=blend.rule.score(scores) + blend.rule.threshold)


def main(path):
    rows = pd.concat(left_out_scores(pd.read_parquet(path)))
    humans = rows[rows.label == 0]
    groups = {kind: rows.kind == kind for kind in ("machine", "polished", "paraphrased")}
    groups |= {"2025's models": rows.recent, "all": rows.label == 1}
    for column in (*PARTS, "blend"):
        threshold = humans[column].quantile(1 - FPR)
        for name, mask in groups.items():
            both, caught = pd.concat([humans, rows[mask]]), rows[column][mask] > threshold
            low, high = binomtest(int(caught.sum()), len(caught)).proportion_ci()
            print(
                f"{column:12}{name:15}{len(caught):5} against {len(humans)}: "
                f"AUROC {roc_auc_score(both.label, both[column]):.3f}, "
                f"recall {caught.mean():.0%} ({low:.0%} to {high:.0%})"
            )
    print((humans.blend > threshold).groupby(humans.corpus).sum().to_dict())


if __name__ == "__main__":
    main(sys.argv[1])
