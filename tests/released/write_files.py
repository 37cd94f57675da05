"""Writes v1/: the files that commit 00c93e8 stores, and the numbers that it gives.

Run it with an install of that commit, on Python 3.11 and torch 2.13:

    python tests/released/write_files.py

Never run it with a later commit, to make a test pass: users hold files like these.
"""

import json
import os
import shutil
import sys
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import numpy as np
import programs
import torch
from lm_eval.loggers import EvaluationTracker
from programs import BACKBONE, SECOND_BACKBONE, aigt
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

V1 = Path(__file__).resolve().with_name("v1")
# Calibrations and results record full paths, so they are written in a folder that names nobody.
NEUTRAL = Path("/tmp/aigt-v1")

END = "<|endoftext|>"
WORDS = """
the and of a to in was it with for on at by from then but under over near after before ferry fog
heron rope tide boat gull net pier salt wind rain lamp bell crew deck sail wave rock sand apple pear
plum bee root leaf wall gate shed path seed soil frost sun moss oven flour egg milk bread pot spoon
waited lifted stood fell ran held kept made took gave found left came went grew broke slow cold warm
old new small wide dark bright quiet early late again still never often morning night
"""
CLASS = "class: !function aigt_plugin.harness.task.DetectionTask"
FILES = "files: {train: ../texts/train.jsonl, test: ../texts/test.jsonl}"
TASK_FILES = {
    "sweep": f"""{FILES}
settings:
  detectors: [temptest, log_likelihood]
  temperature: [0.7, 0.8]
  lengths: [10, 30]
report: {{measures: [auroc, avg_recall]}}""",
    "by_domain": """files: {rows: ../texts/train.jsonl}
leave_one_out: domain
settings: {detectors: [temptest, gltr]}
report: {measures: [auroc, avg_recall]}""",
    "harbour": f"""{FILES}
test: {{where: {{domain: harbour}}}}
settings: {{detectors: [pawn_plus, fast_detectgpt]}}
report: {{measures: [auroc, avg_recall], slices: [generator]}}""",
    "orchard": f"""{FILES}
train: {{exclude: {{domain: orchard}}}}
test: {{where: {{domain: orchard}}}}
settings: {{detectors: [pawn_plus, fast_detectgpt]}}
report: {{measures: [auroc, avg_recall]}}""",
    "two_stages": f"""{FILES}
train: {{exclude: {{domain: kitchen}}}}
finetune: {{train: {{where: {{domain: kitchen}}}}, epochs: 1}}""",
}
GROUP = "group: both_domains\ntask: [harbour, orchard]\nmetadata: {aigt_average: weighted}\n"


def write_backbones():
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=600, special_tokens=[END], initial_alphabet=alphabet, show_progress=False
    )
    core.train_from_iterator([f" {word}" for word in WORDS.split()], trainer)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, eos_token=END, bos_token=END)
    sizes = {"n_embd": 32, "n_layer": 2, "n_head": 2, "n_positions": 256}
    config = GPT2Config(
        vocab_size=len(tokenizer), initializer_range=0.3, bos_token_id=0, eos_token_id=0, **sizes
    )
    for seed, folder in enumerate([SECOND_BACKBONE, BACKBONE]):
        torch.manual_seed(seed)
        model = GPT2LMHeadModel(config).eval()
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return model, tokenizer


