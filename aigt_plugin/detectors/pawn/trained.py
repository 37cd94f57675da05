"""The head for a stage of training: the one already in the cache, or a new one."""

import copy
import logging
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from aigt_plugin.detectors.base import Labelled, Stage, require_both_classes, stage_digest
from aigt_plugin.detectors.pawn.head import CONFIG, FORMAT_VERSION, Head, HeadConfig
from aigt_plugin.detectors.pawn.network import new_network
from aigt_plugin.detectors.pawn.training import Trainer
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.errors import AigtError
from aigt_plugin.files import locked
from aigt_plugin.settings import Settings
from aigt_plugin.store import Features
from aigt_plugin.store.manifest import short_digest

logger = logging.getLogger(__name__)

_RECORDED_FACETS = ("domain", "generator", "family", "language", "attack")


class Request:
    """One stage of training, addressed by everything that its result depends on."""

    def __init__(
        self,
        detector: str,
        stage: Stage,
        start: Head | None,
        settings: Settings,
        resources: Resources,
    ) -> None:
        require_both_classes(stage.train.labels, "The training set")
        self.detector, self.stage, self.start, self.settings = detector, stage, start, settings
        self.features: Features = resources.features(settings)
        cache, store = resources.cache(settings), self.features.store
        self.folder: Path | None = None
        if cache is not None and store is not None:
            recipe = [settings.training.model_dump(), settings.seed]
            rows = [store.folder.name, stage_digest(stage, settings.max_tokens)]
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
            return Head.load(self.folder)
        except AigtError as error:
            logger.warning("%s It is trained again.", error)
            return None

    def head(self) -> Head:
        """Of several processes that want the same head, one trains it and the others wait."""
        with locked(self.folder) if self.folder else nullcontext():
            return self.cached() or self._train()

    def _train(self) -> Head:
        engine, stage, start = self.features.engine, self.stage, self.start
        width = engine.networks[0].width
        network = (
            copy.deepcopy(start.network)
            if start
            else new_network(self.detector, width, self.settings.seed)
        )
        resume = self.folder and self.folder / "training.checkpoint"
        record = {
            "train": _described(stage.train),
            "valid": _described(stage.valid),
            "precision": engine.precision,
            "max_tokens": engine.max_tokens,
            "training": Trainer(network, stage, self.features, self.settings).train(resume),
        }
        config = HeadConfig.model_validate(
            {
                "detector": self.detector,
                "width": width,
                "backbone": engine.backbone.name,
                "revision": engine.backbone.revision,
                "identity": asdict(engine.identity),
                "seen": _seen(stage, start.config.seen if start else {}),
                "stages": [*(start.config.stages if start else []), record],
            }
        )
        head = Head.of(config, network)
        try:
            if self.folder is not None and resume is not None:
                head.save(self.folder)
                resume.unlink(missing_ok=True)
        except OSError as error:
            logger.warning("The trained head cannot be kept: %s", error)
        return head


def _described(rows: Labelled) -> dict[str, object]:
    machine = int(rows.labels.sum(dtype=int))
    return {**rows.provenance, "human": len(rows.labels) - machine, "machine": machine}


def _seen(stage: Stage, before: dict[str, list[str]]) -> dict[str, list[str]]:
    seen = {facet: set(values) for facet, values in before.items()}
    for rows in (stage.train, stage.valid):
        for facet in _RECORDED_FACETS:
            if facet in rows.facets:
                seen.setdefault(facet, set()).update(map(str, rows.facets[facet].unique()))
    return {facet: sorted(values - {""}) for facet, values in seen.items() if values - {""}}
