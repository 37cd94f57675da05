"""Trains one detector as `aigt train` does, and opens its head again."""

from pathlib import Path
from tempfile import TemporaryDirectory

from aigt_plugin import Scorer
from aigt_plugin.detectors.heads import read_heads
from aigt_plugin.detectors.saving import save_heads
from aigt_plugin.protocol.training import train


class Trained:
    """A fitted detector, with the `config.json` that its head has."""

    def __init__(self, stages, settings, resources):
        self._collection = train(stages, settings, resources)
        (self.detector,) = self._collection.detectors.values()
        with TemporaryDirectory() as folder:
            self.config = self.save(Path(folder)).config

    def save(self, folder):
        (head,) = save_heads(self._collection, folder)
        return head


def read_head(source):
    (head,) = read_heads(source)
    return head


def network_of(folder, backbone):
    name = read_head(folder).config.detector
    return Scorer(backbone, detectors=name, head=folder).collection.detectors[name].network
