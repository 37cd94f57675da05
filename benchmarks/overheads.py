"""What our work costs beside the least that it could: bare products, a bare pass, one pass a text.

    python benchmarks/overheads.py products|compute|heads|mage [--model MODEL] [--texts N]

Each is a ratio within one run, with loading left out and an empty feature store. The texts are a
seeded sample of MAGE's test file.
"""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
from collections import deque
from unittest import mock

import evaluate
import lm_eval
import torch
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager

from aigt_plugin import Scorer
from aigt_plugin.corpora import Library, sample
from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.collection import columns_of
from aigt_plugin.detectors.trained.pawn.training import Trainer
from aigt_plugin.engine import engine as engine_module
from aigt_plugin.engine import onednn
from aigt_plugin.harness.jobs import load_jobs
from aigt_plugin.locations import DEFAULT_MODEL, bundled
from aigt_plugin.protocol.folds import select

SHORT_WORDS = 40


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_turns(works, turns):
    """Each one's median time."""
    for work in works.values():
        work()
    taken = [[seconds(work) for work in works.values()] for _ in range(turns)]
    return dict(zip(works, map(statistics.median, zip(*taken, strict=True)), strict=True))


def texts_of(task, count):
    (job,) = load_jobs(task, {})
    return list(sample(select(job.spec, Library(), fit=False)[0].test, count, seed=0).texts)


def bare(scorer):
    """The engine alone, with the columns that `scorer` needs."""
    engine = scorer.collection.resources.features(scorer.settings).engine
    columns = columns_of(scorer.collection.variants)
    return engine, lambda texts: deque(engine.run(texts, columns, progress=False), 0)


def tokens(engine, texts):
    return sum(len(each.ids) for each in engine.backbone.encode(texts, engine.max_tokens))


def products(model, count):
    engine, run = bare(Scorer(model, detectors="fast_detectgpt", precision="float32"))
    network, texts = engine.backbone.model, texts_of("mage_tb4", count or 96)
    layers = [m for m in network.modules() if type(m).__name__ in ("Linear", "Conv1D")]
    flops = 2 * sum(each.weight.numel() for each in layers) * tokens(engine, texts)
    square, out = torch.randn(2048, 2048), torch.empty(2048, 2048)
    ways = [lambda: torch.mm(square, square, out=out)]
    if torch.backends.mkldnn.is_available():
        packed = onednn.Packed(square)
        ways.append(torch.no_grad()(lambda: onednn.linear(square, square, packed=packed)))
    peak = 2 * 2048**3 / min(seconds(way) for way in ways * 20)
    run(texts[:8])
    taken = seconds(lambda: run(texts))
    print(f"{tokens(engine, texts) / taken:.0f} tokens/s, a peak of {peak / 1e9:.0f} GFLOPS")
    print(f"{flops / peak / taken:.0%} of the matrix products alone at that peak")


def compute(model, count):
    text = " ".join(texts_of("mage_tb4", 2)[0].split()[:SHORT_WORDS])
    backbone, metric = Resources(model).backbone, evaluate.load("aigt/temptest")
    network, ids = backbone.model.float(), backbone.tokenizer(text, return_tensors="pt").input_ids
    loaded = {"model_id": network, "tokenizer": backbone.tokenizer}
    other, scorer = evaluate.load("aigt/temptest"), Scorer(model, detectors="temptest")
    works = {
        "forward pass": torch.inference_mode()(lambda: network(ids)),
        "compute, by name": lambda: metric.compute(predictions=[text], model_id=model),
        "compute, loaded model": lambda: other.compute(predictions=[text], **loaded),
        "Scorer": lambda: scorer.score([text]),
    }
    report(in_turns(works, count or 15), f"one text of {ids.shape[1]} tokens")


def heads(model, count):
    texts, resources = texts_of("mage_tb4", count or 12), Resources(model)
    scorers = {name: Scorer(resources, detectors=name) for name in ("pawn", "pawn_plus")}
    works = {name: lambda each=each: each.score(texts) for name, each in scorers.items()}
    report(in_turns(works, 3), f"{len(texts)} texts")


def mage(model, count):
    """The time inside the backbone's batches and inside training, and the whole run's."""
    inside, batches = [], []

    def timed(function, keep=lambda *_: None):
        def call(*arguments):
            began = time.perf_counter()
            found = function(*arguments)
            inside.append((began, time.perf_counter()))
            keep(*arguments)
            return found

        return call

    reduce = timed(engine_module.reduce_batch, lambda _, ids, *__: batches.extend(map(tuple, ids)))
    host = HFLM(model, device="cpu")
    manager = TaskManager(include_path=bundled("tasks"), include_defaults=False)
    with (
        mock.patch.object(engine_module, "reduce_batch", reduce),
        mock.patch.object(Trainer, "train", timed(Trainer.train)),
    ):
        taken = seconds(
            lambda: lm_eval.simple_evaluate(
                host, tasks=["mage"], task_manager=manager, limit=count or 16
            )
        )
    busy = reached = 0
    for began, ended in sorted(inside):  # Two batches may run at once.
        busy, reached = busy + max(ended - max(began, reached), 0), max(reached, ended)
    title = f"{len(batches):,} texts run, {len(set(batches)):,} of them distinct"
    report({"scoring and training": busy, "lm-eval": taken}, title)


def report(taken, title):
    print(title)
    for name, each in taken.items():
        print(f"  {name:24}{each:9.3f} s {each / next(iter(taken.values())):6.2f}x", flush=True)


def main():
    jobs = {each.__name__: each for each in (products, compute, heads, mage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--texts", type=int)
    arguments = parser.parse_args()
    for name in arguments.jobs:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ["AIGT_CACHE_DIR"] = folder
            jobs[name](arguments.model, arguments.texts)


if __name__ == "__main__":
    main()
