"""Groups of rows, chosen by facet, and the human rows that each group is set against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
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

    def __init__(self, column: "Series") -> None:
        codes, found = column.factorize()
        names = [*map(str, found), ""] if (codes < 0).any() else [*map(str, found)]
        self.values = {name: code for code, name in enumerate(sorted(set(names)))}
        self.codes = np.array([self.values[name] for name in names], dtype=np.int32)[codes]

    def has(self, values: Sequence[str], rows: np.ndarray) -> np.ndarray:
        wanted = np.zeros(len(self.values), dtype=bool)
        wanted[[self.values[value] for value in values if value in self.values]] = True
        return wanted[self.codes[rows]]


class Pool:
    """Rows of one class, indexed so that choosing a group costs about the group's size."""

    def __init__(self, ranked: Ranked, facets: Mapping[str, Facet]) -> None:
        self.all, self._facets = ranked, facets
        self._places: dict[str, dict[str, np.ndarray]] = {}
        for name, facet in facets.items():
            codes = facet.codes[ranked.rows]
            ends = np.bincount(codes, minlength=len(facet.values)).cumsum()
            parts = np.split(np.argsort(codes, kind="stable"), ends)[:-1]
            self._places[name] = dict(zip(facet.values, parts, strict=True))

    def count(self, facet: str, values: Sequence[str]) -> int:
        return sum(map(len, self._parts(facet, values)))

    def select(self, where: Where) -> Ranked:
        if not where:
            return self.all
        narrowest, *others = sorted(where, key=lambda facet: self.count(facet, where[facet]))
        parts = self._parts(narrowest, where[narrowest])
        places = np.sort(np.concatenate([np.empty(0, dtype=int), *parts]), kind="stable")
        for facet in others:
            places = places[self._facets[facet].has(where[facet], self.all.rows[places])]
        return self.all[places]

    def _parts(self, facet: str, values: Sequence[str]) -> list[np.ndarray]:
        index = self._places[facet]
        return [index[value] for value in set(values) if value in index]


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

    def strata(self, group: "Group", target: float) -> list[tuple[Ranked, OperatingPoint]]:
        point = self.operating_points[group.name, target] = roc.best_point(group.negatives, target)
        return [(group.machines, point)]

    def _fits_humans(self, facet: str, values: Sequence[str]) -> bool:
        # Humans with no score count: what a group is set against must not vary by detector.
        unscored = self.unscored.select({facet: values})
        return self.humans.count(facet, values) > 0 or not self._is_machine[unscored.rows].all()


class RaidTable(PlainTable):
    """RAID's protocol: each domain has one threshold, set on its unattacked human rows."""

    def negatives(self, where: Where) -> Ranked:
        return self.humans.select({"domain": where["domain"]} if "domain" in where else {})

    def strata(self, group: "Group", target: float) -> list[tuple[Ranked, OperatingPoint]]:
        facet = self.facets["domain"]
        domains = [
            domain
            for domain in dict.fromkeys(group.where.get("domain", facet.values))
            if self.machines.count("domain", [domain]) or self.humans.count("domain", [domain])
        ]
        # Every domain is searched before any is refused, so that all their rates get reported.
        points = {domain: self._point(domain, target) for domain in domains}
        codes = facet.codes[group.machines.rows]
        return [
            (group.machines[codes == facet.values[domain]], raid.accepted(point, domain))
            for domain, point in points.items()
        ]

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
