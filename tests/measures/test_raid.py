import functools
import itertools
import operator

import numpy as np
import pandas as pd
import pytest

from aigt_plugin.errors import AigtError
from aigt_plugin.measures import ReportSpec, figures, unit_interval

FACETS = {"model": "generator", "repetition_penalty": "penalty"}
COLUMNS = ("domain", "attack", "model", "decoding", "repetition_penalty")
TARGETS = {"0.05": "recall_at_5fpr", "0.01": "recall_at_1fpr"}
NAMES = ("auroc", *TARGETS.values())

SCALES = {
    "temptest": lambda z: z / 60,
    "logit": lambda z: 8 * z,
    "rank": lambda z: -5000 * np.exp(-z / 2),
    "narrow_rank": lambda z: -5000 + 20 * z,
    "lrr": lambda z: np.where(z > 3, 1e6, 1.1 + z / 20),
    "millions": lambda z: 1e6 + 1e5 * z,
}


@pytest.fixture(scope="module")
def raid_bench():
    module = pytest.importorskip("raid.evaluate", reason="pip install --no-deps raid-bench")
    module.sum = functools.partial(functools.reduce, operator.add)  # The leaderboard's Python's.
    return module


def generated(documents, seed=0):
    authors = [("human", "", ""), ("gpt4", "greedy", "no"), ("mpt", "greedy", "yes")]
    rows = itertools.product(("news", "wiki"), range(documents), ("none", "synonym"), authors)
    table = pd.DataFrame([(d, attack, *author) for d, _, attack, author in rows], columns=COLUMNS)
    shift = 1.5 * (table.model != "human") + (table.domain == "wiki") / 2 - (table.attack != "none")
    return table.assign(score=np.random.default_rng(seed).normal(shift))


def measure(table, **spec):
    spec = ReportSpec(protocol="raid", measures=NAMES, **spec)
    return figures(table.model != "human", table.score, table.rename(columns=FACETS), None, spec)


def assert_equals_raid_bench(raid_bench, table):
    predictions = [{"id": i, "score": s} for i, s in enumerate(unit_interval(table.score))]
    official = raid_bench.run_evaluation(
        predictions, table.assign(id=range(len(table))), [0.05, 0.01], require_complete=False
    )
    cells = {
        f"c{number}": {FACETS.get(c, c): record[c] for c in COLUMNS if record[c] != "all"}
        for number, record in enumerate(official["scores"])
    }
    found = measure(table, cells=cells, slice_measures=NAMES)
    for cell, record in zip(cells, official["scores"], strict=True):
        assert found.estimates[f"auroc/{cell}"].value == pytest.approx(record["auroc"], abs=1e-12)
        for fpr, name in TARGETS.items():
            expected = (record["accuracy"][fpr] or {}).get("accuracy")
            assert found.estimates[f"{name}/{cell}"].value == expected
    for (fpr, name), domain in itertools.product(TARGETS.items(), table.domain.unique()):
        point = found.details["operating_points"][f"{name}/domain={domain}"]
        assert point["threshold"] == official["thresholds"][fpr][domain]
        assert point["fpr"] == pytest.approx(official["fpr"][fpr][domain])


def test_real_rows_give_raid_benchs_figures(raid_bench, shared_data):
    table = pd.read_csv(shared_data / "raid/extra_none.csv", keep_default_na=False)
    letters_a_word = table.generation.map(lambda text: len(text) / max(1, len(text.split())))
    assert_equals_raid_bench(raid_bench, table[list(COLUMNS)].assign(score=letters_a_word))


def test_attacked_rows_and_missing_scores_give_raid_benchs_figures(raid_bench):
    table = generated(230)
    table.loc[::97, "score"] = np.nan
    assert_equals_raid_bench(raid_bench, table)


def test_a_search_that_fails_in_one_domain_voids_the_same_cells_as_raid_bench(raid_bench):
    table = generated(100)
    table.loc[table.domain == "wiki", "score"] = np.sign(table.score)
    assert_equals_raid_bench(raid_bench, table)
    assert "'wiki': RAID's search ended at" in measure(table).estimates["recall_at_5fpr"].note


