"""`pawn_plus` beside `pawn` on the same rows, none of them from GPT-4 or PubMed.

    python benchmarks/builtin/held_out.py FOLDER train pawn_plus    # or pawn
    python benchmarks/builtin/held_out.py FOLDER attacks

`train` saves a head in FOLDER, for lm-eval to test. `attacks` needs both heads.
"""

import random
import sys
from pathlib import Path

import corpus
import numpy as np

from aigt_plugin import Scorer
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.saving import save_heads
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.protocol.training import train

KINDS = ["pawn", "pawn_plus"]
TEXTS, WORDS = 120, 90
# As in RAID: every letter that has a Cyrillic or Greek twin, and a fifth of the spaces.
TWINS = str.maketrans(
    "aecpyoxiABEKOPMHTXCINZ",
    "\u0430\u0435\u0441\u0440\u0443\u043e\u0445\u0456\u0410\u0392\u0415\u039a\u041e\u03a1\u041c"
    "\u0397\u0422\u03a7\u0421\u0406\u039d\u0396",
)
CHANCE = random.Random(0)
ATTACKS = {
    "none": str,
    "homoglyph": lambda text: text.translate(TWINS),
    "whitespace": lambda text: " ".join(w + " " * (CHANCE.random() < 0.2) for w in text.split()),
}


def attacks(folder, rows, resources):
    """Recall of GPT-4 texts, at the threshold that flags 5% of the clean validation humans."""
    heads = [folder / kind for kind in KINDS]
    scorer = Scorer(resources, detectors=KINDS, head=heads, precision="float32")
    gpt4 = rows[rows.generator.str.startswith("gpt-4")].text.sample(TEXTS, random_state=0)
    texts = [" ".join(text.split()[:WORDS]) for text in gpt4]
    humans = scorer.score(corpus.unseen(rows).query("part == 'valid' and label == 0").text)
    for name, attack in ATTACKS.items():
        for kind, scores in scorer.score(list(map(attack, texts))).items():
            recall = np.mean(np.array(scores) > np.quantile(humans[kind], 0.95))
            print(f"{name:12}{kind:12}{recall:.3f}", flush=True)


def main(folder, what, kind=None):
    rows, resources = corpus.table(), Resources(DEFAULT_MODEL, stores=True)
    if what == "attacks":
        attacks(Path(folder), rows, resources)
    else:
        settings = read_settings({"detectors": [kind], "precision": "float32"})
        trained = train([corpus.stage(corpus.unseen(rows))], settings, resources)
        save_heads(trained, Path(folder) / kind)


if __name__ == "__main__":
    main(*sys.argv[1:])
