"""Tokens a second beside DetectZoo and Telescope, on a seeded sample of MAGE's TB7.

    pip install --no-deps detectzoo==0.1.4 telescope-llm-text-detection==1.1
    python benchmarks/peers.py [--texts 96]

All run on the CPU, on the same texts, cut to 512 tokens: ours with its defaults, and the peers in
float32. Loading and one warm-up text are left out. The contestants of a comparison take turns, so
that a noisy machine slows all alike.
"""

import argparse
import importlib
import importlib.machinery
import sys
import time
from types import ModuleType

import torch

from aigt_plugin import Scorer
from aigt_plugin.corpora import Library, sample
from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.catalog import ONE_PASS
from aigt_plugin.engine.precision import fast_types
from aigt_plugin.harness.jobs import load_jobs
from aigt_plugin.protocol.folds import select

GPT2, SECOND = "openai-community/gpt2", "distilbert/distilgpt2"
SIX = ["log_likelihood", "entropy", "rank", "log_rank", "lrr", "fast_detectgpt"]
PAIR = ["binoculars", "fast_detectgpt_pair", "dna_detectllm", "irm", "lapd"]
TEXTS_A_TURN = 48


def tb7(count):
    (job,) = load_jobs("mage_tb7", {})
    return sample(select(job.spec, Library(), fit=False)[0].test, count, seed=0)


def detectzoo(*detectors):
    """Its text detectors alone: the package's own start-up needs its image and audio libraries."""
    if "detectzoo" not in sys.modules:
        package = sys.modules["detectzoo"] = ModuleType("detectzoo")
        package.__path__ = importlib.machinery.PathFinder.find_spec(
            "detectzoo"
        ).submodule_search_locations
        importlib.import_module("detectzoo.datasets")  # In another order its imports are circular.
        importlib.import_module("detectzoo.detectors.text")
    load = importlib.import_module("detectzoo.core.registry").load_detector
    loaded = [load(name, **models) for name, models in detectors]
    return lambda texts: [each.predict(text) for each in loaded for text in texts]


def telescope(method):
    from telescope_llm_text_detection import Detectors, llm_text_detectors

    llm_text_detectors.get_hugging_face_auth_token = lambda: None  # GPT-2 is public.
    peer = Detectors(GPT2, device="cpu")
    peer.performer_model.float()  # It loads float16, which is far slower on a CPU.
    return lambda texts: [getattr(peer, method)(text) for text in texts]


def race(title, contestants, texts, tokens):
    seconds = dict.fromkeys(contestants, 0.0)
    for work in contestants.values():
        work([texts[0][:200]])
    for start in range(0, len(texts), TEXTS_A_TURN):
        for name, work in contestants.items():
            began = time.perf_counter()
            work(texts[start : start + TEXTS_A_TURN])
            seconds[name] += time.perf_counter() - began
    print(f"{title}: {len(texts)} texts, {tokens(texts):,} tokens")
    for name, taken in seconds.items():
        print(
            f"  {name:34}{tokens(texts) / taken:7.0f} tokens/s "
            f"{taken / seconds['ours']:6.2f}x our time",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=96, help="a quarter as many for the suites")
    parser.add_argument("--only", choices=["one", "suites", "pair"])
    arguments = parser.parse_args()
    resources = Resources(GPT2, device="cpu")
    backbone = resources.backbone
    texts = [backbone.prefix(text, 512) for text in tb7(arguments.texts).texts]
    few = texts[::4]
    print(f"{torch.get_num_threads()} threads, {torch.cpu.get_capabilities()['cpu_name']}")

    def ours(detectors, **settings):
        return Scorer(resources, detectors=detectors, **settings).score

    def tokens(some):
        return sum(len(ids) for ids, _ in backbone.encode(some, 512))

    def own_pass(model):
        engine = Scorer(model, detectors="log_likelihood", device="cpu", precision="float32")
        network = engine.collection.resources.features(engine.settings).engine.networks[0]

        @torch.inference_mode()
        def logits_alone(some):
            for ids, _ in backbone.encode(some, 512):
                network.forward(torch.tensor([ids]), torch.arange(len(ids))).logits(slice(None))

        return logits_alone

    own = {"model_name": GPT2}
    fast = ("fast_detectgpt", own | {"reference_model_name": GPT2})
    if arguments.only in (None, "one"):
        one = {
            "ours": ours("fast_detectgpt"),
            "DetectZoo": detectzoo(fast),
            "Telescope": telescope("compute_fast_detectgpt"),
        }
        if fast_types(backbone.device):
            one["ours, with bfloat16 named"] = ours("fast_detectgpt", precision="bfloat16")
        race("Fast-DetectGPT", one, texts, tokens)
    if arguments.only in (None, "suites"):
        six = {"ours": ours(SIX), "DetectZoo": detectzoo(*[(name, own) for name in SIX[:-1]], fast)}
        race("Six detectors", six, few, tokens)
        every = {"ours": ours(list(ONE_PASS)), "Telescope": telescope("compute_all_metrics")}
        race("All one-pass detectors", every, few, tokens)
    if arguments.only in (None, "pair"):
        roles = {"performer_model": GPT2, "observer_model": SECOND}
        passes = [own_pass(GPT2), own_pass(SECOND)]
        pair = {
            "ours": ours(PAIR, second_model=SECOND),
            "our two passes, to logits only": lambda some: [each(some) for each in passes],
            "DetectZoo, the four that it has": detectzoo(
                ("binoculars", roles),
                ("dna_detectllm", roles),
                ("irm", {"instruct_model": GPT2, "base_model": SECOND}),
                ("fast_detectgpt", own | {"reference_model_name": SECOND}),
            ),
        }
        race("Five two-model detectors", pair, few, tokens)


if __name__ == "__main__":
    main()
