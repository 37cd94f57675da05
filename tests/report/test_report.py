import json
import re
import subprocess
import sys
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score, roc_curve
from typer.testing import CliRunner

from aigt_plugin.cli import app
from aigt_plugin.errors import AigtError
from aigt_plugin.report import (
    as_html,
    as_markdown,
    build_report,
    charts,
    decomposition,
    outline,
    sweeps,
)
from aigt_plugin.report.blocks import Gallery, Note, Table
from aigt_plugin.report.runs import read_results
from aigt_plugin.report.samples import read_samples
from aigt_plugin.results.provenance import TASK_FORMAT


@pytest.fixture
def undrawn(monkeypatch):
    """For tests of which charts there are: drawing takes most of a report's time."""
    for module in (charts, decomposition, sweeps):
        monkeypatch.setattr(module, "chart", lambda title, *_, **__: charts.Chart(title, b""))


def section(folders, task, **options):
    (only,) = build_report(folders, only=[task], **{"illustrated": False} | options).sections
    return only


def tables(section, title):
    return [b for b in section.blocks if isinstance(b, Table) and title in b.title]


def table(section, title):
    """Cells by the texts of their row's and column's headings."""
    first = tables(section, title)[0]
    names = [cell.text for cell in first.header]
    return {row[0].text: dict(zip(names, row, strict=True)) for row in first.rows}


def said(blocks):
    return " ".join(block.text for block in blocks if isinstance(block, Note))


def auroc(docs, detector):
    scored = [doc for doc in docs if doc["machine_scores"][detector] is not None]
    labels = [doc["label"] for doc in scored]
    return roc_auc_score(labels, [doc["machine_scores"][detector] for doc in scored])


def near(value):
    return pytest.approx(value, abs=5.1e-5)


def test_the_leaderboard_is_ranked_and_has_intervals(first):
    board, docs = table(section([first.folder], "essays"), "test rows"), first.docs("essays")
    values = [float(row["AUROC"].text) for row in board.values()]
    assert values == sorted(values, reverse=True)
    area = auroc(docs, "temptest")
    assert float(board["temptest"]["AUROC"].text) == near(area)
    reach = 1.96 * first.content["results"]["essays"]["temptest/auroc_stderr,none"]
    ends = [float(end) for end in board["temptest"]["AUROC"].small.split(" to ")]
    assert ends == pytest.approx([area - reach, area + reach], abs=1e-3)
    assert float(board["temptest"]["Coverage"].text) == near(120 / 121)


def test_a_rate_on_few_rows_has_an_exact_interval(first):
    cell = table(section([first.folder], "mage_tb7"), "test rows")["temptest"]["Human recall"]
    passed = [not doc["flagged"]["temptest"] for doc in first.docs("mage_tb7") if not doc["label"]]
    exact = binomtest(sum(passed), len(passed)).proportion_ci()
    assert [float(end) for end in cell.small.split(" to ")] == pytest.approx(exact, abs=1e-3)


def test_every_missing_value_says_why(first):
    report = build_report([first.folder], illustrated=False)
    every = [part for top in report.sections for part in (top, *top.folds)]
    rows = [row for part in every for block in tables(part, "") for row in block.rows]
    notes = {cell.note for row in rows for cell in row if cell.text == "N/A"}
    assert None not in notes and "no cause was recorded" not in notes
    assert "1% FPR needs 100 human texts, and there are 60" in notes
    assert "1% FPR needs 100 human texts, and there are 20 (in 3 of 3 folds)" in notes


def test_published_results_share_a_table_only_with_official_runs(outputs):
    essays = section([outputs / "first", outputs / "second"], "essays")
    official, sampled = tables(essays, "test rows")
    assert len(official.rows) == 7 and "Their system" in [row[0].text for row in official.rows]
    assert len(sampled.rows) == 3 and "(run 3): sampled test rows" in said(sampled.notes)
    assert "backbone" in table(essays, "3 runs")

    stand_in = section([outputs / "first"], "mage_tb7")
    assert "PAWN (GPT-2)" not in table(stand_in, "test rows")
    assert table(stand_in, "not comparable")["PAWN (GPT-2)"]["AUROC"].text == "0.942"


