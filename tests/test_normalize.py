import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aigt_plugin.normalize import normalize, unmask

PLAIN = 'I saw a cop by the Zoo. A boy (Max Knox, of Tay Hill, NB) said: it\'s "OK" - so Pep came.'
# The look-alikes that RAID's attack uses.
DISGUISES = {
    **dict(zip("aecpyoxiC", "аесруохіС", strict=True)),
    **dict(zip("NZ", "ΝΖ", strict=True)),
    **{"A": "АΑ", "B": "ВΒ", "E": "ЕΕ", "K": "КΚ", "O": "ОΟ", "P": "РΡ"},
    **{"M": "МΜ", "H": "НΗ", "T": "ТΤ", "X": "ХΧ", "I": "ІΙ"},
}


@pytest.mark.parametrize("share", [0.2, 0.5, 1])
@pytest.mark.parametrize("seed", range(5))
def test_homoglyphs_are_undone(share, seed):
    chance = random.Random(seed)
    attacked = "".join(
        chance.choice(DISGUISES[c]) if c in DISGUISES and chance.random() < share else c
        for c in PLAIN
    )
    text, found = unmask(attacked)
    assert text == PLAIN
    assert found.total() == sum(a != b for a, b in zip(attacked, PLAIN, strict=True)) > 0


@pytest.mark.parametrize("hidden", "\u200b\u200c\u200d\u2060\ufeff\u00ad\u200e\u202e\U000e0041\x00")
def test_invisible_characters_go_and_are_counted(hidden):
    assert unmask(hidden.join(PLAIN)) == (PLAIN, {hidden: len(PLAIN) - 1})


@pytest.mark.parametrize("space", ["  ", "\r\n", "\n\n", "\t", "\u00a0", "\u2009", " \u3000"])
def test_any_spacing_is_one_space(space):
    assert unmask(space + PLAIN.replace(" ", space)) == (PLAIN, {})


@pytest.mark.parametrize(
    ("typeset", "typed"),
    [
        ("“It’s ﬁne…”", '"It\'s fine..."'),
        ("so—no, so--no, pp. 3–4", "so - no, so - no, pp. 3-4"),
        ("𝐛𝐨𝐥𝐝 ｗｉｄｅ cafe\u0301", "bold wide café"),
    ],
)
def test_typesetting_is_undone(typeset, typed):
    assert normalize(typeset) == typed


@pytest.mark.parametrize(
    "real",
    [
        "Он сказал — а сосед с женой не поверил: «СССР и ООН» были в новостях BBC.",
        "Οι ΗΠΑ και ο ΟΗΕ είπαν ότι το ΝΑΤΟ δεν θα έρθει…",
        "قال الرئيس: «لا» \u200fفي عام ٢٠٢٠، ولم يحضر إلى CNN.",
        "من نمی\u200cخواهم به خانه\u200cها بروم",
        "क्\u200dष और श्री",
        "今天，我们去了北京（中国）。",
        "We love it 👨\u200d👩\u200d👧 ❤\ufe0f 👩🏽\u200d🚀",
        "TNFα binds the α-helix at 5 μm; ρ and ν are small, and x² is not.",
        "The banner of the СССР said мир, and the poet wrote: а я сор.",
        "Let ρ be the density; then kρx is the force on it.",
        "Işık, Straße, ångström and naïve are Latin.",
    ],
)
def test_real_writing_is_unharmed(real):
    assert unmask(real) == (real, {})


@pytest.mark.parametrize(
    ("letter", "disguise"),
    [
        *zip("icg.,", "\u2170\u217d\u0261\u2024\u201a", strict=True),
        *[("ai", "a\u200ai"), (" ", "\u3164"), (" ", "\u2800"), ("o", "\u0585\u200c")],
    ],
)
def test_rarer_disguises_are_undone_and_counted(letter, disguise):
    plain = "The girl said nothing, again. Such good coffee is rare in this city."
    text, found = unmask(plain.replace(letter, disguise))
    assert text == plain and found


def test_a_quotation_survives_beside_an_attack():
    attacked = "Тhе sign оn thе wаll of the old station sаid мир а сор and nothing else"
    assert normalize(attacked) == (
        "The sign on the wall of the old station said мир а сор and nothing else"
    )


@settings(derandomize=True, max_examples=300, deadline=None)
@example("--\u200b")
@given(st.text("ab -—\u200b\u200d\u0301аαяم❤\ufe0f\n“"))
def test_normalising_twice_changes_nothing(text):
    assert normalize(normalize(text)) == normalize(text)
