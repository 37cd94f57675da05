import copy

import pytest
from released import programs
from released.recorded import EXPECTED, assert_same


@pytest.mark.parametrize("program", programs.PROGRAMS)
def test_a_documented_program_returns_the_same(program, monkeypatch):
    monkeypatch.setenv("AIGT_CACHE_DIR", "empty-cache")
    # Training reads states rounded to int8, and the last bit of a float can flip that rounding.
    tolerance = 1e-2 if program is programs.fit_pawn_plus else 1e-4
    returned, expected = program(), copy.deepcopy(EXPECTED["programs"][program.__name__])
    if program is programs.token_detector_class_in_folds:
        # That commit recorded an outside learner as fitted on nothing, which was untrue.
        for now, then in zip(returned["provenance"], expected["provenance"], strict=True):
            assert then.pop("fitted_on") == []
            assert [rows["rows_used"] for rows in now["fitted_on"]] == [then["training_rows"]]
    assert_same(returned, expected, tolerance)
