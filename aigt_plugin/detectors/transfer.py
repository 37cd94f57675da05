"""Sends a collection of detectors to another process, without its models and caches."""

import io
import pickle
from dataclasses import dataclass
from typing import Any

import cloudpickle

from aigt_plugin.detectors.catalog import detector_class, file_reference
from aigt_plugin.detectors.collection import DetectorCollection
from aigt_plugin.detectors.configuration import read_settings
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.engine.statistics import register
from aigt_plugin.errors import AigtError
from aigt_plugin.settings import Settings


@dataclass(frozen=True)
class Packed:
    """The settings, the detectors' code, and what they have learnt."""

    settings: dict[str, Any]
    files: dict[str, tuple[str, str]]
    """By detector, its reference and the module that its file gave."""
    code: bytes
    """The other detectors and their statistics, which may have been defined in a notebook."""
    learnt: dict[str, bytes]
    """By label, the attributes of each detector that has been trained."""
    heads: dict[str, str]
    """By source, the digest of each head that the settings name."""


def pack(collection: DetectorCollection) -> Packed:
    settings, files, code = collection.settings, {}, {}
    for kind in settings.detector_classes:
        if reference := file_reference(kind):
            files[kind.name] = reference, kind.__module__
        else:
            code[kind.name] = kind, list(kind.statistics().values())
    sections = {kind.section() for kind in settings.detector_classes}
    written = {
        name: value
        for name, value in settings.as_json(exclude_unset=True).items()
        if name in sections or name in type(read_settings()).model_fields
    }
    learnt = {}
    for label, detector in collection.detectors.items():
        if detector.training_record:
            _Pickler(file := io.BytesIO()).dump(vars(detector))
            learnt[label] = file.getvalue()
    return Packed(written, files, cloudpickle.dumps(code), learnt, _head_digests(collection))


def _head_digests(collection: DetectorCollection) -> dict[str, str]:
    heads = (head for detector in collection.detectors.values() for head in detector.given_heads)
    return {head.source: head.config.weights_sha256 for head in heads}


def unpack(packed: Packed, resources: Resources) -> DetectorCollection:
    """The detectors that have no `training_record` are still to be made ready."""
    kinds = {}
    for name, (reference, module) in packed.files.items():
        kinds[name] = detector_class(reference)
        if kinds[name].__module__ != module:
            raise AigtError(f"{reference} has been edited since it was loaded. Make a new Scorer.")
    for name, (kind, statistics) in pickle.loads(packed.code).items():
        kinds[name] = kind
        for statistic in statistics:
            register(statistic)
    written = dict(packed.settings)
    if "detectors" in written:
        written["detectors"] = [kinds.get(name, name) for name in written["detectors"]]
    collection = DetectorCollection(read_settings(written), resources)
    for source, _ in packed.heads.items() - _head_digests(collection).items():
        raise AigtError(f"The head {source} has changed since it was loaded. Make a new Scorer.")
    for label, attributes in packed.learnt.items():
        detector = collection.detectors[label]
        unpickler = pickle.Unpickler(io.BytesIO(attributes))
        unpickler.persistent_load = vars(detector).__getitem__  # type: ignore[method-assign]
        vars(detector).update(unpickler.load())
    return collection


class _Pickler(cloudpickle.Pickler):
    """Leaves out the settings and resources, for which the new detector has its own."""

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, Settings | Resources):
            return "settings" if isinstance(value, Settings) else "resources"
        return None
