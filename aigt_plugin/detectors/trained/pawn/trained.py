"""The head for a stage of training: the one already in the cache, or a new one."""

import copy
import hashlib
import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from aigt_plugin.detectors.base import Labelled, Stage, counted, require_both_classes, stage_digest
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.detectors.trained.pawn.head import CONFIG, FORMAT_VERSION, Head, HeadConfig
from aigt_plugin.detectors.trained.pawn.kinds import NETWORKS, new_network
from aigt_plugin.detectors.trained.pawn.network import HeadNetwork
from aigt_plugin.detectors.trained.pawn.training import Lesson, Trainer
from aigt_plugin.errors import AigtError
from aigt_plugin.files import locked
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features
from aigt_plugin.store.manifest import short_digest

logger = logging.getLogger(__name__)

_RECORDED_FACETS = ("domain", "generator", "family", "language", "attack")

# The lowest hashes are a random sample, enough to notice a test set among the training rows.
_RECORDED_TEXTS = 256
_SURELY_TWO_TOKENS = 256


class Request:
    """One stage of training, addressed by everything that its result depends on."""

    def __init__(
        self,
        detector: Any,
        stage: Stage,
        start: Head | None,
        settings: Settings,
        resources: Resources,
    ) -> None:
        require_both_classes(stage.train.labels, "The training set")
        self.detector, self.stage, self.start, self.settings = detector, stage, start, settings
        self.features: Features = resources.features(settings)
        self.width = self.features.engine.width(NETWORKS[detector].needs)
        cache, store = resources.cache(settings), self.features.store
        self.folder: Path | None = None
        if cache is not None and store is not None:
            recipe = [settings.training.model_dump(), settings.seed]
            rows = [store.folder.name, stage_digest(stage, settings.max_tokens)]
            # Facets can weigh the rows, and the same texts may come with others.
            if (kind := NETWORKS[detector]).weighs_by_facets:
                weights = [kind.row_weights(each) for each in (stage.train, stage.valid)]
                rows.append(hashlib.sha256(np.concatenate(weights).tobytes()).hexdigest())
            address = [
                FORMAT_VERSION,
                detector,
                recipe,
                rows,
                start and start.config.weights_sha256,
            ]
            self.folder = cache / "heads" / f"{detector}-{short_digest(address)}"

    def cached(self) -> Head | None:
        if self.folder is None or not (self.folder / CONFIG).exists():
            return None
        try:
            head = Head.load(self.folder)
        except AigtError as error:
            logger.warning("%s It is trained again.", error)
            return None
        # The same texts may have come from another file, with other facets.
        last = head.config.stages[-1]
        return self._described(head.network, last["training"], last["unscored"])

    def head(self) -> Head:
        """Of several processes that want the same head, one trains it and the others wait."""
        with locked(self.folder) if self.folder else nullcontext():
            return self.cached() or self._train()

    def _train(self) -> Head:
        stage = self.stage
        usable = Lesson(self._scorable(stage.train), self._scorable(stage.valid), stage.epochs)
        require_both_classes(
            usable.train.labels, "Without its empty and one-token texts, the training set"
        )
        rows = usable.train
        if both := len(np.intersect1d(*(rows.contents[rows.labels == label] for label in (0, 1)))):
            logger.warning("%d training texts are labelled both human and machine.", both)
        if len(np.unique(usable.valid.labels)) < 2:
            logger.warning("The validation rows lack a class, so the last epoch is kept.")
        if self.start:
            network = copy.deepcopy(self.start.network)
        else:
            network = new_network(self.detector, self.width, self.settings.seed)
        for part in (usable.train, usable.valid):
            self.features.fill(part.texts, network.needs)
        resume = self.folder and self.folder / "training.checkpoint"
        trainer = Trainer(network, usable, self.features, self.settings)
        if not self.start:
            trainer.prepare()
        done = trainer.train(resume)
        head = self._described(network, done, len(stage.train.labels) - len(rows.labels))
        try:
            if self.folder is not None and resume is not None:
                head.save(self.folder)
                resume.unlink(missing_ok=True)
        except OSError as error:
            logger.warning("The trained head cannot be kept: %s", error)
        return head

    def _scorable(self, rows: Labelled) -> Labelled:
        encode = self.features.engine.backbone.encode
        return rows.take(
            [
                at
                for at, text in enumerate(rows.texts)
                if len(text) > _SURELY_TWO_TOKENS or len(encode([text], 2)[0].ids) == 2
            ]
        )

    def _described(self, network: HeadNetwork, training: dict[str, Any], unscored: int) -> Head:
        engine, stage, before = self.features.engine, self.stage, self.start and self.start.config
        lowest = np.union1d(stage.train.contents, stage.valid.contents)[:_RECORDED_TEXTS]
        record = {
            "train": counted(stage.train),
            "valid": counted(stage.valid),
            "unscored": unscored,
            "some_texts": " ".join(f"{each:016x}" for each in lowest),
            "precision": engine.precision,
            "max_tokens": engine.max_tokens,
            "normalize": self.settings.normalize,
            "training": training,
        }
        config = HeadConfig(
            detector=self.detector,
            width=self.width,
            backbone=engine.backbone.name,
            revision=engine.backbone.revision,
            identity=engine.identity,
            seen=_seen(stage, before.seen if before else {}),
            stages=[*(before.stages if before else []), record],
        )
        return Head.of(config, network)


def _seen(stage: Stage, before: dict[str, list[str]]) -> dict[str, list[str]]:
    seen = {facet: set(values) for facet, values in before.items()}
    for rows in (stage.train, stage.valid):
        for facet in _RECORDED_FACETS:
            if facet in rows.facets:
                seen.setdefault(facet, set()).update(map(str, rows.facets[facet].unique()))
    return {facet: sorted(values - {""}) for facet, values in seen.items() if values - {""}}
