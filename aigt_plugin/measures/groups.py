"""Groups of rows, chosen by facet, and the human rows that each group is set against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote

import numpy as np

from aigt_plugin.measures import raid, roc
from aigt_plugin.measures.roc import OperatingPoint, Ranked

if TYPE_CHECKING:
    from pandas import Series

Where = Mapping[str, Sequence[str]]


class Facet:
    """A column as codes into its sorted values. A missing value is the empty string."""

    def __init__(self, column: Series) -> None:
        codes, found = column.factorize()
        names = [*map(str, found), ""] if (codes < 0).any() else [*map(str, found)]
        self.values = {name: code for code, name in enumerate(sorted(set(names)))}
        recoded = np.array([self.values[name] for name in names], np.min_scalar_type(len(names)))
        self.codes = recoded[codes]

    def has(self, values: Sequence[str], rows: np.ndarray) -> np.ndarray:
        wanted = np.zeros(len(self.values), dtype=bool)
        wanted[[self.values[value] for value in values if value in self.values]] = True
        return wanted.take(self.codes.take(rows))

    def split(self, texts: Ranked) -> dict[str, Ranked]:
        """The rows of each value that occurs among `texts`."""
        codes = self.codes.take(texts.rows)
        order, sizes = codes.argsort(kind="stable"), np.bincount(codes, minlength=len(self.values))
        return {
            value: texts[order[end - size : end]]
            for value, size, end in zip(self.values, sizes, sizes.cumsum(), strict=True)
            if size
        }


class Pool:
    """Rows of one class, from which groups are chosen."""

    def __init__(self, ranked: Ranked, facets: Mapping[str, Facet]) -> None:
        self.all, self._facets = ranked, facets
        self._slices: dict[str, dict[str, Ranked]] = {}
        self._last: list[tuple[tuple[str, Sequence[str]], Ranked]] = []

    def slices(self, facet: str) -> dict[str, Ranked]:
        """One pass serves all of a facet's values, however many it has."""
        if facet not in self._slices:
            self._slices[facet] = self._facets[facet].split(self.all)
        return self._slices[facet]

    def select(self, where: Where) -> Ranked:
        # Neighbouring cells tend to start with the same conditions, so the last steps are kept.
        chosen = self.all
        for depth, condition in enumerate(where.items()):
            if depth >= len(self._last) or self._last[depth][0] != condition:
                self._last[depth:] = [(condition, self._narrow(chosen, *condition))]
            chosen = self._last[depth][1]
        return chosen

    def _narrow(self, texts: Ranked, facet: str, values: Sequence[str]) -> Ranked:
        if not texts:
            return texts
        if texts is self.all and len(values) == 1:
            return self.slices(facet).get(values[0]) or Ranked(texts.rows[:0], texts.scores[:0])
        return texts[self._facets[facet].has(values, texts.rows).nonzero()[0]]


class PlainTable:
    """One detector's scores. A group is judged on its own ROC curve."""

    def __init__(
        self, is_machine: np.ndarray, scores: np.ndarray, facets: Mapping[str, Facet]
    ) -> None:
        self.facets = facets
        self.machines = Pool(Ranked.of(scores, is_machine), facets)
        self.humans = Pool(Ranked.of(scores, ~is_machine), facets)
        self.unscored = Pool(Ranked.of(np.zeros(len(scores)), np.isnan(scores)), facets)
        self.operating_points: dict[tuple[str, float], OperatingPoint] = {}
        self._is_machine = is_machine

    def negatives(self, where: Where) -> Ranked:
        """The humans that meet every condition which some human meets."""
        return self.humans.select(
            {facet: values for facet, values in where.items() if self._fits_humans(facet, values)}
        )

    def strata(self, group: Group, target: float) -> list[tuple[Ranked, OperatingPoint]]:
        point = self.operating_points[group.name, target] = roc.best_point(group.negatives, target)
        return [(group.machines, point)]

    def _fits_humans(self, facet: str, values: Sequence[str]) -> bool:
        # Humans with no score count: what a group is set against must not vary by detector.
        unscored = self.unscored.select({facet: values})
        return (
            bool(self.humans.select({facet: values})) or not self._is_machine[unscored.rows].all()
        )


class RaidTable(PlainTable):
    """RAID's protocol: each domain has one threshold, set on its unattacked human rows."""

    def negatives(self, where: Where) -> Ranked:
        return self.humans.select({"domain": where["domain"]} if "domain" in where else {})

    def strata(self, group: Group, target: float) -> list[tuple[Ranked, OperatingPoint]]:
        scored = self.machines.slices("domain") | self.humans.slices("domain")
        domains = sorted(scored.keys() & group.where.get("domain", scored))
        # Every domain is searched before any is refused, so that all their rates get reported.
        found = {domain: self._point(domain, target) for domain in domains}
        points = {domain: raid.accepted(point, domain) for domain, point in found.items()}
        return [(machines, points[domain]) for domain, machines in group.machines_by_domain.items()]

    def _point(self, domain: str, target: float) -> OperatingPoint | None:
        key = slice_name("domain", domain), target
        if key not in self.operating_points:
            clean = self.humans.select({"domain": [domain], "attack": ["none"]})
            if not clean:
                return None
            self.operating_points[key] = raid.search(clean, target)
        return self.operating_points[key]


@dataclass(frozen=True)
class Group:
    """The rows that meet `where`. The whole table has the empty name."""

    table: PlainTable
    name: str
    where: Where
    flagged: np.ndarray

    @cached_property
    def machines(self) -> Ranked:
        return self.table.machines.select(self.where)

    @cached_property
    def machines_by_domain(self) -> dict[str, Ranked]:
        if len(domains := self.where.get("domain", ())) == 1:
            return {domains[0]: self.machines}
        return self.table.facets["domain"].split(self.machines)

    @cached_property
    def humans(self) -> Ranked:
        return self.table.humans.select(self.where)

    @cached_property
    def unscored(self) -> Ranked:
        return self.table.unscored.select(self.where)

    @cached_property
    def negatives(self) -> Ranked:
        return self.table.negatives(self.where)

    @cached_property
    def confusion(self) -> dict[str, int]:
        tp, fp = (int(self.flagged[texts.rows].sum()) for texts in (self.machines, self.humans))
        return {"tp": tp, "fn": len(self.machines) - tp, "fp": fp, "tn": len(self.humans) - fp}


@lru_cache
def slice_name(facet: str, value: str) -> str:
    """`facet=value`, with URL escapes for whatever would break a table or an lm-eval key."""
    return f"{_escape(facet).replace('=', '%3D')}={_escape(value)}"


def _escape(text: str) -> str:
    escaped = "".join(
        quote(char, errors="surrogatepass") if char in "%,|" or not char.isprintable() else char
        for char in text
    )
    # lm-eval takes any key that holds this word for a standard error.
    return escaped.replace("_stderr", "%5Fstderr")
