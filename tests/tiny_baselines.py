"""Small random encoders and mask fillers, and labelled texts that are easy to tell apart."""

import importlib.util
import sys

import numpy as np
import pytest
import tiny
import torch
import transformers
from tokenizers import processors

from aigt_plugin.engine.probe import PASSAGES

WORDS = " ".join(PASSAGES[:4]).split()


def _save(folder, auto, config, tokenizer, seed):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        auto.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def encoder(folder, head="ForSequenceClassification", kind="roberta", seed=0, **changes):
    """Its tokenizer pads and cuts on the left, and states no limit. The model's is 128 tokens."""
    tokenizer = tiny.tokenizer(padding_side="left", truncation_side="left")
    tokenizer.add_special_tokens({"pad_token": "<pad>"})
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        f"{tiny.END} $A {tiny.END}", special_tokens=[(tiny.END, 0)]
    )
    sizes = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "initializer_range": 0.3,
        "max_position_embeddings": 128 + (kind == "roberta") * (tokenizer.pad_token_id + 1),
        "pad_token_id": tokenizer.pad_token_id,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    config = transformers.AutoConfig.for_model(kind, **(sizes | changes))
    return _save(folder, getattr(transformers, f"AutoModel{head}"), config, tokenizer, seed)


def filler(folder, seed=0):
    tokenizer = tiny.tokenizer()
    tokenizer.add_tokens([f"<extra_id_{number}>" for number in range(100)], special_tokens=True)
    config = transformers.T5Config(
        vocab_size=len(tokenizer) + 12,
        d_model=16,
        d_kv=8,
        d_ff=16,
        num_layers=1,
        num_heads=2,
        decoder_start_token_id=0,
        eos_token_id=0,
    )
    return _save(folder, transformers.AutoModelForSeq2SeqLM, config, tokenizer, seed)


def prose(words, seed=0):
    return " ".join(np.random.default_rng(seed).choice(WORDS, words))


def labelled(count, seed=0):
    """A quarter are machine texts, which draw on other words than the human ones."""
    random = np.random.default_rng(seed)
    words = (["my", "old", "dog", "ran", "off"], ["THE", "KEY", "PLAYS", "VITAL", "ROLE"])
    labels = [int(row % 4 == 0) for row in range(count)]
    return [" ".join(random.choice(words[k], random.integers(5, 10))) for k in labels], labels


def counting(monkeypatch, owner, name):
    """The arguments of every later call of a method."""
    calls, original = [], getattr(owner, name)

    def recorded(self, *given, **named):
        calls.append(given)
        return original(self, *given, **named)

    monkeypatch.setattr(owner, name, recorded)
    return calls


def detectzoo():
    """The peer's text detectors. Its own `__init__` would need every image and audio library."""
    if "detectzoo" not in sys.modules:
        spec = importlib.util.find_spec("detectzoo") or pytest.skip("no detectzoo")
        sys.modules["detectzoo"] = importlib.util.module_from_spec(spec)
    importlib.import_module("detectzoo.datasets")  # In another order its imports are circular.
    importlib.import_module("detectzoo.detectors.text")
    return importlib.import_module("detectzoo.core.registry")


def run_task(folder, model, settings, count=60):
    """lm-eval's figures for a task of the user's own, on `labelled` texts."""
    import lm_eval
    import pandas as pd
    from lm_eval.tasks import TaskManager

    for seed, name in enumerate(("train", "test")):
        texts, labels = labelled(count, seed)
        texts = [f"{text} {text} {text}" for text in texts]
        table = {"text": texts, "label": [("human", "ai")[label] for label in labels]}
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
    (folder / "own.yaml").write_text(
        "task: own\nclass: !function aigt_plugin.harness.task.DetectionTask\n"
        "files: {train: train.csv, test: test.csv}\nreport: {measures: [auroc, avg_recall]}\n"
    )
    tasks = TaskManager(
        include_path=str(folder), include_defaults=False, metadata={"aigt": settings}
    )
    results = lm_eval.simple_evaluate(
        model="hf",
        model_args={"pretrained": model},
        device="cpu",
        tasks=["own"],
        task_manager=tasks,
    )
    return {key.removesuffix(",none"): value for key, value in results["results"]["own"].items()}