def test_a_group_names_its_empty_fold_and_finds_its_published_results(first):
    group = section([first.folder], "mage_tb6")
    assert "1 of 10 folds left out (mage_tb6_yelp)" in said(tables(group, "9 folds")[0].notes)
    assert "no rows" in table(group, "by fold")["mage_tb6_yelp"]["temptest"].note
    assert table(group, "not comparable")["PAWN (GPT-2)"]["AUROC"].text == "0.936"

    first.content["group_subtasks"]["mage_tb6"].pop()
    first.save()
    assert not tables(section([first.folder], "mage_tb6"), "not comparable")


def test_a_fold_with_one_class_is_not_counted_in_its_groups_average(first):
    first.provenance("mage_tb6_xsum")["folds"][0]["lacks"] = "no machine rows"
    first.save()
    group = section([first.folder], "mage_tb6")
    assert "2 of 10 folds left out" in said(tables(group, "8 folds")[0].notes)
    assert "no machine rows" in table(group, "by fold")["mage_tb6_xsum"]["temptest"].note


def test_two_runs_are_paired_on_the_rows_that_they_share(first, outputs):
    mine = {doc["id"]: doc for doc in first.docs("essays")}
    sampled = max((outputs / "second").rglob("samples_essays_*"))
    theirs = [json.loads(line)["doc"] for line in sampled.read_text().splitlines()]
    mine[theirs.pop()["id"]]["text_hash"] = "another text"
    lines = [json.dumps({"doc": doc}) for doc in reversed(mine.values())]
    first.samples("essays").write_text("\n".join(lines))

    folders = [first.folder, outputs / "second"]
    essays = section(folders, "essays", compare=["1/temptest,3/temptest"])
    (row,) = table(essays, "Paired").values()
    theirs = [doc for doc in theirs if doc["n_tokens"]]
    ours = [mine[doc["id"]] for doc in theirs]
    assert row["Shared rows"].text == str(len(theirs))
    difference = auroc(ours, "temptest") - auroc(theirs, "temptest")
    assert float(row["AUROC, A - B"].text) == near(difference)
    a, b = (np.array([d["flagged"]["temptest"] == d["label"] for d in s]) for s in (ours, theirs))
    assert float(row["Accuracy, A - B"].text) == near(a.mean() - b.mean())
    expected = binomtest(sum(a & ~b), sum(a != b)).pvalue if any(a != b) else 1
    assert float(row["p (McNemar)"].text) == near(expected)


@pytest.mark.parametrize(
    ("named", "runs"),
    [("temptest,log_rank", ["11", "22", "33"]), ("temptest,temptest", ["12", "13", "23"])],
)
def test_bare_names_pair_inside_runs_and_one_name_twice_across_them(outputs, named, runs):
    essays = section([outputs / "first", outputs / "second"], "essays", compare=[named])
    rows = tables(essays, "Paired")[0].rows
    assert sorted(a.small[4] + b.small[4] for a, b, *_ in rows) == runs


def test_default_pairs_stay_few_and_folds_are_not_pooled(first):
    rows = tables(section([first.folder], "sweep"), "Paired")[0].rows
    assert len(rows) == 3
    variants = first.provenance("sweep")["folds"][0]["detectors"]
    names = {variants[cell.text]["name"] for row in rows[:2] for cell in row[:2]}
    assert names == {"temptest", "log_likelihood", "log_rank"}
    rows = tables(section([first.folder], "subjects"), "Paired")[0].rows
    assert [row[2].text for row in rows] == ["40"] * 6


def test_slices_and_length_bands_match_scikit_learn(first, undrawn):
    essays, docs = section([first.folder], "essays", illustrated=True), first.docs("essays")
    art = [doc for doc in docs if doc["facets"]["domain"] == "art"]
    cell = table(essays, "AUROC by slice")["domain=art"]["log_rank"]
    assert float(cell.text) == near(auroc(art, "log_rank"))
    bands = table(essays, "AUROC by length")
    middling = [doc for doc in docs if 25 <= doc["n_tokens"] < 50]
    assert float(bands["25 to 49 tokens"]["log_rank"].text) == near(auroc(middling, "log_rank"))
    assert {doc["label"] for doc in docs if doc["n_tokens"] < 25} == {0}
    assert "0 to 24 tokens" not in bands


