"""What a task's YAML declares: its files, the rows that train and test, and what is reported."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from aigt_plugin.corpora.formats import TABLE_FACETS
from aigt_plugin.corpora.sampling import VALID_SHARE
from aigt_plugin.corpora.sources import FileSpec, Words
from aigt_plugin.measures import ReportSpec
from aigt_plugin.results.published import Published
from aigt_plugin.schema import Schema


def _refuse_booleans(written: Any) -> Any:
    if any(
        isinstance(value, bool) for value in (written if isinstance(written, list) else [written])
    ):
        raise ValueError("YAML reads yes, no, on, off, true and false as booleans; quote the value")
    return written


Values = dict[str, Annotated[Words, BeforeValidator(_refuse_booleans)]]
"""Values by facet."""

Share = Annotated[float, Field(gt=0, lt=1)]


class Selection(Schema):
    """Rows of one file or several."""

    file: Words | None = None
    """Names in the catalogue. Unstated: the file named as the role is, or else the only one."""
    where: Values = Field(default_factory=dict)
    """Keep the rows that match on every facet."""
    exclude: Values = Field(default_factory=dict)
    """Drop the rows that match on any facet."""
    part: Literal["train", "valid", "test"] | None = None
    """Keep one part of the task's `split`."""
    humans_up_to: int | None = Field(default=None, ge=0)
    """Number each domain's rows from 0 in file order, and drop the humans past this number."""
    balance_seed: int | None = None
    """Shuffle the humans with Python's `random`, and keep as many as there are machine rows."""
    count_as_human: Values = Field(default_factory=dict)
    """Give the human label to the rows that match on every facet."""
    one_line: bool = False
    """Turn every run of white space in a text, line breaks included, into one space."""


class Split(Schema):
    """Parts of a file, by a hash of each row's source document.

    The seed is the task's and not the run's, so that no run trains on another's test rows.
    """

    valid: Share = 0.1
    test: Share = 0.1
    seed: int = 0

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.valid + self.test >= 1:
            raise ValueError("valid and test must add up to less than 1")
        return self


class StageSpec(Schema):
    """`valid` has the filters of `train` unless it states its own."""

    train: Selection | None = None
    valid: Selection | None = None
    epochs: int | None = Field(default=None, ge=1)


class TaskSpec(StageSpec):
    """A task's YAML, without lm-eval's own keys."""

    files: dict[str, FileSpec] = Field(default_factory=dict)
    test: Selection = Selection()
    finetune: StageSpec | None = None
    split: Split = Split()
    valid_share: Share = VALID_SHARE
    leave_one_out: str | None = None
    held_out: Values = Field(default_factory=dict)
    """What the test rows are meant to be the first sight of, beyond what `train` excludes."""
    settings: dict[str, Any] = Field(default_factory=dict)
    report: ReportSpec = Field(default_factory=ReportSpec)
    derive: dict[str, Any] | None = None
    licence: str | None = None
    citation: str | None = None
    published: tuple[Published, ...] = ()

    @model_validator(mode="after")
    def _names_its_files(self) -> Self:
        if not self.files and self.derive is None:
            raise ValueError("a task needs `files`, such as files: {test: essays.csv}")
        if self.files:
            used = {name for selection in self.selections() for name in selection.file or ()}
            for name, file in self.files.items():
                if file.format == "table" and name not in used:
                    raise ValueError(
                        f"nothing uses the file {name!r}. Call it train, valid (beside a train) "
                        "or test, or name it in a selection's `file`"
                    )
        return self

    @model_validator(mode="after")
    def _holds_out_known_facets(self) -> Self:
        # Its values cannot be checked: they may be those of any data that a head was trained on.
        if unknown := self.held_out.keys() - {*TABLE_FACETS, *self.facets()}:
            raise ValueError(
                f"held_out: unknown facet {min(unknown)!r}; "
                "a head records its domain, generator, family, language and attack"
            )
        return self

    def reporting(self, measures: tuple[str, ...], slices: tuple[str, ...]) -> Self:
        """The same task, with more in its report."""
        more = {"measures": measures, "slices": slices}
        report = self.report.model_dump()
        report |= {name: tuple(dict.fromkeys(report[name] + added)) for name, added in more.items()}
        return self.model_copy(update={"report": ReportSpec.parse(report, "settings")})

    def test_selection(self) -> Selection:
        return self._with_files(self.test, "test")

    def stages(self) -> list[StageSpec]:
        """The rounds of training, with every file named. No `valid` means: split it off."""
        train = self.train
        if "train" not in self.model_fields_set:
            if "train" in self.files:
                train = Selection()
            elif self.leave_one_out:
                train = self.test_selection()
                train = train.model_copy(update={"part": train.part and "train"})
        stages = [StageSpec(train=train, valid=self.valid, epochs=self.epochs), self.finetune]
        return [
            self._completed(stage) for stage in stages if stage and (stage.train or stage.valid)
        ]

    def fitting_selections(self) -> list[Selection]:
        return [rows for stage in self.stages() for rows in (stage.train, stage.valid) if rows]

    def selections(self) -> list[Selection]:
        return [self.test_selection(), *self.fitting_selections()]

    def facets(self) -> set[str]:
        """Every facet that the task names."""
        selections = [self.test, self.train, self.valid]
        if self.finetune:
            selections += [self.finetune.train, self.finetune.valid]
        named = {*self.report.selecting_facets}
        named.update(filter(None, [self.leave_one_out, self.report.cluster]))
        if self.derive is not None:
            named.add("pair")
        for selection in filter(None, selections):
            named.update(selection.where, selection.exclude, selection.count_as_human)
        return named

    def _completed(self, stage: StageSpec) -> StageSpec:
        if stage.train is None:
            raise ValueError("`valid` needs `train`")
        train = self._with_files(stage.train, "train")
        stated = stage.valid.model_dump(exclude_unset=True) if stage.valid else {}
        # What training must not see, validation must not see either.
        stated["exclude"] = merged(train.exclude, stated.get("exclude", {}))
        if train.file == ("train",) and "valid" in self.files:
            stated = {"file": ("valid",), "part": None} | stated
        elif "file" in stated:
            stated = {"part": None} | stated
        elif train.part == "train":
            stated = {"part": "valid"} | stated
        elif stage.valid is None:
            return StageSpec(train=train, epochs=stage.epochs)
        valid = self._with_files(train.model_copy(update=stated), "valid")
        return StageSpec(train=train, valid=valid, epochs=stage.epochs)

    def _with_files(self, selection: Selection, role: str) -> Selection:
        names = selection.file or (tuple(self.files) if len(self.files) == 1 else (role,))
        for name in names:
            if name not in self.files:
                raise ValueError(
                    f"{role}: there is no file {name!r}; set `file` to one of "
                    f"{', '.join(self.files)}"
                )
        return selection.model_copy(update={"file": names})


def merged(*parts: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """Every value that any part has, by facet."""
    values: dict[str, tuple[str, ...]] = {}
    for part in parts:
        for facet, more in part.items():
            values[facet] = tuple(dict.fromkeys((*values.get(facet, ()), *more)))
    return values
