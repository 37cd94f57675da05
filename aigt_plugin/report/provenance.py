"""The parts of a result's provenance that the report reads."""

from typing import Any

from pydantic import BaseModel, ValidationError

from aigt_plugin.errors import AigtError
from aigt_plugin.measures import ReportSpec
from aigt_plugin.protocol.spec import Published

NEWEST_FORMAT = 1


class DetectorRecord(BaseModel):
    threshold: float | None
    threshold_rule: str | None
    fitted_on: list[dict[str, Any]]
    counts: dict[str, int]
    group_counts: dict[str, dict[str, int]]
    notes: dict[str, str]


class ClassSizes(BaseModel):
    human: int
    machine: int


class FoldRecord(BaseModel):
    name: str | None
    skipped: str | None
    lacks: str | None
    test: ClassSizes
    texts_cut: int = 0
    detectors: dict[str, DetectorRecord] = {}


class Provenance(BaseModel):
    aigt_plugin: str
    settings: dict[str, Any]
    backbone: str | None = None
    revision: str | None = None
    weights_sha256: str | None = None
    precision: str | None = None
    folds: list[FoldRecord]
    official: bool
    caveats: list[str]
    notes: list[str]
    report: ReportSpec
    published: list[Published]
    citation: str | None


def parse_provenance(given: dict[str, Any], origin: str) -> Provenance:
    version = given["version"]
    if not isinstance(version, int) or version > NEWEST_FORMAT:
        raise AigtError(
            f"{origin} has format version {version!r}, and this aigt-plugin reads up to "
            f"{NEWEST_FORMAT}. Upgrade aigt-plugin."
        )
    try:
        return Provenance.model_validate(given)
    except ValidationError as error:
        raise AigtError(f"{origin}: {first_fault(error)}") from None


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