def test_a_task_that_measures_only_slices_has_confusion_counts_for_each(first, undrawn):
    sliced = section([first.folder], "sliced", illustrated=True)
    assert "pool all rows" in said(sliced.blocks)
    rows = {(row[0].text, row[1].text): row for row in tables(sliced, "confusion")[0].rows}
    art = [doc for doc in first.docs("sliced") if doc["facets"]["domain"] == "art"]
    judged = [(doc["label"], doc["flagged"]["temptest"]) for doc in art]
    expected = [judged.count(kind) for kind in ((1, True), (1, False), (0, True), (0, False))]
    assert [int(cell.text) for cell in rows["temptest", "domain=art"][3:7]] == expected


def test_the_length_warning_comes_only_when_length_separates(first):
    docs = first.docs("essays")
    area = roc_auc_score([doc["label"] for doc in docs], [doc["n_tokens"] for doc in docs])
    warning = said(section([first.folder], "essays").blocks)
    assert f"AUROC {area:.3f}, machine texts are longer" in warning
    lines = [json.dumps({"doc": doc | {"n_tokens": 50}}) for doc in docs]
    first.samples("essays").write_text("\n".join(lines))
    assert "Length alone" not in said(section([first.folder], "essays").blocks)


def test_roc_points_lie_on_scikit_learns_curve_and_stay_few():
    labels = np.arange(20_000) % 2 == 1
    scores = (np.random.default_rng(0).normal(size=len(labels)) + labels).round(2)
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    rates, recalls = charts.roc_points(labels, scores)
    assert rates[0] == 1e-4 and len(rates) <= 121
    assert recalls == pytest.approx([tpr[fpr <= rate + 1e-12].max() for rate in rates])


def test_the_plane_recovers_the_models_own_temp_norm(first, outputs, tiny_model):
    import pandas as pd
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    (result,) = (result for result in read_results([first.folder]) if result.name == "sweep")
    (terms,) = decomposition.terms_of(read_samples(result)[None])
    assert terms.label.endswith(":10")
    text = pd.read_csv(outputs / "tasks" / "essays.csv")["text"][0]
    ids = AutoTokenizer.from_pretrained(tiny_model)(text, return_tensors="pt").input_ids
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(tiny_model)(ids).logits[0, :-1][:9]
    tau = result.variants[terms.label].parameters["temperature"]
    expected = (logits.double().log_softmax(-1) / tau).logsumexp(-1).mean().item()
    assert terms.term[0] == pytest.approx(expected, abs=1e-4)
    below = terms.term <= terms.record.slope * terms.base + terms.intercept
    assert list(below) == [bool(doc["flagged"][terms.label]) for doc in first.docs("sweep")]

    by_length = sweeps.sweep(result, "length")["temptest@0.7"]
    assert by_length[5].value == pytest.approx(auroc(first.docs("sweep"), "temptest@0.7:5"))
    assert sweeps.sweep(result, "temperature")["temptest:5"][0.7] == by_length[5]


def chart_titles(section):
    galleries = [block for block in section.blocks if isinstance(block, Gallery)]
    return [chart.title for gallery in galleries for chart in gallery.charts]


def test_a_sweep_over_any_parameters_of_a_deleted_detector_is_ranked_and_drawn(users):
    essays, docs = section([users.folder], "essays", illustrated=True), users.docs("essays")
    board = table(essays, "test rows")
    assert len(docs[0]["machine_scores"]) == 7
    for label in docs[0]["machine_scores"]:
        assert float(board[label]["AUROC"].text) == near(auroc(docs, label))
    assert {row[1].text == "spread" for row in tables(essays, "Paired")[0].rows} == {True, False}

    (result,) = read_results([users.folder])
    by_weight, by_pool = sweeps.sweep(result, "mine.weight"), sweeps.sweep(result, "mine.pool")
    assert list(by_weight["spread"]) == [None] and len(by_weight) == 3
    assert {weight: area.value for weight, area in by_weight["mine@mean"].items()} == pytest.approx(
        {weight: auroc(docs, f"mine@{weight}@mean") for weight in (0.25, 0.6, 2.0)}
    )
    expected = auroc(docs, "mine@0.6@min- a-b-c")
    assert by_pool["mine@0.6"]["min: a/b@c"].value == pytest.approx(expected)

    (gallery,) = (b for b in essays.blocks if isinstance(b, Gallery) and b.title == "Sweeps")
    images = {chart.title: chart.svg for chart in gallery.charts}
    assert list(images) == ["AUROC by mine.weight, run 1", "AUROC by mine.pool, run 1"]
    assert b"min: a/b@c" in images["AUROC by mine.pool, run 1"]


