import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_curve

from aigt_plugin.errors import AigtError
from aigt_plugin.measures import equal_error_threshold, fit_threshold

SCORES = st.lists(st.integers(-5, 5), min_size=1, max_size=12)


@given(SCORES, SCORES)
def test_thresholds_reach_the_best_point_of_the_roc_curve(humans, machines):
    labels, scores = np.repeat([0, 1], [len(humans), len(machines)]), np.array(humans + machines)
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    fitted = balanced_accuracy_score(labels, scores >= fit_threshold(labels, scores))
    assert fitted == pytest.approx((tpr + 1 - fpr).max() / 2)
    flags = scores >= equal_error_threshold(labels, scores)
    gap = flags[labels == 0].mean() - (~flags[labels == 1]).mean()
    assert abs(gap) == pytest.approx(abs(fpr + tpr - 1).min())


@pytest.mark.parametrize("fit", [fit_threshold, equal_error_threshold])
class TestEitherThreshold:
    def test_lies_midway_between_scores_and_ignores_missing_ones(self, fit):
        assert fit([0, 0, 1, 1, 0], [0, 1, 4, 9, np.nan]) == 2.5

    def test_separates_neighbouring_floats(self, fit):
        assert fit([0, 1], [1.0, np.nextafter(1.0, 2)]) == np.nextafter(1.0, 2)

    def test_flags_nobody_when_all_scores_are_equal(self, fit):
        assert fit([0, 1], [3, 3]) > 3

    def test_needs_scores_of_both_classes(self, fit):
        with pytest.raises(AigtError, match="2 human and 0 machine"):
            fit([0, 0, 1], [0, 1, np.nan])
