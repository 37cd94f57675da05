"""Trains a detector outside any benchmark run."""

from collections.abc import Sequence

from aigt_plugin.corpora import Stage
from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.collection import DetectorCollection
from aigt_plugin.detectors.training_data import require_both_classes
from aigt_plugin.detectors.variants import learns, reads_backbone
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.plan import Plan
from aigt_plugin.settings import Settings


def require_learner(settings: Settings) -> None:
    if not learns(settings):
        raise AigtError(
            "Only a detector that learns has a head to train, and the setting head is used "
            "frozen. To go on from a head, give it as init_head."
        )
    for kind in settings.detector_classes:
        if kind.learns:
            kind.require_savable()


def train(stages: Sequence[Stage], settings: Settings, resources: Resources) -> DetectorCollection:
    """The detectors that `settings` name, fitted."""
    require_learner(settings)
    if not stages:
        raise AigtError("There are no rows to train on.")
    for stage in stages:
        what = f"The training set from {stage.train.provenance['file']}"
        require_both_classes(stage.train.labels, what)
    collection = DetectorCollection(settings, resources)
    with resources.scratch():
        if reads_backbone(settings):
            plan = Plan(resources.features(settings))
            plan.add_training(collection, stages)
            plan.run(advice="To shorten it: --train-limit N samples the rows.")
        collection.fit(stages)
    return collection
