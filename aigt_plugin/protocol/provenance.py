"""What a reader must know to trust or repeat a result."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from aigt_plugin.detectors.collection import DetectorCollection

FORMAT_VERSION = 1

# Benchmarks name one domain or generator in different ways. Both sides are `_plain` spellings.
_SAME = {
    "writing": "wp",
    "gpt35trubo": "chatgpt",
    "gpt35turbo": "chatgpt",
    "gptj6b": "gptj",
    "gptneox20b": "gptneox",
    "gpt2xl": "gpt2",
    "textdavinci003": "davinci",
    "textdavinci002": "davinci",
    "gpt3": "davinci",
    "wikipedia": "wiki",
}


def scorer_provenance(collection: DetectorCollection) -> dict[str, Any]:
    record: dict[str, Any] = {
        "version": FORMAT_VERSION,
        "aigt_plugin": version("aigt-plugin"),
        "settings": collection.settings.as_json(),
        "detectors": {variant.label: variant.described() for variant in collection.variants},
        "notes": list(collection.notes),
    }
    if any(detector.columns for detector in collection.detectors.values()):
        engine = collection.resources.features(collection.settings).engine
        record |= {
            "backbone": engine.backbone.name,
            "revision": engine.backbone.revision,
            "adapter": engine.identity.configuration["adapters"] or None,
            "weights_sha256": engine.identity.weights,
            "device": str(engine.backbone.device),
            "precision": engine.precision,
            "max_tokens": engine.max_tokens,
        }
        if engine.second is not None:
            record["models"] = {
                "scoring (performer)": engine.backbone.name,
                "sampling (observer)": engine.second.name,
            }
            record["second_revision"] = engine.second.revision
            record["second_precision"] = engine.swapped().precision
    return record


def seen_held_out(
    seen: Sequence[Mapping[str, Sequence[str]]], held_out: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """By facet, the values that a fold holds out and a borrowed model was trained on."""
    overlap = {}
    for facet, values in held_out.items():
        known = {_plain(value) for each in seen for value in each.get(facet, ())}
        if both := [value for value in values if _plain(value) in known]:
            overlap[facet] = both
    return overlap


def _plain(name: str) -> str:
    plain = re.sub(r"[\W_]", "", name.lower())
    return _SAME.get(plain, plain)
