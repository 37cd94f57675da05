import pytest

from aigt_plugin.errors import AigtError
from aigt_plugin.measures import Estimate, average

FOLDS = [Estimate(0.5, 0.12), Estimate(0.9, 0.03)]


def test_folds_average_by_weight_and_their_errors_add_in_quadrature():
    weighted = average(FOLDS, [100, 300])
    assert (weighted.value, weighted.stderr) == pytest.approx((0.8, 0.0375))
    assert average(FOLDS, None).value == pytest.approx(0.7)


def test_a_fold_with_no_value_is_never_skipped():
    found = average([*FOLDS, Estimate(None, None, "no rows")], [1, 1, 0])
    assert found == Estimate(None, None, "no value in 1 of 3 folds: no rows")


def test_a_fold_with_no_error_leaves_the_mean_without_one():
    assert average([Estimate(0.5, 0.1), Estimate(1.0, None)], None) == Estimate(0.75, None)


@pytest.mark.parametrize("weights", [[1], [0, 0], [2, -1], [1, float("nan")]])
def test_faulty_weights_are_refused(weights):
    with pytest.raises(AigtError, match="expected 2 weights"):
        average(FOLDS, weights)