def write_texts(model, tokenizer):
    random = np.random.default_rng(0)
    word_ids = tokenizer.convert_tokens_to_ids([f"Ġ{word}" for word in WORDS.split()])

    @torch.no_grad()
    def text(length, greedy_share=0.0):
        """Random words, of which a share are the backbone's favourite."""
        ids = [int(random.choice(word_ids))]
        while len(ids) < length:
            if random.random() < greedy_share:
                ids.append(word_ids[model(torch.tensor([ids])).logits[0, -1, word_ids].argmax()])
            else:
                ids.append(int(random.choice(word_ids)))
        return tokenizer.decode(ids).strip() + "."

    def labelled_rows(count):
        """The classes overlap, so that the metric values are not all 1."""
        for index in range(count):
            generator = ["human", "gpt2", "human", "chatgpt"][index % 4]
            is_human = generator == "human"
            yield {
                "text": text(random.integers(32, 56), 0 if is_human else random.uniform(0, 0.4)),
                "label": "human" if is_human else "machine",
                "domain": ["harbour", "orchard", "kitchen"][index % 3],
                "generator": generator,
            }

    documents = [
        text(50),
        text(55, 0.9),
        text(48, 0.15),
        f"{text(60)} {text(70, 0.9)}",
        f"“{text(25)}”\n\n{text(25)}  Zero\u200bwidth.",
        " ".join(map(str, range(1000, 1020))),
        text(8),
        "a",
    ]
    tables = {
        "train": labelled_rows(72),
        "test": labelled_rows(48),
        "references": [{"text": text(random.integers(45, 80))} for _ in range(30)],
        "documents": [{"text": document} for document in documents],
        "end_of_text": [{"text": f"{text(20)} {END} {text(20)}"}],
    }
    Path("texts").mkdir()
    for name, rows in tables.items():
        Path(f"texts/{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_tasks():
    Path("tasks").mkdir()
    for name, body in TASK_FILES.items():
        Path(f"tasks/{name}.yaml").write_text(f"task: {name}\n{CLASS}\n{body}\n")
    Path("tasks/both_domains.yaml").write_text(GROUP)


def write_heads():
    plus = f"--detector pawn_plus --model {BACKBONE}"
    for name, arguments in {
        "pawn": f"texts/train.jsonl --model {BACKBONE} --training.epochs 2",
        "plus": f"texts/train.jsonl {plus}",
        "two-stages": f"tasks/two_stages.yaml {plus}",
        "tuned": f"texts/test.jsonl {plus} --init-head heads/plus",
        "second-plus": f"texts/train.jsonl --detector pawn_plus --model {SECOND_BACKBONE}",
    }.items():
        aigt(f"train {arguments} --device cpu --precision float32 -o heads/{name}")


def write_calibrations():
    tiny = f"--model {BACKBONE} --precision float32 --detector"
    for name, arguments in {
        "temptest": f"{tiny} temptest --temperature 0.6",
        "topk_test": f"{tiny} topk_test --topk.k 300 --topk.min_run 3",
        "binoculars": f"{tiny} binoculars --second-model {SECOND_BACKBONE}",
        "pawn_plus": f"{tiny} pawn_plus --head heads/plus",
        "tempered": f"{tiny} tempered --temperature 0.7 --topk.k 100",
        "gpt2": "",
    }.items():
        output = f"calibrations/{name}.json"
        aigt(f"calibrate texts/references.jsonl {arguments} --fpr 0.05 --device cpu -o {output}")


def write_results(task):
    """Save a run as `lm_eval --log_samples --output_path runs` does."""
    tracker = EvaluationTracker(output_path="runs")
    results = programs.run_tasks([task], evaluation_tracker=tracker)
    samples = results.pop("samples")
    del results["pretty_env_info"]  # lm-eval's description of the machine.
    tracker.save_results_aggregated(results=results, samples=samples)
    for name in results["configs"]:
        tracker.save_results_samples(task_name=name, samples=samples[name])
    return programs.metric_values(results)


def write_all():
    programs.install_entry_points(NEUTRAL / "scratch" / "site")
    sys.path.insert(0, str(NEUTRAL / "scratch" / "site"))
    os.environ["AIGT_CACHE_DIR"] = "scratch/cache"
    write_texts(*write_backbones())
    write_tasks()
    write_heads()
    write_calibrations()
    expected = {
        "written_by": {name: version(name) for name in ["aigt-plugin", "torch", "transformers"]},
        "heads": {name: programs.head_scores(name) for name in programs.HEADS},
        "calibrations": {name: programs.verdicts(name) for name in programs.CALIBRATIONS},
        "programs": {program.__name__: program() for program in programs.PROGRAMS},
    }

    os.environ["AIGT_CACHE_DIR"] = "cache"
    for key, table in [("store", "documents"), ("end_of_text", "end_of_text")]:
        texts = programs.column(table)
        expected[key] = {name: programs.stored_scores(name, texts) for name in programs.STORED}
    expected["tasks"] = {task: write_results(task) for task in programs.TASKS}
    aigt("report runs -o report.md")
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    NEUTRAL.mkdir()
    try:
        with chdir(NEUTRAL):
            write_all()
        shutil.rmtree(V1, ignore_errors=True)
        shutil.copytree(NEUTRAL, V1, ignore=shutil.ignore_patterns("scratch", "new.json", "*.lock"))
    finally:
        shutil.rmtree(NEUTRAL)
