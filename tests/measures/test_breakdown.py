import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.metrics import roc_auc_score

from aigt_plugin.errors import AigtError
from aigt_plugin.measures import ReportSpec, figures


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "domain": random.choice(["news", "wiki"], 600),
            "generator": random.choice(["human", "gpt4", "mpt"], 600),
        },
        index=random.permutation(600),
    )
    return rows.assign(score=random.normal(1.0 * (rows.generator != "human")))


def measure(table, **spec):
    return figures(table.generator != "human", table.score, table, 0.5, ReportSpec(**spec))


@pytest.mark.parametrize("dtype", ["str", "category", "object"])
@pytest.mark.parametrize(
    ("group", "rows"),
    [
        ("domain=news", "domain == 'news'"),
        ("generator=mpt", "generator != 'gpt4'"),
        ("news_mpt", "domain == 'news' and generator != 'gpt4'"),
        ("listed", "domain == 'wiki'"),
    ],
)
def test_a_group_is_set_against_the_humans_that_can_match_it(table, dtype, group, rows):
    cells = {
        "news_mpt": {"domain": "news", "generator": "mpt"},
        "listed": {"domain": "wiki", "generator": ["mpt", "gpt4", "mpt", "absent"]},
    }
    typed = table.astype({"domain": dtype, "generator": dtype})
    found = measure(typed, slices=("domain", "generator"), cells=cells).estimates[f"auroc/{group}"]
    chosen = table.query(rows)
    assert found.value == pytest.approx(roc_auc_score(chosen.generator != "human", chosen.score))


def test_a_slice_whose_humans_have_no_score_borrows_no_others(table):
    table.loc[(table.domain == "news") & (table.generator == "human"), "score"] = np.nan
    assert measure(table, slices="domain").estimates["auroc/domain=news"].value is None


def test_measures_at_the_threshold_use_only_a_groups_own_rows(table):
    estimates = measure(table, slices="generator").estimates
    expected = (table.query("generator == 'mpt'").score >= 0.5).mean()
    assert estimates["machine_recall/generator=mpt"].value == pytest.approx(expected)
    assert estimates["human_recall/generator=mpt"].value is None


def test_coverage_appears_when_a_score_is_missing(table):
    assert "coverage" not in measure(table).estimates
    table.loc[:, "score"] = table.score.mask(table.index < 6)
    assert measure(table).estimates["coverage"].value == 0.99


def test_any_facet_value_gets_its_own_safe_key(table):
    values = ["a,b", "a|b", "a%2Cb", "a\nb", "x_stderr", "čeština 1"]
    table["kind"] = np.resize(np.array([*values, "", None], dtype=object), len(table))
    keys = list(measure(table, measures="auroc", slices="kind").estimates)[1:]
    assert not re.search(r"[,|\n]|_stderr", "".join(keys))
    assert sorted(map(unquote, keys)) == sorted(f"auroc/kind={value}" for value in values)


def test_an_empty_cell_is_named_and_voids_its_summary(table):
    cells = {"news": {"domain": "news"}, "poems": {"domain": "poetry"}}
    found = measure(table, cells=cells, summaries={"both": {"of": list(cells)}})
    assert found.estimates["auroc/both"].value is None
    assert found.details["notes"]["auroc/both"] == "auroc/poems has no value: no rows"


def test_summaries_reproduce_the_pawn_papers_tables_10_and_11():
    recalls = [9656, 8857, 9370, 7930, 9053, 8403, 5752, 8156, 9016, 7202, 8434, 7537]
    facets = pd.DataFrame({"cell": np.repeat(list("abcdefghijkl"), 10_000)})
    scores = (np.arange(10_000) < np.array(recalls)[:, None]).ravel()
    spec = ReportSpec(
        measures="machine_recall",
        cells={name: {"cell": name} for name in "abcdefghijkl"},
        summaries={
            "mean": {"of": list("abcdefghijkl")},
            "penalty": {"of": list("bdfh"), "minus": list("aceg"), "by": "median"},
            "base": {"of": list("efghkl"), "minus": list("abcdij"), "by": "median"},
        },
    )
    estimates = figures(np.ones(len(scores)), scores, facets, 0.5, spec).estimates
    found = [estimates[f"machine_recall/{name}"].value for name in spec.summaries]
    assert found == pytest.approx([0.8281, -0.0932, -0.0656], abs=1.5e-4)


