"""Makes what ships: python benchmarks/builtin/build.py pawn | pawn_plus | calibration"""

import sys

import corpus
from aigt_plugin.detectors.trained.pawn.head import BUILT_IN
from aigt_plugin.protocol.heads import train_head

from aigt_plugin import calibrate
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.verdicts import calibration

LICENCE = "CC BY-SA 4.0, as part of its training data is."
# In the selection folds, a domain that was left out had over twice the stated rate.
MARGIN = 2.0
REFERENCES = (
    "English news, encyclopaedia articles, stories, reviews and scientific abstracts "
    "(XSum, SQuAD, WritingPrompts, Yelp, arXiv, PubMedQA)"
)


def main(what):
    rows = corpus.table()
    if what == "calibration":
        texts = rows[rows.part == "calibration"].text
        made = calibrate(
            texts, description=REFERENCES, precision="float32", store={"enabled": True}
        )
        made.model_copy(update={"margin": MARGIN, "settings": {}}).save(calibration.BUILT_IN)
    else:
        settings = read_settings({"detectors": [what], "precision": "float32"})
        resources = Resources(DEFAULT_MODEL, stores=True)
        train_head([corpus.stage(rows)], settings, resources, LICENCE).save(BUILT_IN / what)


if __name__ == "__main__":
    main(sys.argv[1])
