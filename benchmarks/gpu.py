"""The engine against the PAWN paper's way on a GPU, with random weights and 32-512 tokens.

    python benchmarks/gpu.py

The paper's way is padded batches of 16 in file order and a full log-softmax, for PAWN's five
metrics and hidden states. It runs on the checkpoint's own type. Needs only torch and transformers.
"""

import time

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from aigt_plugin.engine import HIDDEN, Backbone, Engine
from aigt_plugin.engine.backbone import Encoded

LLAMA_1B = {
    "vocab_size": 128256,
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "tie_word_embeddings": True,
}
SHAPES = {
    "GPT-2": ("gpt2", {}, torch.float32),
    "Llama-3.2-1B": ("llama", LLAMA_1B, torch.bfloat16),
}
COLUMNS = ["entropy", "max_log_prob", "log_prob", "rank_quantile", "top_p", HIDDEN]
TEXTS = 1024


@torch.inference_mode()
def papers_way(model, texts):
    for start in range(0, len(texts), 16):
        rows = [torch.tensor(text.ids) for text in texts[start : start + 16]]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).cuda()
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        out = model(ids, attention_mask=mask.cuda(), output_hidden_states=True, use_cache=False)
        log_p = out.logits[:, :-1].float().log_softmax(-1)
        p, observed = log_p.exp(), log_p.gather(-1, ids[:, 1:, None])
        likelier = log_p >= observed
        metrics = [-(p * log_p).sum(-1), log_p.amax(-1), observed[..., 0]]
        torch.stack([*metrics, likelier.float().mean(-1), (p * likelier).sum(-1)]).cpu()
        del out, log_p, p, likelier


def ours(engine, texts):
    for _ in engine.run_encoded(texts, COLUMNS):
        pass


def measure(work, subject, texts):
    """Tokens a second and peak bytes, weights included, after a pass that warms up and compiles."""
    work(subject, texts)
    torch.cuda.synchronize()
    torch.cuda.reset_peak_memory_stats()
    start = time.perf_counter()
    work(subject, texts)
    torch.cuda.synchronize()
    rate = sum(len(text.ids) for text in texts) / (time.perf_counter() - start)
    return rate, torch.cuda.max_memory_allocated()


def main():
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, {TEXTS} texts")
    for name, (kind, sizes, dtype) in SHAPES.items():
        config, random = AutoConfig.for_model(kind, **sizes), np.random.default_rng(0)
        with torch.device("cuda"):
            model = AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
        lengths = random.integers(32, 513, TEXTS)
        texts = [Encoded(random.integers(0, config.vocab_size, n).tolist(), False) for n in lengths]
        paper = measure(papers_way, model, texts)
        rows = {"the paper's way": paper}
        for precision, compiled in (("float32", False), ("bfloat16", False), ("bfloat16", True)):
            engine = Engine(Backbone(model, None), precision=precision)
            engine.compiled = compiled
            rows[precision + ", compiled" * compiled] = measure(ours, engine, texts)
            del engine
        for way, (rate, peak) in rows.items():
            print(
                f"{name:13} {way:19} {rate:10,.0f} tokens/s {rate / paper[0]:5.1f}x "
                f"{peak / 1e9:6.2f} GB {peak / paper[1]:5.2f}x",
                flush=True,
            )
        del model


if __name__ == "__main__":
    main()
