"""Reads a user's settings: the run-wide ones, and the parameters that each detector declares."""

import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError, create_model
from pydantic.fields import FieldInfo

from aigt_plugin.detectors.base import Detector
from aigt_plugin.detectors.catalog import BUILT_IN, GROUPS, detector_class, relative_to
from aigt_plugin.errors import AigtError
from aigt_plugin.schema import Schema
from aigt_plugin.settings import Settings

Kinds = tuple[type[Detector], ...]


def read_settings(*layers: Any, origin: str = "settings") -> Settings:
    """Later layers win, name by name, inside the nested settings too. None unsets a name."""
    merged: dict[str, Any] = {}
    known: list[type[Detector]] = []
    for layer in layers:
        if not isinstance(layer, Mapping | None):
            raise AigtError(f"{origin}: expected names with values, got {layer!r}")
        for name, value in (layer or {}).items():
            if isinstance(value, Mapping) and isinstance(merged.get(name), Mapping):
                value = {**merged[name], **value}
            merged[name] = value
        # A layer may have parameters for a detector that a later one leaves out.
        if layer and layer.get("detectors") is not None:
            names, kinds = _resolved(layer["detectors"])
            merged["detectors"] = names
            known += kinds
    if merged.get("detectors") is None:
        kinds = _resolved(Settings.model_fields["detectors"].default)[1]
    schema = _settings_schema(kinds, tuple(known))
    fields = schema.model_fields
    merged = {k: v for k, v in merged.items() if v is not None or k not in fields}

    swept = {}
    for section in fields.keys() - Settings.model_fields.keys():
        config: Any = fields[section].annotation
        if isinstance(parameters := merged.get(section), Mapping):
            for name in parameters.keys() & config.model_fields.keys():
                if values := _sweep(config.model_fields[name], parameters[name]):
                    swept[f"{section}.{name}"] = values
                    merged[section] = {**merged[section], name: values[0]}
    settings = schema.parse(merged, origin)

    def validated(path: str, value: Any) -> Any:
        section, _, name = path.partition(".")
        return schema.parse(merged | {section: merged[section] | {name: value}}, origin).value_of(
            path
        )

    return settings.sweeping(
        {path: tuple(validated(path, v) for v in swept[path]) for path in sorted(swept)}
    )


def from_folder(layer: Any, folder: Path | None) -> Any:
    """A task's settings, in which the files of detectors are looked for beside its YAML first."""
    if folder is None or not isinstance(layer, Mapping) or layer.get("detectors") is None:
        return layer
    return {**layer, "detectors": [relative_to(r, folder) for r in _as_list(layer["detectors"])]}


def _as_list(references: Any) -> Sequence[Any]:
    many = hasattr(references, "__iter__") and not isinstance(references, str | type | os.PathLike)
    return list(references) if many else [references]


def _resolved(references: Any) -> tuple[list[str], Kinds]:
    """The names of the detectors and groups, and the class of each detector once."""
    names, kinds = [], dict[str, type[Detector]]()
    for reference in _as_list(references):
        group = GROUPS.get(reference) if isinstance(reference, str) else None
        for kind in map(detector_class, group or [reference]):
            if kinds.setdefault(kind.name, kind) is not kind:
                raise AigtError(f"Two different detectors are called {kind.name}. Rename one.")
        names.append(reference if group else kind.name)
    return names, tuple(kinds.values())


@lru_cache(maxsize=64)
def _settings_schema(kinds: Kinds, others: Kinds) -> type[Settings]:
    """`Settings` with a section for every built-in detector, and for these, that has parameters."""
    built_in = {
        k.section(): k.config_class for k in map(detector_class, BUILT_IN) if k.config_class
    }
    sections: dict[str, type[Schema]] = dict(built_in)
    for kind in (*others, *kinds):
        if (config := kind.config_class) is not None:
            section = kind.section()
            taken = section in Settings.model_fields or hasattr(Settings, section)
            if taken or section.startswith("_") or built_in.get(section, config) is not config:
                raise AigtError(
                    f"The parameters of {kind.name} cannot be the setting {section!r}, as that "
                    "name is taken. Rename the detector."
                )
            sections[section] = config
    fields: dict[str, Any] = {
        section: (config, Field(default_factory=dict, validate_default=True))
        for section, config in sections.items()
    }
    schema = create_model("Settings", __base__=Settings, **fields)
    schema.detector_classes = kinds
    schema.needs_float32 = any(
        kind.stepped or any(statistic.stepped for statistic in kind.statistics().values())
        for kind in kinds
    )
    return schema


def _sweep(field: FieldInfo, value: Any) -> list[Any] | None:
    """The values to sweep over, if `value` is a list and the parameter itself is not one."""
    if isinstance(value, str) and "," in value:  # A flag, such as --mine.q 0.25,0.5
        values = value.split(",")
    elif isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1:
        values = value.tolist() if hasattr(value, "tolist") else list(value)
    else:
        return None
    annotation: Any = Annotated[field.annotation, field]
    try:
        TypeAdapter(annotation).validate_python(value)
    except ValidationError:
        return values
    return None
