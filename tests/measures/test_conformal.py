import numpy as np
import pytest
from scipy.stats import false_discovery_control, percentileofscore

from aigt_plugin.measures.conformal import combined, likely_worst_fpr, p_value, texts_needed


@pytest.mark.parametrize(("fpr", "texts"), [(0.01, 99), (0.05, 19), (0.001, 999), (0.03, 33)])
def test_the_texts_needed_just_allow_a_flag(fpr, texts):
    assert texts_needed(fpr) == texts
    for count, flagged in ((texts, 1), (texts - 1, 0)):
        assert len(combined([p_value(np.zeros(count), 1)], fpr)[1]) == flagged


def test_a_tie_counts_against_flagging():
    references = np.sort(np.random.default_rng(0).integers(0, 9, 50)).astype(float)
    for score in (-1, 3, 3.5, 8, 9):
        below = percentileofscore([*references, score], score, kind="strict")
        assert p_value(references, score) == pytest.approx(1 - below / 100)


def test_the_driving_windows_are_benjamini_and_hochberg_s():
    for values in np.random.default_rng(0).random((50, 12)) ** 4:
        p, driving = combined(values, 0.05)
        adjusted = false_discovery_control(values)
        assert p == pytest.approx(adjusted.min())
        assert sorted(driving) == list(np.flatnonzero(adjusted <= 0.05))


@pytest.mark.parametrize("windows", [1, 3, 40, 400])
@pytest.mark.parametrize("shared", [0, 0.5, 0.95])
def test_a_document_s_rate_holds_for_any_number_of_windows(windows, shared):
    chance, runs, flagged = np.random.default_rng(windows), 2000, 0
    for _ in range(runs):
        scores = shared**0.5 * chance.normal() + (1 - shared) ** 0.5 * chance.normal(size=windows)
        references = np.sort(chance.normal(size=99))
        flagged += combined((100 - np.searchsorted(references, scores)) / 100, 0.05)[0] <= 0.05
    assert flagged / runs <= 0.05 + 3 * (0.05 * 0.95 / runs) ** 0.5


def test_a_document_of_more_windows_than_references_can_be_flagged():
    assert combined([0.01] * 500, 0.01)[0] == pytest.approx(0.01)


def test_the_likely_worst_rate_is_that_of_simulated_calibrations():
    thresholds = np.sort(np.random.default_rng(0).random((4000, 299)))[:, -3]
    assert likely_worst_fpr(299, 0.01) == pytest.approx(np.quantile(1 - thresholds, 0.95), rel=0.05)
