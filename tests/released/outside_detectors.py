"""Another package's detectors, written as docs/adding-a-detector.md showed at commit 00c93e8."""

from collections import Counter

import numpy as np

from aigt_plugin.detectors import TextDetector, TokenDetector, detector

LOADS = []
"""One item for each call of a `make` function that was given to `resources.shared`."""


@detector(machine_is="high", needs=["rank"])
def top1_share(tokens, settings):
    """The share of tokens that were the model's first choice."""
    return (tokens.rank == 1).double().mean()


@detector(machine_is="low", needs=["log_prob", "log_temp_norm", "log_top_mass", "rank"])
def tempered(tokens, settings):
    """TempTest's terms and the top-k mass, at the tokens that rank within k."""
    within = tokens.rank <= settings.topk.k
    if not within.any():
        return None
    slope = 1 / settings.temperature - 1
    return (tokens.log_temp_norm - slope * tokens.log_prob + tokens.log_top_mass)[within].mean()


@detector(machine_is="high", needs=["hidden", "middle"], threshold=0, stepped=True)
def state_change(tokens, settings):
    """How far the second half of the blocks moves the first channel."""
    return (tokens.hidden - tokens.columns["middle"])[:, 0].mean()


def _load_stop_words():
    LOADS.append("stop words")
    return {"the", "and", "of"}


class WordOdds(TokenDetector):
    """The mean log-probability, plus the log odds of the text's words in the training rows."""

    name = "word_odds"
    machine_is = "high"
    needs = ("log_prob",)
    learns = True
    must_be_trained = True
    stepped = True

    def fit(self, stages):
        stop_words = self.resources.shared(("word_odds", "stop words"), _load_stop_words)
        rows = stages[-1].train
        self._counts = Counter(), Counter()
        for text, label in zip(rows.texts, rows.labels, strict=True):
            self._counts[label].update(word for word in text.split() if word not in stop_words)
        self.provenance["training_rows"] = len(rows.texts)
        self.provenance["validation_rows"] = len(stages[-1].valid.texts)

    def score(self, records, texts):
        return [
            float(record.log_prob.mean()) / self.settings.temperature + self._log_odds(text)
            for record, text in zip(records, texts, strict=True)
        ]

    def _log_odds(self, text):
        human, machine = self._counts
        return np.mean([np.log((machine[word] + 1) / (human[word] + 1)) for word in text.split()])


class Variety(TextDetector):
    """The share of distinct words, among the first `max_tokens`."""

    name = "variety"
    machine_is = "low"

    def score(self, texts):
        limit = self.settings.max_tokens
        words = [text.split() for text in texts]
        kept = [text[:limit] for text in words]
        return (
            np.array([len(set(text)) / len(text) if len(text) > 1 else np.nan for text in kept]),
            np.array([len(text) for text in kept]),
            np.array([len(text) > limit for text in words]),
        )