def test_the_leaderboard_gives_no_figure_without_the_attacked_rows(raid_bench):
    table = generated(20).rename_axis("id").reset_index()
    clean = table.loc[table.attack == "none", ["id", "score"]].to_dict("records")
    assert raid_bench.run_evaluation(clean, table)["scores"] == []


@pytest.mark.parametrize("humans", [7, 20, 99, 137, 2000])
@pytest.mark.parametrize("digits", [0, 1, 9])
def test_the_search_ends_where_raid_benchs_does(raid_bench, humans, digits):
    scores = np.random.default_rng(humans).normal(size=humans + 1).round(digits)
    table = pd.DataFrame({"domain": "d", "attack": "none", "model": ["mpt"] + ["human"] * humans})
    points = measure(table.assign(score=scores)).details["operating_points"]
    for fpr, name in TARGETS.items():
        mapped = table.assign(score=unit_interval(scores))
        expected, _ = raid_bench.find_threshold(mapped, float(fpr), 0.0005)
        assert points[f"{name}/domain=d"]["threshold"] == expected


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("documents", [200, 1300])
def test_the_search_reaches_its_target_on_every_detectors_scale(scale, documents):
    table = generated(documents, seed=1)
    table["score"] = SCALES[scale](table.score - (table.domain == "wiki") / 2)
    points = measure(table).details["operating_points"]
    for (fpr, name), domain in itertools.product(TARGETS.items(), ("news", "wiki")):
        assert points[f"{name}/domain={domain}"]["fpr"] == pytest.approx(float(fpr), abs=0.0005)


def test_the_map_keeps_neighbouring_float32_scores_apart_inside_the_unit_interval():
    sizes = np.geomspace(1e-7, 1e38, 5000, dtype=np.float32)
    sizes = np.union1d(sizes, np.nextafter(sizes, np.float32(0)))
    mapped = unit_interval(np.concatenate([[-1.7e308], -sizes[::-1], [0], sizes, [1.7e308]]))
    assert (np.diff(mapped) > 0).all()
    assert 0 < mapped[0] < mapped[-1] < 1


def test_the_map_keeps_a_missing_score_and_refuses_an_infinite_one():
    assert np.isnan(unit_interval([np.nan, None])).all()
    with pytest.raises(AigtError, match="row 1 has inf"):
        unit_interval([0, np.inf])


def test_a_domain_with_no_clean_human_is_named_and_spares_the_others():
    table = generated(100).query("not (domain == 'news' and model == 'human' and attack == 'none')")
    estimates = measure(table, slices="domain").estimates
    assert estimates["recall_at_5fpr"].value is None
    assert "domain 'news' has no unattacked human" in estimates["recall_at_5fpr"].note
    assert estimates["recall_at_5fpr/domain=wiki"].value > 0


def test_too_few_humans_give_no_figure_at_that_rate():
    estimates = measure(generated(40)).estimates
    assert estimates["recall_at_5fpr"].value > 0
    assert "1% FPR needs 100 human texts, and there are 40" in estimates["recall_at_1fpr"].note


@pytest.mark.parametrize("score", [0.0, 0.1, 0.3, -7.0])
def test_equal_scores_give_no_figure_and_report_the_rate(score):
    found = measure(generated(100).assign(score=score))
    assert found.estimates["recall_at_5fpr"].value is None
    assert found.details["operating_points"]["recall_at_5fpr/domain=news"]["fpr"] == 1


def test_slices_report_only_recall_at_5fpr_unless_asked():
    keys = set(measure(generated(20), slices=("generator", "penalty")).estimates) - set(NAMES)
    groups = ("generator=gpt4", "generator=mpt", "penalty=no", "penalty=yes")
    assert keys == {f"recall_at_5fpr/{group}" for group in groups}


def test_the_tasks_own_threshold_applies_to_unmapped_scores():
    table = generated(20)
    labels, spec = table.model != "human", ReportSpec(protocol="raid", measures="accuracy")
    found = figures(labels, table.score, table, 2.0, spec).estimates["accuracy"]
    assert found.value == pytest.approx(((table.score >= 2) == labels).mean())
