"""How far half precision, and the feature store, move scores and AUROC from live float32.

    python benchmarks/drift.py [--model MODEL] [--texts 120]

The texts are a seeded sample of MAGE's test file. Without a GPU, its arithmetic is simulated:
products take rounded inputs, add in float32 and round their result, except for the logits.
"""

import argparse
import contextlib
import os
import tempfile
from unittest import mock

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from aigt_plugin import Scorer
from aigt_plugin.corpora import Library, sample
from aigt_plugin.detectors.catalog import ONE_PASS
from aigt_plugin.engine import Backbone, Engine, engine, precision
from aigt_plugin.engine.output_layer import OutputLayer
from aigt_plugin.harness.jobs import load_jobs
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.normalize import normalize
from aigt_plugin.protocol.folds import select

GPU_TYPES = [torch.float16, torch.bfloat16]


class WideSums(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name, kwargs = operation.overloadpacket.__name__, kwargs or {}
        narrow = [
            each.dtype for each in tree_leaves(args) if getattr(each, "dtype", 0) in GPU_TYPES
        ]
        if not narrow or not (name in ("mm", "addmm", "linear") or "scaled_dot" in name):
            return operation(*args, **kwargs)
        with torch.autocast("cpu", enabled=False):
            args, kwargs = tree_map_only(
                torch.Tensor, lambda t: t.float() if t.is_floating_point() else t, (args, kwargs)
            )
            return tree_map_only(
                torch.Tensor, lambda t: t.to(narrow[0]), operation(*args, **kwargs)
            )


@contextlib.contextmanager
def as_on_a_gpu():
    if torch.cuda.is_available():
        yield
        return
    with (
        mock.patch.object(precision, "fast_types", lambda device: GPU_TYPES),
        mock.patch.object(OutputLayer, "_chunked", lambda o, h: h.float() @ o.matrix.float().T),
        mock.patch.object(engine, "splits_evenly", lambda *_: False),  # A mode covers one thread.
        WideSums(),
    ):
        yield


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--texts", type=int, default=120)
    arguments = parser.parse_args()
    (job,) = load_jobs("mage_tb4", {})
    rows = sample(select(job.spec, Library(), fit=False)[0].test, arguments.texts, seed=0)
    texts, backbone = [normalize(text) for text in rows.texts], Backbone.load(arguments.model)
    heads = ["pawn", "pawn_plus"] if arguments.model == DEFAULT_MODEL else []

    def scored(**settings):
        return Scorer(backbone, detectors=[*ONE_PASS, *heads], **settings).measure(texts).machine

    exact = scored(precision="float32")

    def compare(title, scores):
        print(f"{title}, {len(texts)} texts")
        for name, values in scores.items():
            both = ~np.isnan(values + exact[name])
            if len(set(labels := rows.labels[both])) < 2:
                continue
            found, expected = values[both], exact[name][both]
            drift = np.abs(found - expected).max() / expected.std()
            change = roc_auc_score(labels, found) - roc_auc_score(labels, expected)
            print(f"  {name:16}drift {drift:.3f}, AUROC {change:+.4f}", flush=True)

    if backbone.device.type == "cpu" and precision.fast_types(backbone.device):
        print(f"On this CPU, auto picks {Engine(backbone).precision}")
        compare("bfloat16 on this CPU", scored(precision="bfloat16"))
    with as_on_a_gpu():
        chosen = Engine(backbone).precision
        compare(f"{chosen}, which auto picks for smooth detectors", scored(precision=chosen))
    if heads:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["AIGT_CACHE_DIR"] = folder
            compare("The store", scored(precision="float32", store={"enabled": True}))


if __name__ == "__main__":
    main()
