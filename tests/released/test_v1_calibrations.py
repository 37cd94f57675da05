import pytest
from released import programs
from released.recorded import EXPECTED, assert_same

from aigt_plugin import AigtError, Judge


@pytest.mark.parametrize("name", programs.CALIBRATIONS)
def test_a_calibration_gives_the_same_verdicts(name):
    tolerance = 1e-3 if name == "gpt2" else 1e-4
    assert_same(programs.verdicts(name), EXPECTED["calibrations"][name], tolerance)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("temptest", {"temperature": 0.6}), ("topk_test", {"topk": {"k": 300, "min_run": 3}})],
)
def test_a_calibration_accepts_the_settings_that_it_was_made_with(name, settings):
    judge = Judge(f"calibrations/{name}.json", model=programs.BACKBONE, device="cpu", **settings)
    p_values = [verdict.p_value for verdict in judge.judge(programs.column("documents"))]
    assert_same(p_values, [verdict["p_value"] for verdict in EXPECTED["calibrations"][name]])


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("temptest", {"temperature": 0.8}),
        ("temptest", {"model": programs.SECOND_BACKBONE}),
        ("topk_test", {"topk": {"k": 301}}),
        ("tempered", {"topk": {"k": 101}}),
        ("binoculars", {"second_model": programs.BACKBONE}),
        ("pawn_plus", {"head": "heads/two-stages"}),
    ],
)
def test_a_calibration_refuses_another_pipeline(name, change):
    with pytest.raises(AigtError, match="calibration was made for"):
        Judge(f"calibrations/{name}.json", device="cpu", **programs.CALIBRATIONS[name] | change)
