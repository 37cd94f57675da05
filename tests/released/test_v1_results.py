import base64
import json
import re
from pathlib import Path

import lxml.html
import pytest
from released import programs
from released.recorded import EXPECTED, assert_same, file_states

NAME_OR_NUMBER = re.compile(
    r"temptest|log_likelihood|gltr|pawn_plus|fast_detectgpt|harbour|orchard|kitchen|[-+]?\d[\d.]*"
)


def table_rows(markdown):
    """The detectors, folds and numbers in each row of each table, without the words around them."""
    rows = (NAME_OR_NUMBER.findall(line) for line in markdown.splitlines() if line.startswith("|"))
    return [row for row in rows if row]


def test_the_reports_tables_have_the_same_numbers():
    expected = table_rows(Path("report.md").read_text(encoding="utf-8"))
    assert len(expected) > 20
    assert table_rows(programs.aigt("report runs")) == expected


def test_the_page_has_the_sweeps_and_the_likelihood_plane():
    programs.aigt("report runs --task sweep -o report.html")
    charts = {
        figure.findtext("figcaption"): base64.b64decode(figure.find("img").get("src").split(",")[1])
        for figure in lxml.html.parse("report.html").iter("figure")
    }
    assert b"temptest:30" in charts["AUROC by temperature, run 1"]
    assert b"temptest@0.7" in charts["AUROC by length, run 1"]
    assert b"Mean log TempNorm" in charts["Likelihood and TempNorm: temptest@0.8:30, run 1"]


@pytest.mark.parametrize("task", programs.TASKS)
def test_a_rerun_gives_the_same_results_and_samples_from_the_store(task):
    before = file_states("cache", "*.shard")
    results = programs.run_tasks([task])
    assert file_states("cache", "*.shard") == before
    assert_same(programs.metric_values(results), EXPECTED["tasks"][task])

    assert results["samples"]
    for name, samples in results["samples"].items():
        (path,) = Path("runs").rglob(f"samples_{name}_*.jsonl")
        written = [json.loads(line)["doc"] for line in path.read_bytes().splitlines()]
        assert_same([sample["doc"] for sample in samples], written)
