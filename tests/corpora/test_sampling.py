from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aigt_plugin.corpora import Rows, sample
from aigt_plugin.errors import AigtError


def blocks(sizes):
    """Sorted by source, as the benchmarks are. `sizes` is by (domain, generator, attack)."""
    cells = [cell for cell, size in sizes.items() for _ in range(size)]
    facets = dict(zip(("domain", "generator", "attack"), zip(*cells, strict=True), strict=True))
    labels = [generator != "human" for generator in facets["generator"]]
    return Rows.of([f"text {n}" for n in range(len(cells))], labels, facets)


def classes(rows):
    return set(zip(rows.facets["domain"], rows.labels, strict=True))


def tally(rows):
    return Counter(map(tuple, rows.facets.to_numpy()))


CELLS = st.tuples(
    st.sampled_from("abcd"), st.sampled_from(["human", "x", "y"]), st.sampled_from(["none", "typo"])
)


@given(st.dictionaries(CELLS, st.integers(1, 60), min_size=1), st.integers(1, 80), st.integers())
def test_a_sample_keeps_both_classes_in_each_domain_that_it_touches(sizes, limit, seed):
    rows = blocks(sizes)
    chosen = sample(rows, limit, seed, humans_per_domain=20)
    touched = set(chosen.facets["domain"])
    assert classes(chosen) == {cell for cell in classes(rows) if cell[0] in touched}
    assert len(set(chosen.ids)) == len(chosen) <= max(limit, 2)
    if limit >= len(classes(rows)):
        assert len(chosen) == min(limit, len(rows))


def test_a_sample_keeps_the_proportions():
    sizes = {("a", "human", "none"): 3000, ("b", "human", "none"): 1000}
    sizes |= {("a", "x", "none"): 500, ("a", "y", "none"): 1500, ("b", "x", "none"): 4000}
    found = tally(sample(blocks(sizes), 200, 0))
    assert found == pytest.approx({cell: size / 50 for cell, size in sizes.items()}, abs=2)


def test_small_strata_are_drawn_as_often_as_large_ones():
    sizes = {("a", f"rare{n}", "none"): 1 for n in range(200)} | {("a", "x", "none"): 200}
    rows = blocks(sizes)
    common = [tally(sample(rows, 40, seed))["a", "x", "none"] for seed in range(20)]
    assert np.mean(common) == pytest.approx(20, abs=2)


def test_500_rows_of_raid_have_enough_clean_humans_for_a_five_percent_rate():
    sizes = {
        (f"domain{domain}", author, attack): size
        for domain in range(8)
        for author, size in (("human", 35), ("x", 1190))
        for attack in ("none", "typo", "synonym")
    }
    chosen = sample(blocks(sizes), 500, 0, humans_per_domain=100)
    assert len(chosen) == 500
    assert all(tally(chosen)[f"domain{domain}", "human", "none"] >= 20 for domain in range(8))
    assert chosen.labels.sum() >= 240


def test_folds_over_one_file_draw_mostly_the_same_rows():
    rows = blocks({(d, g, "none"): 200 for d in "abcdefghij" for g in ("human", "x")})
    first, second = (set(sample(rows.take(rows.facets["domain"] != d), 450, 0).ids) for d in "ab")
    assert len(first & second) >= 380


def test_the_seed_alone_decides_and_the_provenance_says_so():
    rows = blocks({("a", "human", "none"): 50, ("a", "x", "none"): 50})
    chosen = sample(rows, 0.1, 0)
    assert list(chosen.ids) == list(sample(rows, 10, 0).ids) != list(sample(rows, 10, 1).ids)
    assert list(chosen.texts) == [f"text {number}" for number in chosen.ids]
    assert chosen.provenance == rows.provenance | {"rows_used": 10, "sampled": True}
    assert not sample(rows, 100, 0).provenance["sampled"]
    with pytest.raises(AigtError, match="above 0"):
        sample(rows, 0, 0)
