"""The peak memory of `aigt detect` on 1,000 and on 100,000 made-up rows.

    python benchmarks/detect_memory.py MODEL

Give a tiny model, such as one saved by tests/tiny.py: the rows hold millions of tokens.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from aigt_plugin.engine.probe import PASSAGES

WORDS = " ".join(PASSAGES).split()


def peak(*words):
    process = subprocess.Popen(["aigt", *words], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return f"{used.ru_maxrss / 1e6:.2f} GB, {used.ru_utime + used.ru_stime:.0f} s of CPU"


with tempfile.TemporaryDirectory() as folder:
    rows, made = Path(folder, "rows.jsonl"), Path(folder, "made.json")
    for count in (1000, 100_000):
        chance = random.Random(count)
        texts = (" ".join(chance.choices(WORDS, k=20)) for _ in range(count))
        rows.write_text("\n".join(json.dumps({"text": text}) for text in texts))
        if not made.exists():
            peak("calibrate", rows, "-o", made, "--detector", "temptest", "--model", sys.argv[1])
        print(f"{count:,} rows:", peak("detect", rows, "--calibration", made, "--format", "csv"))
