"""The whole process's peak memory: GPT-2, every one-pass detector, 16 texts of 512 tokens.

python benchmarks/memory.py
"""

import resource

from aigt_plugin import Scorer
from aigt_plugin.engine.probe import PASSAGES

texts = [" ".join(PASSAGES[start:] + PASSAGES) for start in range(16)]
scores = Scorer(detectors="all", device="cpu").measure(texts)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
print(
    f"{len(scores.machine)} detectors, {scores.n_tokens.sum():,} scored tokens: {peak / 1e9:.2f} GB"
)
