"""The rows that one selection names."""

import random
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from aigt_plugin.corpora import FileSpec, Library, Rows
from aigt_plugin.corpora.rows import HUMAN, MACHINE, Mask
from aigt_plugin.corpora.sampling import uniform
from aigt_plugin.corpora.sources import local_places
from aigt_plugin.protocol.spec import Selection, Split, TaskSpec, Values


@dataclass(frozen=True)
class Catalogue:
    """A task's files, opened through the run's library."""

    spec: TaskSpec
    library: Library
    base: Path | None

    def files(self, selection: Selection) -> list[FileSpec]:
        files = [self.spec.files[name] for name in selection.file or ()]
        # Rows that are declared dependent must not be parted either.
        cluster = None if self.spec.derive else self.spec.report.cluster
        return [
            file.model_copy(update={"document": file.document or cluster})
            if file.format == "table"
            else file
            for file in files
        ]

    def formats(self, selection: Selection) -> set[str]:
        return {file.format for file in self.files(selection)}

    def is_local(self, file: FileSpec) -> bool:
        return any(map(Path.is_file, local_places(file, self.base)))

    def open(self, file: FileSpec) -> Rows:
        return self.library.open(file, base=self.base, facets=self.spec.facets())

    def rows(self, selection: Selection) -> Rows:
        files = self.files(selection)
        return Rows.join([self._chosen(self.open(file), selection) for file in files])

    def _chosen(self, rows: Rows, selection: Selection) -> Rows:
        keep = matching(rows, selection.where)
        for facet, values in selection.exclude.items():
            keep &= ~matching(rows, {facet: values})
        if selection.part:
            keep &= in_part(rows, self.spec.split, selection.part)
        if selection.count_as_human:
            rows = _relabelled(rows, matching(rows, selection.count_as_human))
        if selection.humans_up_to is not None:
            domain = rows.facet("domain")
            number = domain.groupby(domain, observed=True).cumcount().to_numpy()
            keep &= (rows.labels == MACHINE) | (number <= selection.humans_up_to)
        if selection.balance_seed is not None:
            humans = np.flatnonzero(keep & (rows.labels == HUMAN)).tolist()
            random.Random(selection.balance_seed).shuffle(humans)
            keep[humans[int(keep.sum()) - len(humans) :]] = False
        chosen = rows.select(keep)
        return chosen.rewritten(_one_line) if selection.one_line else chosen


def _one_line(text: str) -> str:
    return " ".join(text.split())


def matching(rows: Rows, values: Values) -> Mask:
    mask = np.ones(len(rows), bool)
    for facet, wanted in values.items():
        mask &= rows.facet(facet).isin(wanted).to_numpy()
    return mask


def in_part(rows: Rows, split: Split, part: str) -> Mask:
    place = uniform(rows.documents, split.seed, "split")
    edges = [split.test, split.test + split.valid]
    return np.digitize(place, edges) == ("test", "valid", "train").index(part)


def _relabelled(rows: Rows, human: Mask) -> Rows:
    facets = rows.facets.copy()
    for name in facets.columns.intersection(["generator", "family"]):
        facets[name] = facets[name].astype(str).mask(human, "human").astype("category")
    return replace(rows, labels=np.where(human, np.int8(HUMAN), rows.labels), facets=facets)
