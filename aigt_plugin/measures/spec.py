"""The `report:` block of a task."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from aigt_plugin.errors import AigtError
from aigt_plugin.measures.catalog import MEASURES
from aigt_plugin.schema import Schema


def _one_or_many(given: Any) -> Any:
    values = given if isinstance(given, list | tuple) else [given]
    if any(isinstance(value, bool) for value in values):
        raise ValueError('YAML reads a bare yes or no as a truth value; write "yes" or "no"')
    return [str(value) if isinstance(value, int) else value for value in values]


def _require_known(kind: str, names: Iterable[str], valid: Iterable[str]) -> None:
    known = list(valid)
    if unknown := [name for name in dict.fromkeys(names) if name not in known]:
        raise AigtError(
            f"unknown {kind} {', '.join(map(repr, unknown))}; "
            f"the valid ones are {', '.join(map(str, known)) or 'none'}"
        )


def _usable_in_keys(name: str) -> str:
    if "_stderr" in name or not name or not all(c.isalnum() or c in "_.-" for c in name):
        raise ValueError(f"{name!r} may hold only letters, digits, _, . and -, and not _stderr")
    return name


Words = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Name = Annotated[str, AfterValidator(_usable_in_keys)]


class Summary(Schema):
    """The mean or median of some cells' figures, less that of other cells."""

    of: Words = Field(min_length=1)
    minus: Words = ()
    by: Literal["mean", "median"] = "mean"


class ReportSpec(Schema):
    """What a task reports: over all rows, and for each slice, cell and summary."""

    measures: Words = ("auroc", "avg_recall", "human_recall", "machine_recall")
    protocol: Literal["plain", "raid"] = "plain"
    slices: Words = ()
    cells: dict[Name, dict[str, Words]] = Field(default_factory=dict)
    summaries: dict[Name, Summary] = Field(default_factory=dict)
    slice_measures: Words | None = None
    cluster: str | None = None

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        self._check_measures()
        for name, summary in self.summaries.items():
            _require_known("cell", summary.of + summary.minus, self.cells)
            if name in self.cells:
                raise ValueError(f"{name!r} names both a cell and a summary")
        return self

    @property
    def group_measures(self) -> tuple[str, ...]:
        """The measures of slices, cells and summaries."""
        if self.slice_measures is not None:
            return self.slice_measures
        return ("recall_at_5fpr",) if self.protocol == "raid" else self.measures

    @property
    def selecting_facets(self) -> tuple[str, ...]:
        """The facets by which rows get chosen."""
        protocol = ("domain", "attack") if self.protocol == "raid" else ()
        in_cells = (facet for where in self.cells.values() for facet in where)
        return tuple(dict.fromkeys((*protocol, *self.slices, *in_cells)))

    def check(self, facet_names: Iterable[str]) -> None:
        """Refuse a measure or a facet that does not exist, before any text is scored."""
        self._check_measures()
        cluster = () if self.cluster is None else (self.cluster,)
        _require_known("facet", self.selecting_facets + cluster, facet_names)

    def _check_measures(self) -> None:
        _require_known("measure", (*self.measures, *self.group_measures), MEASURES)
