"""TempTest through each interface, as a process of its own, beside the engine alone.

    python benchmarks/interfaces.py [--model MODEL] [--texts 2000] [--tokens 50]

The texts are the first `--tokens` tokens of TB8's distinct texts that are long enough. Each
interface runs on one text, which gives its start-up, and then on all. Its speed is the difference
in tokens over the difference in time. Every run starts with an empty feature store.
"""

import argparse
import contextlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aigt_plugin import calibrate
from aigt_plugin.corpora import Library
from aigt_plugin.engine import Backbone
from aigt_plugin.harness.jobs import load_jobs
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.normalize import normalize
from aigt_plugin.protocol.folds import select
from aigt_plugin.verdicts.windows import FEWEST_TOKENS, LENGTHS

REFERENCES = 40
TASK = """
task: rows
class: !function aigt_plugin.harness.task.DetectionTask
files:
  test: {path: rows.jsonl, text: text, label: label}
settings: {detectors: [temptest]}
"""
READ = "import json, sys; texts = [json.loads(row)['text'] for row in open('rows.jsonl')]\n"
SCRIPTS = {
    "engine": "from aigt_plugin.engine import Backbone, Engine\n"
    "engine = Engine(Backbone.load(sys.argv[1]))\n"
    "for _ in engine.run(texts, ['log_prob', 'log_temp_norm@0.8']): pass",
    "Scorer": "from aigt_plugin import Scorer\n"
    "Scorer(sys.argv[1], detectors='temptest').score(texts)",
    "evaluate": "import evaluate\n"
    "evaluate.load('aigt/temptest').compute(predictions=texts, model_id=sys.argv[1])",
}


def commands(model):
    python = sys.executable
    return {name: [python, "-c", READ + code, model] for name, code in SCRIPTS.items()} | {
        "lm-eval": [
            *(python, "-m", "lm_eval", "--model_args", f"pretrained={model}"),
            *("--include_path", ".", "--tasks", "rows"),
        ],
        "aigt detect": [
            *(python, "-m", "aigt_plugin", "detect", "rows.jsonl"),
            *("--calibration", "calibration.json", "--format", "jsonl"),
        ],
    }


def rows_of(backbone, count, tokens):
    (job,) = load_jobs("mage_tb8", {})
    test = select(job.spec, Library(), fit=False)[0].test
    encoded = backbone.encode([normalize(text) for text in test.texts], tokens)
    labels = {
        backbone.spell(ids).strip(): ("human", "machine")[label]
        for (ids, cut), label in zip(encoded, test.labels, strict=True)
        if cut
    }
    rows = [{"text": text, "label": label} for text, label in labels.items()]
    return random.Random(0).sample(rows, min(count, len(rows)))


def run(command, rows, backbone):
    """Seconds, and the tokens that were scored. `aigt detect` scores none where it abstains."""
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with tempfile.TemporaryDirectory() as cache:
        began = time.perf_counter()
        done = subprocess.run(
            command, env=os.environ | {"AIGT_CACHE_DIR": cache}, capture_output=True, text=True
        )
        taken = time.perf_counter() - began
    if done.returncode:
        sys.exit(done.stderr)
    if "detect" in command:
        verdicts = map(json.loads, done.stdout.splitlines())
        rows = [row for row, each in zip(rows, verdicts, strict=True) if each["score"] is not None]
    return taken, sum(len(ids) for ids, _ in backbone.encode([row["text"] for row in rows], 512))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--texts", type=int, default=2000)
    parser.add_argument(
        "--tokens", type=int, default=50, choices=[n for n in LENGTHS if n > FEWEST_TOKENS]
    )
    arguments = parser.parse_args()
    model = (
        str(Path(arguments.model).resolve()) if Path(arguments.model).is_dir() else arguments.model
    )
    backbone = Backbone.load(model)
    rows = rows_of(backbone, arguments.texts, arguments.tokens)
    references = [row["text"] for row in rows[:REFERENCES]]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("rows.yaml").write_text(TASK)
        made = calibrate(references, fpr=0.1, detector="temptest", model=model)
        made.save(Path("calibration.json"))
        print(f"{model}: {len(rows):,} texts of {arguments.tokens} tokens")
        rates = []
        for name, command in commands(model).items():
            (start_up, few), (taken, many) = (run(command, r, backbone) for r in (rows[:1], rows))
            rates.append((many - few) / (taken - start_up))
            print(
                f"  {name:12}{start_up:6.1f} s for one text {rates[-1]:9,.0f} tokens/s on {many:,} "
                f"{rates[0] / rates[-1]:6.2f}x the engine's time",
                flush=True,
            )


if __name__ == "__main__":
    main()
