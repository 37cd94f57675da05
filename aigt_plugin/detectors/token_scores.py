"""A detector's values for the tokens of a text, with the characters that each one covers."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from aigt_plugin.detectors.base import TokenDetector
from aigt_plugin.errors import AigtError
from aigt_plugin.normalize import normalize


@dataclass(frozen=True)
class TokenScores:
    """The scored tokens of one text, which are all but the first."""

    text: str
    """The text as the detector read it: normalised, if the detector normalises."""
    offsets: list[tuple[int, int]]
    """Each token's start and end in `text`."""
    ids: list[int]
    values: list[float]


def token_scores(detector: TokenDetector, texts: Sequence[str]) -> list[TokenScores] | None:
    """None for a detector that scores only whole texts."""
    backbone = detector.resources.backbone
    texts = [normalize(text) for text in texts] if detector.normalizes else texts
    scores = [TokenScores(text, [], [], []) for text in texts]
    for index, record in detector.records(texts):
        if (values := detector.score_tokens(record)) is None:
            return None
        if len(values) != len(record):
            raise AigtError(
                f"{detector.name} must give a value for each token but the first. "
                f"For {len(record)} such tokens it gave {len(values)}."
            )
        offsets = backbone.offsets(texts[index])[1 : len(record.ids)]
        scores[index] = TokenScores(texts[index], offsets, record.ids[1:].tolist(), list(values))
    return scores


@dataclass(frozen=True)
class TokenWeights:
    """For each text, its scored tokens with their weights, of which an average token has 1."""

    texts: list[list[tuple[str, float]]]

    def by_position(self) -> list[float]:
        pairs = ((at, weight) for text in self.texts for at, (_, weight) in enumerate(text))
        return list(_means(pairs, 1).values())

    def by_token(self, min_count: int = 10) -> dict[str, float]:
        """The tokens seen at least `min_count` times, heaviest first."""
        means = _means((pair for text in self.texts for pair in text), min_count)
        return dict(sorted(means.items(), key=lambda pair: -pair[1]))


def _means[K: Hashable](pairs: Iterable[tuple[K, float]], min_count: int) -> dict[K, float]:
    groups = defaultdict(list)
    for key, weight in pairs:
        groups[key].append(weight)
    return {key: fmean(group) for key, group in groups.items() if len(group) >= min_count}
