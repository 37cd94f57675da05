import pytest
from released import programs
from released.recorded import EXPECTED, assert_same


@pytest.mark.parametrize("program", programs.PROGRAMS)
def test_a_documented_program_returns_the_same(program, monkeypatch):
    monkeypatch.setenv("AIGT_CACHE_DIR", "empty-cache")
    # Training reads states rounded to int8, and the last bit of a float can flip that rounding.
    tolerance = 1e-2 if program is programs.fit_pawn_plus else 1e-4
    assert_same(program(), EXPECTED["programs"][program.__name__], tolerance)
