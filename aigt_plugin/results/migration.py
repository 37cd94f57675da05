"""Reads a task's stored provenance, in today's format or an older one."""

import copy
import re
from collections.abc import Mapping
from typing import Any

from aigt_plugin.errors import AigtError
from aigt_plugin.measures.groups import slice_name
from aigt_plugin.results.labels import variant_label
from aigt_plugin.results.metrics import MetricValues
from aigt_plugin.results.provenance import TASK_FORMAT, TaskProvenance

# Format 1 could sweep only the temperature and the length, and kept them only in the label.
_V1_LABEL = re.compile(r"(.*?)(?:@(\d[\d.]*(?:e[+-]\d+)?))?(?::(\d+))?", re.DOTALL)
# What format 1 left unsaid, by detector. It must not follow later changes to the detectors.
_V1_DECOMPOSITIONS: dict[str, dict[str, Any]] = {
    "temptest": {
        "base": "log_likelihood",
        "sign": -1,
        "base_sign": 1,
        "title": "Likelihood and TempNorm",
        "base_title": "Mean log-likelihood",
        "term_title": "Mean log TempNorm",
        "defaults": {"temperature": 0.8},
    }
}


def read_provenance(stored: Mapping[str, Any], values: MetricValues, origin: str) -> TaskProvenance:
    """`values` are the same task's. `origin` names the file and the task in an error."""
    version = stored["version"]
    if version not in range(1, TASK_FORMAT + 1):
        raise AigtError(
            f"{origin} has format version {version!r}, and this aigt-plugin reads up to "
            f"{TASK_FORMAT}. Upgrade aigt-plugin."
        )
    return TaskProvenance.model_validate(_from_v1(stored, values) if version == 1 else stored)


def _from_v1(stored: Mapping[str, Any], values: MetricValues) -> dict[str, Any]:
    """Adds a fold's `slice`, and a variant's `parameters`, `length` and `decomposition`."""
    provenance: dict[str, Any] = copy.deepcopy(dict(stored)) | {"version": 2}
    for fold in provenance["folds"]:
        if fold["name"] is not None and not fold["skipped"]:
            fold["slice"] = _v1_slice(fold["name"], values)
        variants = fold.get("detectors", {})
        for label, variant in variants.items():
            variant |= _v1_label_parts(label)
            variant.pop("decomposition", None)
            if decomposition := _v1_decomposition(variant, provenance["settings"], variants):
                variant["decomposition"] = decomposition
    return provenance


def _v1_label_parts(label: str) -> dict[str, Any]:
    match = _V1_LABEL.fullmatch(label)
    assert match
    name, temperature, length = match.groups()
    return {
        "name": name,
        "parameters": {"temperature": float(temperature)} if temperature else {},
        "length": int(length) if length else None,
    }


def _v1_decomposition(
    variant: Mapping[str, Any], settings: Mapping[str, Any], variants: Mapping[str, Any]
) -> dict[str, Any] | None:
    if not (facts := _V1_DECOMPOSITIONS.get(variant["name"])):
        return None
    if (base := variant_label(facts["base"], {}, variant["length"])) not in variants:
        return None
    temperature = variant["parameters"].get("temperature", settings["temperature"])
    defaults = {path: facts["defaults"][path] for path in variant["parameters"]}
    return facts | {"base": base, "slope": 1 / temperature - 1, "defaults": defaults}


def _v1_slice(fold_name: str, values: MetricValues) -> str | None:
    """The facet that was left out shows only in the keys, where the folds' own come last."""
    suffix = slice_name("", fold_name)
    for estimates in values.values():
        for metric in reversed(estimates):
            if metric.slice.endswith(suffix):
                return metric.slice.removesuffix(suffix).rpartition("/")[2] + suffix
    return None
