"""Makes every built-in head and calibration, or those of the detectors that are named.

python benchmarks/builtin/build.py FOLDER [DETECTOR...]

FOLDER keeps the clones of the corpora, and the training set as windows.parquet.
"""

import itertools
import sys
from functools import partial
from pathlib import Path

import corpus
import human_sources
import machine_sources
import pandas as pd
import training_set

from aigt_plugin import Judge, calibrate
from aigt_plugin.detectors import Resources, detector_class, read_settings
from aigt_plugin.detectors.saving import save_heads
from aigt_plugin.locations import DEFAULT_MODEL, data_dir
from aigt_plugin.protocol.training import train
from aigt_plugin.verdicts.calibrating import reference_window
from aigt_plugin.verdicts.calibration import BUILT_IN
from aigt_plugin.verdicts.windows import split

DETECTORS = ("pawn", "pawn_plus", "ngram", "blend")
EXACT = {"precision": "float32", "store": {"enabled": True}}
# In the selection folds, kinds of writing that were left out had over twice the stated rate.
UNSEEN_MARGIN = 2.0
PAWN_PLUS_REFERENCES = (
    "English news, encyclopaedia articles, stories, reviews and scientific abstracts "
    "(XSum, SQuAD, WritingPrompts, Yelp, arXiv, PubMedQA)"
)
REFERENCES = (
    "English essays by learners and students, simple English, news, announcements, abstracts, "
    "fiction, blogs, forums and other kinds, all from before chat models"
)
FEWEST_OF_A_KIND = 200
# Gives windows of 256 of GPT-2's tokens, or of 200 words and marks.
WINDOW_LIMIT = 270


def windows(folder):
    if not (path := folder / "windows.parquet").exists():
        humans, machines = human_sources.read_all(folder), machine_sources.read_all(folder)
        training_set.build(data_dir(), humans, machines).to_parquet(path)
    return pd.read_parquet(path)


def build_head(name, stage, **settings):
    settings = read_settings({"detectors": [name], **EXACT, **settings})
    trained = train([stage], settings, Resources(DEFAULT_MODEL))
    save_heads(trained, detector_class(name).built_in_head, training_set.LICENCE)


def save(calibration, margin):
    shipped = calibration.model_copy(update={"margin": float(margin), "settings": {}})
    shipped.save(BUILT_IN / f"{calibration.detector}.json")


def margin_for_each_kind(calibration, references):
    """The least margin at which no kind of writing is flagged above the stated rate."""
    judge, texts = Judge(calibration, **EXACT), references.text.tolist()
    cut_up = split(texts, judge.tokenizer, calibration.window)
    drawn = map(partial(reference_window, in_range=calibration.range), texts, cut_up, strict=True)
    verdicts = judge.judge(window.text if window else "" for window in drawn)
    p_values = pd.Series([verdict.p_value for verdict in verdicts], references.index, float)
    common = references.groupby("domain").text.transform("size") >= FEWEST_OF_A_KIND
    kinds = references.domain.where(common, "other")
    for margin in itertools.count(1):
        flagged = (margin * p_values <= calibration.fpr).groupby(kinds).mean()
        print(calibration.detector, margin, flagged.round(4).to_dict())
        if flagged.max() <= calibration.fpr:
            return margin


def build(name, folder):
    if name in ("pawn", "pawn_plus"):
        rows = corpus.table()
        build_head(name, corpus.stage(rows))
        if name == "pawn_plus":
            texts = rows[rows.part == "calibration"].text
            made = calibrate(texts, detector=name, description=PAWN_PLUS_REFERENCES, **EXACT)
            save(made, UNSEEN_MARGIN)
    else:
        rows = windows(folder)
        stage = training_set.stage(rows[training_set.for_style(rows)])
        build_head(name, stage, ngram={"recipe": "robust"})
        references = rows[rows.part == "calibration"]
        options = {"description": REFERENCES, "max_tokens": WINDOW_LIMIT, **EXACT}
        made = calibrate(references.text, detector=name, **options)
        save(made, UNSEEN_MARGIN * margin_for_each_kind(made, references))


if __name__ == "__main__":
    for detector in sys.argv[2:] or DETECTORS:
        build(detector, Path(sys.argv[1]))