@pytest.mark.parametrize(("cluster", "document_effect"), [(None, 0), ("source", 0.8)])
def test_errors_match_repeated_samples_when_cells_share_thresholds(cluster, document_effect):
    generators = ["human", "a", "b", "c"]
    levels = {"source": range(600), "attack": ["none", "x", "y"], "generator": generators}
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    table["domain"] = table.source % 2
    spec = {
        "protocol": "raid",
        "measures": ("auroc", "recall_at_5fpr", "accuracy"),
        "cells": {name: {"generator": name} for name in "abc"} | {"x": {"attack": "x"}},
        "summaries": {
            "mean": {"of": ["a", "b", "x"]},
            "median": {"of": ["a", "b", "c"], "minus": "x", "by": "median"},
        },
        "cluster": cluster,
    }
    random, shift = np.random.default_rng(0), 1.5 * (table.generator != "human")
    runs = []
    for _ in range(200):
        shared = random.normal(0, document_effect, 600)[table.source]
        runs.append(measure(table.assign(score=random.normal(shift + shared)), **spec).estimates)
    for key in runs[0]:
        values, errors = np.array([(run[key].value, run[key].stderr) for run in runs]).T
        assert errors.mean() == pytest.approx(values.std(), rel=0.2), key


def test_copies_of_a_row_in_one_cluster_do_not_shrink_the_error(table):
    copies = pd.concat([table.assign(source=table.index)] * 4)
    expected = pytest.approx(measure(table).estimates["auroc"].stderr, rel=0.01)
    assert measure(copies, cluster="source").estimates["auroc"].stderr == expected
    assert measure(table.assign(source=""), cluster="source").estimates["auroc"].stderr == expected
    assert measure(table.assign(source="one"), cluster="source").estimates["auroc"].stderr is None


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("measures: [auc]", "unknown measure 'auc'; the valid ones are auroc, avg_recall"),
        ("slice_measures: [auc]", "unknown measure 'auc'"),
        ("slices: [genre]", "unknown facet 'genre'; the valid ones are domain, penalty"),
        ("cells: {a: {genre: x}}", "unknown facet 'genre'"),
        ("cluster: source", "unknown facet 'source'"),
        ("protocol: raid", "unknown facet 'attack'"),
        ("cells: {a: {penalty: yes}}", 'write "yes" or "no"'),
        ("cells: {'a,b': {}}", "only letters, digits"),
        ("summaries: {mean: {of: [a]}}", "unknown cell 'a'"),
        ("{cells: {a: {}}, summaries: {a: {of: a}}}", "both a cell and a summary"),
    ],
)
def test_a_faulty_report_block_is_refused_before_any_scoring(written, message):
    with pytest.raises(AigtError, match=message):
        ReportSpec.parse(yaml.safe_load(written), "task.yaml").check(["domain", "penalty"])


def test_facets_of_another_length_are_refused(table):
    with pytest.raises(AigtError, match="facets for 2 texts, got 600"):
        figures([0, 1], [0, 1], table, None, ReportSpec())


def test_the_manuals_report_block_gives_the_keys_that_it_lists(table):
    page = (Path(__file__).parents[2] / "docs/measures.md").read_text(encoding="utf-8")
    block, keys = re.search(r"```yaml\n(.*?)```.*?```text\n(.*?)```", page, re.S).groups()
    assert list(measure(table, **yaml.safe_load(block)["report"]).estimates) == keys.split()
