"""PAWN and its relatives: each is a small network on the frozen backbone's record."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.torch
import torch

from aigt_plugin.cache import CacheEntry
from aigt_plugin.detectors.base import Legend, TokenDetector
from aigt_plugin.detectors.heads import WEIGHTS
from aigt_plugin.detectors.trained.pawn.network import (
    Batch,
    HeadNetwork,
    HiddenOnly,
    MetricsOnly,
    Weighted,
)
from aigt_plugin.detectors.trained.pawn.plus import Experts
from aigt_plugin.detectors.trained.pawn.training import Splits, Trainer, Training
from aigt_plugin.detectors.trained.staged import StagedLearner
from aigt_plugin.detectors.training_data import Labelled, Stage, require_both_classes, stage_digest
from aigt_plugin.engine import TokenStats

logger = logging.getLogger(__name__)

_BUILT_IN = Path(__file__).parent / "builtin"
_SURELY_TWO_TOKENS = 256


class _NetworkDetector(StagedLearner, TokenDetector):
    natural_threshold = 0
    config_class, config_name = Training, "training"
    network_class: ClassVar[type[HeadNetwork]]
    network: HeadNetwork

    def __init_subclass__(cls) -> None:
        cls.needs = cls.network_class.needs

    def save(self, folder: Path) -> None:
        (folder / WEIGHTS).write_bytes(self._serialised())

    def load(self, folder: Path) -> None:
        self.network = self._new_network().eval()
        self.network.load_state_dict(safetensors.torch.load((folder / WEIGHTS).read_bytes()))

    @torch.inference_mode()
    def score(self, records: Sequence[TokenStats], texts: Sequence[str]) -> list[float]:
        device = self.resources.device
        return self.network.to(device)(Batch.of(records, self.needs, device)).tolist()

    def epochs(self, stage: Stage) -> int:
        return stage.epochs or self.config.epochs

    def fit(self, stages: Sequence[Stage]) -> None:
        super().fit(stages)
        self.provenance["heads"] = [
            {
                "source": "trained by this task",
                "backbone": self.resources.backbone.name,
                "sha256": hashlib.sha256(self._serialised()).hexdigest(),
            }
        ]

    def stage_key(self, stage: Stage) -> list[Any] | None:
        if (store := self.features.store) is None:
            return None
        parts = (stage.train, stage.valid)
        rows = [store.folder.name, digest := stage_digest(stage, self.settings.max_tokens)]
        # Facets can weigh the rows, and the same texts may come with others.
        if self.network_class.weighs_by_facets:
            weights = np.concatenate([self.network_class.row_weights(part) for part in parts])
            rows.append(hashlib.sha256(weights.tobytes()).hexdigest())
        # Format 1 also holds heads that read a spelt special token as that token.
        spelt = self.resources.backbone.spells_special_token
        if self.resources.shared(
            ("spells a special token", digest),
            lambda: any(spelt(text) for part in parts for text in part.texts),
        ):
            rows.append("special tokens as text")
        return [[self.config.model_dump(), self.settings.seed], rows]

    def train_stage(self, stage: Stage, entry: CacheEntry) -> dict[str, Any]:
        usable = Splits(self._scorable(stage.train), self._scorable(stage.valid), stage.epochs)
        rows = usable.train
        require_both_classes(rows.labels, "Without its empty and one-token texts, the training set")
        if both := len(np.intersect1d(*(rows.contents[rows.labels == label] for label in (0, 1)))):
            logger.warning("%d training texts are labelled both human and machine.", both)
        if len(np.unique(usable.valid.labels)) < 2:
            logger.warning("The validation rows lack a class, so the last epoch is kept.")
        for part in (usable.train, usable.valid):
            self.features.fill(part.texts, self.needs)
        if is_new := not hasattr(self, "network"):
            self.network = self._new_network()
        trainer = Trainer(self.network, usable, self.features, self.settings)
        if is_new:
            trainer.prepare()
        log = trainer.train(entry)
        return {"unscored": len(stage.train.labels) - len(rows.labels), "training": log}

    def _new_network(self) -> HeadNetwork:
        return self.network_class.seeded(self.features.engine.width(self.needs), self.settings.seed)

    def _serialised(self) -> bytes:
        return safetensors.torch.save({k: v.cpu() for k, v in self.network.state_dict().items()})

    def _scorable(self, rows: Labelled) -> Labelled:
        encode = self.resources.backbone.encode
        return rows.take(
            [
                index
                for index, text in enumerate(rows.texts)
                if len(text) > _SURELY_TWO_TOKENS or len(encode([text], 2)[0].ids) == 2
            ]
        )


class Pawn(_NetworkDetector):
    """The logit of a small network that weighs each token's metrics by its hidden states."""

    name, network_class, built_in_head = "pawn", Weighted, _BUILT_IN / "pawn"
    weighs_tokens = True
    legend = Legend(
        title="PAWN's weights",
        meaning="How much attention the PAWN detector pays to a token, for either side. "
        "The average is 1.",
        edges=(0.75, 1.25, 2),
        bins={
            "under 0.75": "none",
            "about 1": "#f3eefb",
            "over 1.25": "#ddcdf5",
            "over 2": "#c0a3ec",
        },
    )
    network: Weighted

    @torch.inference_mode()
    def score_tokens(self, record: TokenStats) -> list[float]:
        """Each token's mean weight over the gates, times the text's length."""
        device = self.resources.device
        weights = self.network.to(device).weights(Batch.of([record], self.needs, device))
        return (weights.mean(1) * len(record)).tolist()


class PawnPlus(_NetworkDetector):
    """The logit of two linear experts on a middle layer's states and on surprise in context."""

    name, network_class, built_in_head = "pawn_plus", Experts, _BUILT_IN / "pawn_plus"
    normalizes = stepped = True


class PawnMetricsOnly(_NetworkDetector):
    """PAWN without its weights: features of the metrics, averaged over tokens."""

    name, network_class = "pawn_mpn", MetricsOnly


class PawnHiddenOnly(_NetworkDetector):
    """PAWN without its metrics: features of the hidden states, averaged over tokens."""

    name, network_class = "pawn_hsff", HiddenOnly
