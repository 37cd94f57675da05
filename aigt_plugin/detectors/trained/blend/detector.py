"""The detector `blend`: two linear models of style, and the backbone's likelihood."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
from scipy.sparse import csr_array
from torch.nn.functional import layer_norm
lazy from sklearn.linear_model import LogisticRegression

from aigt_plugin.detectors.base import TokenDetector, TrainingRead
from aigt_plugin.detectors.batched import prefix
from aigt_plugin.detectors.heads import WEIGHTS
from aigt_plugin.detectors.trained.blend.rule import Rule
from aigt_plugin.detectors.trained.ngram.model import NgramModel, presence
from aigt_plugin.detectors.training_data import Labelled, Stage, require_both_classes
from aigt_plugin.detectors.zero_shot.one_pass import fast_detectgpt
from aigt_plugin.engine import MIDDLE, TokenStats

logger = logging.getLogger(__name__)

# Of each class, the most rows that go through the backbone. Words are counted in every row.
_PROBE_ROWS, _VALID_ROWS = 6000, 300
_L2_PENALTY = 30.0
# With fewer, a standard deviation is often out by more than a quarter.
_FEWEST_HUMANS = 10


class Blend(TokenDetector):
    """High if a text's style is a machine's, or if its style and likelihood together are."""

    name = "blend"
    needs = ("log_prob", "entropy", "variance", MIDDLE)
    natural_threshold = 0
    normalizes = learns = must_be_trained = True
    built_in_head = Path(__file__).parent / "builtin"

    _words: NgramModel
    _probe: np.ndarray
    """A weight for each channel of the mean state."""
    rule: Rule

    def training_reads(self, stages: Sequence[Stage]) -> Iterator[TrainingRead]:
        require_both_classes(stages[-1].valid.labels, "blend's validation set")
        for stage in stages:
            yield TrainingRead(_sample(stage.train, _PROBE_ROWS), frozenset([MIDDLE]))
        yield TrainingRead(_sample(stages[-1].valid, _VALID_ROWS), self.columns)

    def fit(self, stages: Sequence[Stage]) -> None:
        """The rows of all stages are learnt from together."""
        *samples, valid = (read.rows for read in self.training_reads(stages))
        self._fit_probe(samples)
        texts = (text for stage in stages for text in stage.train.texts)
        labels = np.concatenate([stage.train.labels for stage in stages])
        self._words = NgramModel.fit(self._ngrams(texts), labels, seed=self.settings.seed)
        scored = {
            index: self.experts([record], [valid.texts[index]])[0]
            for index, record in self.records(valid.texts)
        }
        rows = sorted(scored)
        require_both_classes(valid.labels[rows], "blend's validation set")
        if (humans := np.sum(valid.labels[rows] == 0)) < _FEWEST_HUMANS:
            logger.warning(
                "blend weighs its three scores by their spread among human validation texts, and "
                "has only %d. Its scores are unreliable with fewer than %d.",
                humans,
                _FEWEST_HUMANS,
            )
        self.rule = Rule.fit(np.array([scored[row] for row in rows]), valid.labels[rows])

    def _fit_probe(self, samples: Sequence[Labelled]) -> None:
        states, labels = [], []
        for rows in samples:
            records = self.features.stream(rows.texts, [MIDDLE])
            means = {index: _mean_state(record) for index, record in records if len(record)}
            states += [means[index] for index in sorted(means)]
            labels += rows.labels[sorted(means)].tolist()
        require_both_classes(np.array(labels), "The training set")
        spread = np.std(states, axis=0).clip(1e-6)
        regression = LogisticRegression(alpha=_L2_PENALTY, class_weight="balanced", max_iter=1000)
        regression.fit((states - np.mean(states, axis=0)) / spread, labels)
        self._probe = regression.coef_[0] / spread

    def save(self, folder: Path) -> None:
        arrays = self._words.to_arrays() | self.rule._asdict() | {"probe": self._probe}
        safetensors.numpy.save_file(arrays, folder / WEIGHTS)

    def load(self, folder: Path) -> None:
        arrays = safetensors.numpy.load((folder / WEIGHTS).read_bytes())
        self._words, self._probe = NgramModel.from_arrays(arrays), arrays["probe"]
        self.rule = Rule(*(arrays[name] for name in Rule._fields))

    def score(self, records: Sequence[TokenStats], texts: Sequence[str]) -> np.ndarray:
        return self.rule.score(self.experts(records, texts))

    def experts(self, records: Sequence[TokenStats], texts: Sequence[str]) -> np.ndarray:
        """[texts, 3]: the scores of the words, of the mean state, and of Fast-DetectGPT."""
        likelihood = fast_detectgpt.implementation()
        return np.column_stack(
            [
                self._words.logits(self._ngrams(texts)),
                [_mean_state(record) @ self._probe for record in records],
                [float(likelihood(record)) for record in records],
            ]
        )

    def _ngrams(self, texts: Iterable[str]) -> csr_array:
        most = self.settings.max_tokens
        return presence((prefix(text, most) for text in texts), most)


def _mean_state(record: TokenStats) -> np.ndarray:
    """The first token's state is the model's attention sink, and says nothing of the text."""
    states = record.columns[MIDDLE][1:]
    return layer_norm(states, states.shape[1:]).mean(0).cpu().double().numpy()


def _sample(rows: Labelled, most: int) -> Labelled:
    """Each class's rows with the lowest hashes, so that folds which share rows share features."""
    order = np.argsort(rows.contents, kind="stable")
    chosen = [order[rows.labels[order] == label][:most] for label in (0, 1)]
    return rows.take(np.sort(np.concatenate(chosen)))