def test_a_users_decomposition_is_drawn_nearest_its_defaults(users, undrawn):
    titles = chart_titles(section([users.folder], "essays", illustrated=True))
    assert "Entropy and Pooled log-probability: mine@0.6@mean, run 1" in titles
    (result,) = read_results([users.folder])
    (terms,) = decomposition.terms_of(read_samples(result)[None])
    docs = users.docs("essays")[:-1]
    # The score is linear in the weight, so two other weights give both terms.
    low, high = (
        np.array([doc["machine_scores"][f"mine@{weight}@mean"] for doc in docs])
        for weight in (0.25, 2.0)
    )
    entropy = (low - high) / 1.75
    assert terms.base[:-1] == pytest.approx(entropy, abs=1e-4)
    assert terms.term[:-1] == pytest.approx(low + 0.25 * entropy, abs=1e-4)
    above = terms.term >= terms.record.slope * terms.base + terms.intercept
    assert list(above[:-1]) == [doc["flagged"][terms.label] for doc in docs]


def test_a_file_of_scores_is_reported_without_lengths(vendor, first, undrawn):
    expected = roc_auc_score(
        [row % 2 for row in range(120)] + [0], [row % 2 + row % 7 for row in range(121)]
    )
    alone = section([vendor.folder], "essays", illustrated=True)
    assert float(table(alone, "test rows")["vendor"]["AUROC"].text) == near(expected)
    assert "ROC curves" in chart_titles(alone) and tables(alone, "AUROC by slice")
    assert not tables(alone, "by length")

    both = section([first.folder, vendor.folder], "essays", compare=["temptest,vendor"])
    (row,) = table(both, "Paired").values()
    docs = first.docs("essays")
    difference = auroc(docs, "temptest") - auroc(vendor.docs("essays")[:-1], "vendor")
    assert float(row["AUROC, A - B"].text) == near(difference)


def test_a_stored_name_is_never_imported(users, tmp_path, undrawn):
    planted = tmp_path / "planted.py"
    planted.write_text("open(__file__ + '.ran', 'w').close()")
    provenance = users.provenance("essays")
    provenance["settings"]["detectors"] = [f"{planted}:mine"]
    for variant in provenance["folds"][0]["detectors"].values():
        variant["name"] = f"{planted}:{variant['name']}"
    users.save()
    assert len(table(section([users.folder], "essays", illustrated=True), "test rows")) == 8
    assert not list(tmp_path.glob("*.ran"))


def test_the_migration_recovers_all_that_format_1_left_out(first):
    def provenances():
        return {result.name: result.provenance for result in read_results([first.folder])}

    expected = provenances()
    assert expected["subjects"].folds[0].slice and expected["essays"].folds[0].detectors
    for task in first.content["configs"]:
        first.provenance(task)["version"] = 1
        for fold in first.provenance(task)["folds"]:
            fold.pop("slice", None)
            for variant in fold.get("detectors", {}).values():
                del variant["parameters"], variant["length"], variant["decomposition"]
    first.save()
    assert provenances() == expected


def test_a_value_with_no_provenance_is_refused(users):
    users.content["results"]["essays"]["ghost/auroc,none"] = 0.5
    users.save()
    with pytest.raises(AigtError, match=r"results_.*essays has no provenance for ghost"):
        read_results([users.folder])


def test_many_folds_do_not_make_many_charts(first, undrawn):
    def drawn(**options):
        report = build_report([first.folder], **options)
        blocks = [b for top in report.sections for part in (top, *top.folds) for b in part.blocks]
        return sum(isinstance(b, Gallery) and "distributions" in b.title for b in blocks)

    assert drawn() == outline.MOST_ILLUSTRATED
    assert drawn(only=["mage_tb6", "subjects"]) == 12


def test_the_page_is_self_contained_and_users_text_stays_text(first, outputs):
    for path in first.folder.rglob("*.json*"):
        path.write_text(path.read_text().replace("log_rank", "$x^$<i>"))
    page = as_html(build_report([first.folder], only=["sweep"]))
    assert "<script" not in page and "<i>" not in page and "&lt;script&gt;alert(1)" in page
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(link.startswith(("#", "data:")) for link in links)
    images = [b64decode(link.partition(",")[2]) for link in links if link.startswith("data:")]
    texts = " ".join(" ".join(ElementTree.fromstring(image).itertext()) for image in images)
    for wanted in ("$x^$<i>:5", "Scoring temperature", "Text length", "TempNorm", "log scale"):
        assert wanted in texts

    markdown = as_markdown(build_report([first.folder, outputs / "second"], illustrated=False))
    assert not re.search(r"(?<!\\)[<$]", markdown)
    assert r"\<script\>alert(1)\</script\> \$x^\$ \| \*b\*" in markdown


