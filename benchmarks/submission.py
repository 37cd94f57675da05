"""Time and peak memory of `aigt submit raid` on made-up test files, with a tiny model.

python benchmarks/submission.py MODEL_FOLDER --rows 67200 672000
"""

import argparse
import csv
import os
import subprocess
import sys
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("--rows", type=int, nargs="+", default=[67_200, 672_000])
arguments = parser.parse_args()

for rows in arguments.rows:
    with TemporaryDirectory() as folder:
        (Path(folder) / "raid").mkdir()
        with (Path(folder) / "raid" / "test.csv").open("w", newline="") as file:
            texts = ((uuid.UUID(int=n), f"{n} " + 'He said, "so".\n' * 110) for n in range(rows))
            csv.writer(file).writerows([("id", "generation")])
            csv.writer(file).writerows(texts)
        command = [sys.executable, "-m", "aigt_plugin", "submit", "raid", "-o", f"{folder}/entry"]
        command += ["--model", arguments.model, "--detector", "temptest", "--max-tokens", "8"]
        folders = {"AIGT_DATA_DIR": folder, "AIGT_CACHE_DIR": f"{folder}/cache"}
        _, status, usage = os.wait4(subprocess.Popen(command, env=os.environ | folders).pid, 0)
        seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
        print(
            f"{rows:9,} rows: status {status}, {seconds:.0f} s of CPU, peak {peak:.2f} GB",
            flush=True,
        )
