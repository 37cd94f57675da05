"""Refusing a mistyped facet or value, with which a fold would train on what it holds out."""

from collections.abc import Sequence

from aigt_plugin.corpora import FileSpec, Rows
from aigt_plugin.corpora.formats import BENCHMARK_VALUES
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.selection import Catalogue
from aigt_plugin.protocol.spec import Selection, Values, merged


def refuse_unknown_values(catalogue: Catalogue, used: Sequence[Selection]) -> None:
    """Check the facets and values that the task names against its files.

    The files of the `used` selections are read. The task's other files are never downloaded, and
    are read only to look for a value that those lack.
    """
    selections = catalogue.spec.selections()
    needed = [file for selection in used for file in catalogue.files(selection)]
    others = [file for selection in selections for file in catalogue.files(selection)]
    files = list(dict.fromkeys([*needed, *filter(catalogue.is_local, others)]))
    for selection in selections:
        if all(file in files for file in catalogue.files(selection)):
            named = merged(selection.where, selection.exclude, selection.count_as_human)
            for facet, values in named.items():
                _refuse_absent(catalogue, files, facet, values)


def refuse_other_spellings(rows: Rows, exclude: Values) -> None:
    """Refuse an exclusion that misses `rows` only because their file spells the value otherwise."""
    for facet, values in exclude.items():
        present = set(rows.facet(facet).cat.categories)
        excluded = {value.casefold(): value for value in values}
        for spelling in sorted(present.difference(values)):
            if value := excluded.get(spelling.casefold()):
                raise AigtError(
                    f"{rows.provenance['file']}: the task excludes the {facet} {value!r}, which "
                    f"this file spells {spelling!r}; list both, or give it one spelling"
                )


def _refuse_absent(
    catalogue: Catalogue, files: Sequence[FileSpec], facet: str, values: Sequence[str]
) -> None:
    known: set[str] = set()
    searched = []
    for file in files:
        rows = catalogue.open(file)
        if facet in rows.facets:
            searched.append(file.name)
            known.update(rows.facets[facet].cat.categories)
            # A sample of a benchmark may lack one of its folds, which then has no rows.
            if not rows.provenance["official"]:
                known.update(BENCHMARK_VALUES.get(file.format, {}).get(facet, ()))
            if known.issuperset(values):
                return
    if not searched:
        catalogue.open(files[0]).facet(facet)  # This raises, and lists the facets.
    unknown = ", ".join(repr(value) for value in values if value not in known)
    raise AigtError(
        f"{', '.join(searched)}: the task names the {facet} {unknown}, "
        f"which no row has; the values are {', '.join(sorted(known - {''})):.300}"
    )
