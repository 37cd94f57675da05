"""Makes what ships: python benchmarks/builtin/build.py pawn | pawn_plus | calibration"""

import sys

import corpus

from aigt_plugin import calibrate
from aigt_plugin.detectors import Resources, detector_class, read_settings
from aigt_plugin.detectors.saving import save_heads
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.protocol.training import train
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
        trained = train([corpus.stage(rows)], settings, resources)
        save_heads(trained, detector_class(what).built_in_head, LICENCE)


if __name__ == "__main__":
    main(sys.argv[1])