def test_without_samples_the_tables_come_and_the_page_says_what_is_missing(first):
    for path in first.folder.rglob("samples_*"):
        path.rename(path.with_name(path.name.replace("_20", "_19")))
    report = build_report([first.folder], only=["essays"])
    assert "--log_samples" in said(report.preface)
    assert tables(report.sections[0], "test rows") and not tables(report.sections[0], "Paired")
    with pytest.raises(AigtError, match="--log_samples"):
        build_report([first.folder], compare=["temptest,log_rank"])


def test_other_peoples_tasks_and_repeated_folders_are_ignored(first):
    first.content["configs"]["arc"] = {"metadata": {"aigt": {"detectors": ["pawn"]}}}
    first.content["results"] |= {"arc": {"acc,none": 0.5}, "mixed": {"acc,none": 0.5}}
    first.content["group_subtasks"]["mixed"] = ["arc", "essays"]
    first.save()
    results = read_results([first.folder, first.results])
    assert {result.run.number for result in results} == {1}
    assert not {"arc", "mixed"} & {result.name for result in results}


def test_a_newer_format_is_refused(first):
    assert first.provenance("essays")["version"] == TASK_FORMAT
    first.provenance("essays")["version"] += 1
    first.save()
    with pytest.raises(AigtError, match=r"results_.*essays has format version 3.*Upgrade"):
        read_results([first.folder])


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("results_*", lambda text: text[:300], r"results_.*json, line \d+: broken JSON"),
        ("results_*", lambda text: "[]", r"results_.*json is not laid out"),
        ("results_*", lambda text: "{}", r"No result of an aigt-plugin task in .*results_"),
        ("samples_essays*", lambda text: text[:-40], r"samples_essays.*, line 121: cut short"),
        (
            "samples_essays*",
            lambda text: "".join(text.splitlines(keepends=True)[:100]),
            r"samples_essays.* ends at line 100 .* counts 61 and 60",
        ),
        (
            "samples_essays*",
            lambda text: text.replace("log_rank", "rank"),
            r"samples_essays.*, line 1: its fold, facets or detectors",
        ),
    ],
)
def test_a_damaged_file_is_named(first, pattern, damage, message):
    (path,) = first.folder.rglob(pattern)
    path.write_text(damage(path.read_text()))
    with pytest.raises(AigtError, match=message):
        section([first.folder], "essays")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["data"], "data holds no results_"),
        (["first", "-o", "report.pdf"], "must end in .html or .md"),
        (["first", "--task", "esays"], "No result for --task esays. There are: .*essays"),
        (["first", "--compare", "temptest"], "takes two names"),
        (["first", "--compare", "temptest,pawn"], "both temptest and pawn. There are: 1/log_"),
    ],
)
def test_a_wrong_argument_is_explained(outputs, monkeypatch, arguments, message):
    monkeypatch.chdir(outputs)
    error = CliRunner().invoke(app, ["report", *arguments]).exception
    assert isinstance(error, AigtError) and re.search(message, str(error))


def test_markdown_is_printed_and_written(first, tmp_path):
    target = tmp_path / "board.md"
    printed = CliRunner().invoke(app, ["report", str(first.folder), "-o", str(target)]).stdout
    assert "| temptest (run 1: " in printed and target.read_text() == printed
    assert "| mage_tb6_xsum |" in printed and "### mage_tb6_xsum" not in printed
    named = build_report([first.folder], compare=["temptest,log_rank"], illustrated=False)
    assert "### mage_tb6_xsum" in as_markdown(named)


def test_the_command_writes_one_page_without_torch_or_lm_eval(first, tmp_path):
    program = (
        "import sys; from aigt_plugin.cli import app; app(standalone_mode=False); "
        "assert not {'torch', 'lm_eval', 'aigt_plugin.detectors'} & sys.modules.keys()"
    )
    page = tmp_path / "out" / "report.html"
    arguments = ["report", first.folder, "-o", page, "--task", "raid"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, capture_output=True)
    assert list(page.parent.iterdir()) == [page]
    assert "open_chat_greedy" in page.read_text()
