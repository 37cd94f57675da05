"""A user's own benchmark."""

import re
from functools import partial
from pathlib import Path

import pytest
import yaml
from generated_benchmarks import write_csv

from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.folds import Library, select, select_training
from aigt_plugin.protocol.spec import TaskSpec

PAGE = Path(__file__).parents[2] / "docs" / "own-benchmark.md"
HEADER = ["text", "label", "subject", "model", "year"]
SUBJECTS = ["art", "history", "law"]
ESSAYS = [
    (f"{subject} {model} {n}", "ai" if model else "human", subject, model, 2020 + n % 2)
    for subject in SUBJECTS
    for model in ("", "alpha", "beta")
    for n in range(40)
]


@pytest.fixture
def folds(tmp_path):
    write_csv(tmp_path / "essays.csv", HEADER, ESSAYS)

    def run(choose=select, **task):
        spec = TaskSpec.parse({"files": {"essays": "essays.csv"}} | task, "task.yaml")
        return choose(spec, Library(), base=tmp_path)

    return run


def assert_apart(fold):
    (stage,) = fold.stages
    parts = [stage.train, stage.valid, fold.test]
    assert all(set(rows.labels) == {0, 1} for rows in parts)
    texts = [set(rows.texts) for rows in parts]
    assert sum(map(len, texts)) == len(set.union(*texts))
    for facet, values in fold.held_out.items():
        assert not any(rows.facets[facet].isin(values).any() for rows in parts[:2])


def test_the_documented_example_leaves_out_each_subject(folds, tmp_path):
    blocks = re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL)
    first = dict(reversed(blocks))
    (tmp_path / "essays.csv").write_text(first["csv"])
    task = yaml.safe_load(first["yaml"].replace("!function ", ""))
    found = folds(**{key: value for key, value in task.items() if key not in ("task", "class")})
    assert [fold.name for fold in found] == ["biology", "history", "law"]
    for fold in found:
        assert_apart(fold)


def test_leaving_out_a_value_with_both_classes_tests_on_all_its_rows(folds):
    found = folds(leave_one_out="subject")
    assert [fold.held_out for fold in found] == [{"subject": [name]} for name in SUBJECTS]
    for fold in found:
        assert list(fold.test.texts) == [row[0] for row in ESSAYS if row[2] == fold.name]
        assert (len(fold.stages[0].train), len(fold.stages[0].valid)) == (192, 48)
        assert_apart(fold)


@pytest.mark.parametrize("test", [{}, {"part": "test"}])
def test_a_generator_left_out_is_tested_against_humans_kept_from_training(folds, test):
    alpha, beta = folds(leave_one_out="model", test=test)
    for fold in (alpha, beta):
        assert set(fold.test.facets["model"]) == {"", fold.name}
        assert_apart(fold)
    assert set(alpha.test.texts) & set(beta.test.texts)


def test_two_spellings_of_a_value_cannot_be_left_out(folds, tmp_path):
    write_csv(tmp_path / "essays.csv", HEADER, [*ESSAYS, ("x", "human", "Law", "", 2020)])
    with pytest.raises(AigtError, match=r"\['Law', 'law'\] differ only in case"):
        folds(leave_one_out="subject")


def test_one_file_divides_into_parts(folds):
    (fold,) = folds(train={"part": "train"}, test={"part": "test"})
    assert_apart(fold)
    assert len(fold.test) + len(fold.stages[0].train) + len(fold.stages[0].valid) == len(ESSAYS)


def test_a_text_that_is_tested_on_is_not_trained_on(folds, tmp_path):
    write_csv(tmp_path / "test.csv", HEADER, [(f"{text}\n", *rest) for text, *rest in ESSAYS[::3]])
    files = {"train": "essays.csv", "test": "test.csv"}
    (fold,) = folds(files=files)
    for stage in (*fold.stages, *folds(select_training, files=files)):
        fitted = {*stage.train.texts, *stage.valid.texts}
        assert fitted == {row[0] for row in ESSAYS} - {row[0] for row in ESSAYS[::3]}


def test_validation_rows_exclude_what_training_does(folds):
    (fold,) = folds(
        train={"exclude": {"subject": "law"}},
        valid={"where": {"year": 2021}},
        test={"where": {"subject": "law"}},
    )
    assert set(fold.stages[0].valid.facets["year"]) == {"2021"}
    assert_apart(fold)


def test_several_files_are_joined(folds, tmp_path):
    write_csv(tmp_path / "more.csv", ["text", "label", "domain"], [("last", "ai", "news")])
    (fold,) = folds(files={"a": "essays.csv", "b": "more.csv"}, test={"file": ["a", "b"]})
    assert list(fold.test.texts) == [*(row[0] for row in ESSAYS), "last"]
    assert fold.test.facets["domain"].tolist() == [""] * len(ESSAYS) + ["news"]
    assert fold.stages == []


def test_a_selection_without_rows_is_empty(folds):
    (fold,) = folds(test={"where": {"subject": "law"}, "exclude": {"subject": "law"}})
    assert (len(fold.test), list(fold.test.texts)) == (0, [])


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ({"train": {}}, "every row selected for fitting is held out too"),
        ({"train": {"exclude": {"subject": "Law"}}}, "'Law', which no row has.*art, history, law"),
        ({"held_out": {"domian": "law"}}, "held_out: unknown facet 'domian'"),
        ({"leave_one_out": "topic"}, "essays.csv has no facet 'topic'"),
        ({"test": {"where": {"model": True}}}, "quote the value"),
        ({"test": {"file": "other"}}, "no file 'other'.*essays"),
        ({"test": {"wher": {}}}, "unknown name 'wher'.*where"),
        ({"valid": {}}, "`valid` needs `train`"),
        ({"files": {}}, "needs `files`"),
        ({"files": {"test": "absent.csv"}}, "there is no file at .*absent.csv"),
    ],
)
def test_a_faulty_task_is_refused_with_its_cause(folds, task, cause):
    with pytest.raises(AigtError, match=cause):
        folds(**task)


@pytest.mark.parametrize("choose", [select, select_training])
def test_a_value_that_the_training_file_spells_otherwise_is_refused(folds, tmp_path, choose):
    write_csv(tmp_path / "test.csv", HEADER, [("x", "ai", "Law", "", 2020)])
    files = {"train": "essays.csv", "test": "test.csv"}
    with pytest.raises(AigtError, match="excludes the subject 'Law', which this file spells 'law'"):
        folds(choose, files=files, train={"exclude": {"subject": "Law"}})
    stages = folds(select_training, files=files, train={"exclude": {"subject": ["Law", "law"]}})
    assert set(stages[0].train.facets["subject"]) == {"art", "history"}


@pytest.mark.parametrize("choose", [select_training, partial(select, fit=False)])
def test_a_value_may_be_in_only_one_of_the_files(folds, tmp_path, choose):
    write_csv(tmp_path / "test.csv", HEADER, [("x", "ai", "music", "", 2020)])
    files = {"train": "essays.csv", "test": "test.csv"}
    assert len(folds(choose, files=files, train={"exclude": {"subject": ["music", "art"]}})) == 1
