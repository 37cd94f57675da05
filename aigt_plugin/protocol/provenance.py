"""Records what a reader must know to trust or repeat a result."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from aigt_plugin.detectors.collection import DetectorCollection, Variant
from aigt_plugin.results.provenance import (
    SCORER_FORMAT,
    DecompositionRecord,
    ScorerProvenance,
    VariantRecord,
)
from aigt_plugin.settings import Settings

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


def scorer_provenance(collection: DetectorCollection) -> ScorerProvenance:
    return ScorerProvenance(
        **run_facts(collection),
        version=SCORER_FORMAT,
        notes=collection.notes,
        detectors={v.label: variant_record(VariantRecord, v) for v in collection.variants},
    )


def run_facts(collection: DetectorCollection) -> dict[str, Any]:
    """The fields of a `Provenance` that describe the package, the settings and the backbone."""
    record: dict[str, Any] = {
        "aigt_plugin": version("aigt-plugin"),
        "settings": collection.settings.as_json(),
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


def variant_record[R: VariantRecord](kind: type[R], variant: Variant, **fields: Any) -> R:
    """A detector may record anything. A fact whose key the record needs goes under `detector_`."""
    facts, described = variant.detector.provenance, variant.described()
    shared = {"normalize", "fitted_on", "borrowed", "unfitted"}
    clashing = facts.keys() & kind.model_fields.keys() - shared

    def build() -> R:
        kept = {key: value for key, value in described.items() if key not in clashing}
        moved = {f"detector_{key}": facts[key] for key in facts if key in clashing}
        identity = {"name": variant.detector.name} | {
            key: described[key] for key in ("parameters", "length")
        }
        return kind.model_validate(kept | moved | identity | fields)

    try:
        return build()
    except ValidationError as error:
        clashing |= facts.keys() & {fault["loc"][0] for fault in error.errors()}
        return build()


def decomposition_record(
    variant: Variant, variants: Sequence[Variant]
) -> DecompositionRecord | None:
    """How a variant's score splits in two, if its base is among `variants`, on the same tokens."""
    if (declared := variant.detector.decomposition) is None:
        return None
    settings = variant.detector.settings
    for base in variants:
        if (
            base.detector.name == declared.base
            and (base.length, base.detector.normalizes)
            == (variant.length, variant.detector.normalizes)
            and all(settings.value_of(path) == value for path, value in base.parameters.items())
        ):
            return DecompositionRecord.model_validate(
                {
                    "base": base.label,
                    "slope": declared.slope(settings.as_json()),
                    "sign": variant.sign,
                    "base_sign": base.sign,
                    "title": declared.title or f"{declared.base_title} and {declared.term_title}",
                    "base_title": declared.base_title,
                    "term_title": declared.term_title,
                    "defaults": _defaults(settings, list(variant.parameters)),
                }
            )
    return None


def _defaults(settings: Settings, paths: Sequence[str]) -> dict[str, Any]:
    defaults = {}
    for path in paths:
        section, _, name = path.rpartition(".")
        field = type(settings.value_of(section) if section else settings).model_fields[name]
        if not field.is_required():
            defaults[path] = to_jsonable_python(field.get_default(call_default_factory=True))
    return defaults


def seen_held_out(
    seen: Sequence[Mapping[str, Sequence[str]]], held_out: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """By facet, the values that a fold holds out and a borrowed model was trained on."""
    overlap = {}
    for facet, values in held_out.items():
        known = {_plain(value) for facets in seen for value in facets.get(facet, ())}
        if both := [value for value in values if _plain(value) in known]:
            overlap[facet] = both
    return overlap


def _plain(name: str) -> str:
    plain = re.sub(r"[\W_]", "", name.lower())
    return _SAME.get(plain, plain)
