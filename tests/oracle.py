"""The published formulas in float64, on a model's own logits, one text at a time."""

import copy

import numpy as np
import torch
from scipy.special import log_softmax

COLUMNS = [
    "log_prob",
    "repeat_log_prob",
    "max_log_prob",
    "entropy",
    "variance",
    "rank",
    "rank_quantile",
    "top_p",
    "log_temp_norm@0.8",
    "log_temp_norm@1.3",
    "log_top_mass@50",
]


def widened(model):
    return model if model.dtype == torch.float32 else copy.deepcopy(model).float()


# Logits closer than this may swap places by rounding.
TIE = 2e-4


@torch.no_grad()
def statistics(model, ids, margin=0.0):
    """With a `margin`, a token counts as likelier than the target only by that many nats more."""
    logits = model(input_ids=torch.tensor([ids], device=model.device)).logits[0, -len(ids) :]
    log_p = log_softmax(logits.double().cpu().numpy(), axis=-1)[:-1]
    p, rows = np.exp(log_p), np.arange(len(ids) - 1)
    observed = log_p[rows, ids[1:]]
    mean = (p * log_p).sum(1)
    likelier, at_least = log_p > observed[:, None] + margin, log_p >= observed[:, None] + margin
    likelier[rows, ids[1:]], at_least[rows, ids[1:]] = False, True
    return {
        "log_prob": observed,
        "repeat_log_prob": log_p[rows, ids[:-1]],
        "max_log_prob": log_p.max(1),
        "entropy": -mean,
        "variance": (p * log_p**2).sum(1) - mean**2,
        "rank": 1 + likelier.sum(1),
        "rank_quantile": at_least.mean(1),
        "top_p": (p * at_least).sum(1),
        "log_temp_norm@0.8": np.log((p ** (1 / 0.8)).sum(1)),
        "log_temp_norm@1.3": np.log((p ** (1 / 1.3)).sum(1)),
        "log_top_mass@50": np.log(np.sort(p, axis=1)[:, -50:].sum(1)),
    }


def assert_engine_matches(engine, texts, reference=None):
    reference = reference or widened(engine.backbone.model)
    records = dict(engine.run(texts, COLUMNS))
    for index, text in enumerate(texts):
        ids = engine.backbone.tokenizer(text, split_special_tokens=True)["input_ids"][
            : engine.max_tokens
        ]
        assert records[index].ids.tolist() == ids
        least, most = (statistics(reference, ids, margin) for margin in (TIE, -TIE))
        for name in COLUMNS:
            actual = records[index].columns[name][:-1].numpy()
            expected = actual.clip(least[name], most[name])
            close = {"rank": (0, 0), "rank_quantile": (1e-6, 0)}.get(name, (2e-4, 5e-4))
            np.testing.assert_allclose(actual, expected, *close, err_msg=name)
