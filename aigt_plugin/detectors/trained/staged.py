"""Training that is slow enough for the result of each stage to be kept in the cache, as a head."""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from aigt_plugin.cache import CacheEntry
from aigt_plugin.detectors.base import Detector
from aigt_plugin.detectors.fitting import require_suited, training_record
from aigt_plugin.detectors.heads import CONFIG, Head, read_heads, write_head
from aigt_plugin.detectors.training_data import Stage, require_both_classes
from aigt_plugin.errors import AigtError

logger = logging.getLogger(__name__)

# Raise it with any change to training that changes the weights.
_TRAINING_VERSION = 1


class StagedLearner(Detector):
    """A detector that trains one stage at a time. A subclass also has `save` and `load`."""

    learns = must_be_trained = fine_tunes = True
    config_is_recipe = config_is_for_training = True

    @abstractmethod
    def stage_key(self, stage: Stage) -> list[Any] | None:
        """JSON with all that a stage's result depends on, but its starting weights.

        With None, the result is not kept.
        """

    @abstractmethod
    def train_stage(self, stage: Stage, entry: CacheEntry) -> dict[str, Any]:
        """Train on from the present weights, if any, and say what was done.

        `entry` is the place for a checkpoint from which a stopped run can go on.
        """

    def untrained(self, stages: Sequence[Stage]) -> Sequence[Stage]:
        if head := self.init_head:
            require_suited(self, head)
        for index, stage in enumerate(stages):
            if (head := _cached(self._entry(stage, head))) is None:
                return stages[index:]
        return ()

    def fit(self, stages: Sequence[Stage]) -> None:
        """Of several processes that want the same head, one trains it and the others wait."""
        head, keeping = self.init_head, True
        for count, stage in enumerate(stages, 1):
            require_both_classes(stage.train.labels, "The training set")
            entry = self._entry(stage, head, keeping)
            with entry.lock():
                if head := _cached(entry):
                    self.training_logs.append(head.config.stages[-1])
                else:
                    self.training_logs.append(self.train_stage(stage, entry))
                    head = self._keep(entry, stages[:count])
            # Loading what was just trained lets a detector trade its copy for the mapped file.
            if head is not None:
                self.load(head.checked_state())
            keeping = head is not None

    def _entry(self, stage: Stage, start: Head | None, keeping: bool = True) -> CacheEntry:
        root = self.resources.cache(self.settings) if keeping else None
        if root is None or (key := self.stage_key(stage)) is None:
            return CacheEntry(None, "heads", self.name, None)
        start_digest = start and start.config.weights_sha256
        return CacheEntry(
            root, "heads", self.name, [_TRAINING_VERSION, self.name, *key, start_digest]
        )

    def _keep(self, entry: CacheEntry, stages: Sequence[Stage]) -> Head | None:
        if entry.folder is None:
            return None
        try:
            return write_head(self.save, training_record(self, stages), entry.folder)
        except OSError as error:
            entry.give_up(error)
            return None


def _cached(entry: CacheEntry) -> Head | None:
    if entry.folder is None or CONFIG not in entry:
        return None
    try:
        (head,) = read_heads(entry.folder)
        head.checked_state()
    except AigtError as error:
        logger.warning("%s It is trained again.", error)
        return None
    return head
