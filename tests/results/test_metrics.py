import pytest

from aigt_plugin.measures import Estimate
from aigt_plugin.results.metrics import COVERAGE, Metric, as_row, averaged, from_row

AUROC = Metric("auroc")


def test_a_row_has_the_documented_keys_and_reads_back():
    of_a_fold = Metric("auroc", "generator=org/model").within("domain=news")
    values = {"mine@0.5@a:50": {AUROC: Estimate(0.75, 0.125), of_a_fold: Estimate(None, None)}}
    row = as_row(values)
    assert row == {
        "mine@0.5@a:50/auroc,none": 0.75,
        "mine@0.5@a:50/auroc_stderr,none": 0.125,
        "mine@0.5@a:50/auroc/generator=org/model/domain=news,none": "N/A",
        "mine@0.5@a:50/auroc/generator=org/model/domain=news_stderr,none": "N/A",
    }
    assert from_row(row | {"alias": "a/b", "sample_len": 3}) == values


def test_only_unstated_coverage_counts_as_full_in_an_average():
    half = Estimate(0.5, 0.0)
    lookalike = Metric("auroc", "coverage")
    first = {"a": {AUROC: half, COVERAGE: half, lookalike: half}, "b": {COVERAGE: half}}
    means = averaged([first, {"a": {AUROC: Estimate(0.9, 0.0)}}], [3, 1])
    assert list(means) == ["a"]
    values = {metric: estimate.value for metric, estimate in means["a"].items()}
    assert values == pytest.approx({AUROC: 0.6, COVERAGE: 0.625})
