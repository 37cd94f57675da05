"""What each interface adds to the engine's time, and the engine beside its matrix products.

    python benchmarks/doors.py products|compute|doors|heads|task|mage [--model MODEL] [--texts N]

Each is a ratio within one run, with loading left out and an empty feature store. The texts are a
seeded sample of MAGE's test file, or of TB8 for `task`.
"""

import argparse
import contextlib
import io
import json
import os
import statistics
import tempfile
import time
from collections import deque
from pathlib import Path
from unittest import mock

import evaluate
import lm_eval
import torch
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager

from aigt_plugin import Judge, Scorer, calibrate
from aigt_plugin.cli.listing import Format, printed
from aigt_plugin.corpora import Library, sample
from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.panel import columns_of
from aigt_plugin.detectors.pawn.training import Trainer
from aigt_plugin.documents import read_documents
from aigt_plugin.engine import engine as engine_module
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
    engine = scorer.panel.resources.features(scorer.settings).engine
    columns = columns_of(scorer.panel.members)
    return engine, lambda texts: deque(engine.run(texts, columns, progress=False), 0)


def tokens(engine, texts):
    return sum(len(each.ids) for each in engine.backbone.encode(texts, engine.max_tokens))


def products(model, count):
    engine, run = bare(Scorer(model, detectors="fast_detectgpt"))
    network, texts = engine.backbone.model, texts_of("mage_tb4", count or 24)
    layers = [m for m in network.modules() if type(m).__name__ in ("Linear", "Conv1D")]
    flops = 2 * sum(each.weight.numel() for each in layers) * tokens(engine, texts)
    square, out = torch.randn(2048, 2048), torch.empty(2048, 2048)
    peak = 2 * 2048**3 / min(seconds(lambda: torch.mm(square, square, out=out)) for _ in range(20))
    taken = in_turns({"": lambda: run(texts)}, 1)[""]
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


def doors(model, count):
    """Many short texts show what a door costs a text. The command is timed after its start-up."""
    texts = [" ".join(text.split()[:SHORT_WORDS]) for text in texts_of("mage_tb4", count or 100)]
    scorer, metric = Scorer(model, detectors="temptest"), evaluate.load("aigt/temptest")
    engine, run = bare(scorer)
    judge = Judge(calibrate(texts[::3], fpr=0.1, detector="temptest", model=model))
    Path("rows.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    judged = [p.text for each in judge.judge(texts) for p in each.passages if p.score is not None]

    def command():
        with contextlib.redirect_stdout(io.StringIO()):
            deque(printed(judge.judge(read_documents(["rows.jsonl"])), Format.jsonl), 0)

    works = {
        "engine": lambda: run(judged),
        "Scorer": lambda: scorer.score(judged),
        "compute": lambda: metric.compute(predictions=judged, model_id=model),
        "aigt detect": command,
    }
    report(in_turns(works, 1), f"{len(judged)} texts, {tokens(engine, judged):,} tokens")


def heads(model, count):
    texts, resources = texts_of("mage_tb4", count or 12), Resources(model)
    scorers = {name: Scorer(resources, detectors=name) for name in ("pawn", "pawn_plus")}
    works = {name: lambda each=each: each.score(texts) for name, each in scorers.items()}
    report(in_turns(works, 3), f"{len(texts)} texts")


def through_lm_eval(model, task, limit, settings):
    host = HFLM(model, device="cpu")
    manager = TaskManager(
        include_path=bundled("tasks"), include_defaults=False, metadata={"aigt": settings}
    )
    return lambda: lm_eval.simple_evaluate(host, tasks=[task], task_manager=manager, limit=limit)


def task(model, count):
    count, settings = count or 380, {"detectors": ["temptest"], "train_limit": 0}
    texts, (engine, run) = texts_of("mage_tb8", count), bare(Scorer(model, **settings))
    whole = through_lm_eval(model, "mage_tb8", count, settings)
    # Half before and half after, so that a drifting machine slows both alike.
    taken = [seconds(work) for work in (lambda: run(texts[::2]), whole, lambda: run(texts[1::2]))]
    report(
        {"engine": taken[0] + taken[2], "lm-eval": taken[1]}, f"{tokens(engine, texts):,} tokens"
    )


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
    whole = through_lm_eval(model, "mage", count or 16, {})
    with (
        mock.patch.object(engine_module, "reduce_batch", reduce),
        mock.patch.object(Trainer, "train", timed(Trainer.train)),
    ):
        taken = seconds(whole)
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
    jobs = {each.__name__: each for each in (products, compute, doors, heads, task, mage)}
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
