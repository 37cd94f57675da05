import numpy as np
import pytest
from scipy import stats

from aigt_plugin.errors import AigtError
from aigt_plugin.measures import binomial_interval, mcnemar, paired_auroc


@pytest.mark.parametrize(("wins", "losses"), [(12, 3), (0, 5), (4, 4), (5200, 5000)])
def test_mcnemar_is_the_exact_binomial_test_of_the_disagreements(wins, losses):
    right = np.repeat([[1, 0], [0, 1], [1, 1], [0, 0]], [wins, losses, 20, 5], axis=0)
    labels = np.arange(len(right)) % 2
    a, b = np.where(right.T, labels, 1 - labels)
    found = mcnemar([*labels, 1], [*a, None], [*b, 1])
    assert found.p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    assert found.difference == pytest.approx((wins - losses) / len(labels))
    assert found.rows == len(labels)


def test_mcnemar_refuses_scores_in_place_of_flags():
    with pytest.raises(AigtError, match="flags of 0 or 1"):
        mcnemar([0, 1], [0.2, 0.9], [0, 1])


def test_paired_auroc_equals_delongs_formula_on_the_shared_rows():
    random, labels = np.random.default_rng(0), np.arange(150) < 60
    a = random.normal(labels).round(1)
    b = (a + random.normal(size=150)).round(1)
    wins_a, wins_b = (np.sign(s[labels, None] - s[~labels]) / 2 for s in (a, b))
    gain = wins_a - wins_b
    error = np.hypot(stats.sem(gain.mean(0)), stats.sem(gain.mean(1)))
    found = paired_auroc([*labels, 1], [*a, -9], [*b, np.nan])
    expected = gain.mean(), error, 2 * stats.norm.sf(abs(gain.mean()) / error), 150
    assert (found.difference, found.stderr, found.p_value, found.rows) == pytest.approx(expected)


@pytest.mark.parametrize("test", [mcnemar, paired_auroc])
def test_a_detector_does_not_differ_from_itself(test):
    found = test([0, 0, 1, 1], [0, 1, 1, 1], [0, 1, 1, 1])
    assert (found.difference, found.p_value) == (0, 1)


@pytest.mark.parametrize("test", [mcnemar, paired_auroc])
def test_detectors_with_no_shared_row_get_a_note(test):
    found = test([0, 1], [0, None], [None, 1])
    assert found.p_value is None
    assert found.note


@pytest.mark.parametrize(("k", "n"), [(0, 10), (10, 10), (17, 40), (6720, 672_000)])
def test_the_interval_is_clopper_pearsons(k, n):
    assert binomial_interval(k, n) == pytest.approx(tuple(stats.binomtest(k, n).proportion_ci()))
