import json
import textwrap
from collections import Counter

import numpy as np
import oracle
import pytest
import tiny
import writers
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import betabinom

from aigt_plugin import AigtError, Judge, Scorer, calibrate, detect, text_detector
from aigt_plugin.corpora.rows import content_hash
from aigt_plugin.engine import Backbone
from aigt_plugin.locations import cache_dir
from aigt_plugin.verdicts import Calibration
from aigt_plugin.verdicts.windows import split

REFERENCES = writers.humans(400, 0)
BACKBONE = Backbone(writers.MODEL, writers.TOKENIZER)


@pytest.fixture(scope="module")
def made(tiny_model):
    return calibrate(REFERENCES, fpr=0.05, detector="log_likelihood", model=tiny_model)


@pytest.fixture(scope="module")
def judge(made):
    return Judge(made)


def one(judge, text):
    (verdict,) = judge.judge(text)
    return verdict


def test_a_p_value_is_the_rank_among_references_cut_to_the_text_s_length(tiny_model):
    references, text = [writers.human(78, seed) for seed in range(39)], writers.human(42, 99)
    made = calibrate(references, fpr=0.1, detector="log_likelihood", model=tiny_model)

    def likelihood(text):
        ids = writers.TOKENIZER(text)["input_ids"][:25]
        return oracle.statistics(writers.MODEL, ids)["log_prob"].mean()

    windows = split(references, BACKBONE, made.window)
    drawn = [
        own[content_hash(each) % len(own)] for each, own in zip(references, windows, strict=True)
    ]
    expected = np.array([likelihood(each.text) for each in drawn])
    np.testing.assert_allclose(made.scores[25], np.sort(expected), atol=1e-4)
    assert made.p_value(likelihood(text), 25) == (1 + (expected >= likelihood(text)).sum()) / 40


@pytest.mark.parametrize("words", [70, 300])
def test_a_closing_formula_that_every_writer_uses_is_not_flagged(tiny_model, words):
    texts = [f"{writers.human(words, at)} {writers.machine(30, 0)}" for at in range(400)]
    made = calibrate(texts[:200], fpr=0.05, detector="temptest", model=tiny_model, max_tokens=128)
    flagged = sum(each.verdict == "machine" for each in Judge(made).judge(texts[200:]))
    assert flagged <= 20


def test_a_few_stray_files_do_not_widen_the_range(tiny_model):
    code = [f"x[{at}]+={{}};\n" * 30 for at in range(6)]
    made = calibrate(REFERENCES[:100] + code[:5], fpr=0.05, detector="temptest", model=tiny_model)
    assert made.texts == 100 and one(Judge(made), code[5]).verdict == "out_of_range"


def test_fresh_humans_are_flagged_at_the_stated_rate():
    """For any model, the count of texts like the references under a rate is beta-binomial."""
    texts = [BACKBONE.prefix(writers.human(64, [64, at]), 64) for at in range(1999)]
    made = calibrate(texts[:999], fpr=0.05, detector="log_likelihood", model=BACKBONE)
    found = list(Judge(made, model=BACKBONE).judge(texts[999:]))
    assert made.texts == 999 and {each.n_tokens for each in found} == {63}
    assert all((each.verdict == "machine") == (each.p_value <= 0.05) for each in found)
    for above in (50, 200, 500):
        least, most = betabinom(1000, above, 1000 - above).interval(0.9999)
        assert least <= sum(each.p_value <= above / 1000 for each in found) <= most


def test_the_rate_holds_for_shorter_and_longer_humans():
    """It is stated as an average over draws of the references, so there are several."""
    flagged = Counter()
    for draw in range(1, 9):
        references = writers.humans(100, draw)
        made = calibrate(references, fpr=0.1, detector="log_likelihood", model=BACKBONE)
        judge = Judge(made, model=BACKBONE)
        for words in (50, 120, 500):
            found = list(judge.judge([writers.human(words, [words, draw, at]) for at in range(30)]))
            assert all(each.p_value is not None for each in found)
            flagged[words] += sum(each.verdict == "machine" for each in found)
    # The limit for one window. Eight draws of 100 references vary as one of 800 does.
    assert 0 < max(flagged.values()) <= betabinom(240, 80, 720).ppf(0.999)


def test_windows_fit_the_shorter_context_of_two_models(tiny_model, tmp_path):
    second = tiny.save(tmp_path, seed=1, max_position_embeddings=64)
    texts = [writers.human(150, seed) for seed in range(20)]
    made = calibrate(texts, fpr=0.05, detector="binoculars", model=tiny_model, second_model=second)
    assert made.window == 64


def test_references_that_trained_the_head_are_refused(tiny_model, tmp_path):
    listed = [f"\u2022 \u201c{text}" for text in REFERENCES[:30]]
    scorer = Scorer(tiny_model, detectors="pawn", normalize=True, training={"epochs": 1})
    scorer.fit(listed, [0, 1] * 15).save(tmp_path / "head")
    with pytest.raises(AigtError, match="was trained on some of these texts"):
        calibrate(listed, fpr=0.05, detector="pawn", model=tiny_model, head=str(tmp_path / "head"))


def test_verdicts_come_in_order_and_say_when_they_abstain(judge):
    texts = [writers.machine(60, 0), "", "So it is.", "你好，世界。" * 30, "x[0]+={};\n" * 40]
    found = list(judge.judge(texts))
    assert [each.id for each in found] == list("01234")
    assert [each.verdict for each in found] == [
        "machine",
        *["too_short"] * 2,
        *["out_of_range"] * 2,
    ]
    assert all(each.p_value is None and each.score is None for each in found[1:])
    assert not cache_dir().exists()


def test_a_long_document_is_read_to_its_end(judge):
    verdict = one(judge, text := writers.human(1500, 5))
    assert " ".join(each.text for each in verdict.passages) == text
    assert all(each.score is not None for each in verdict.passages)
    assert verdict.n_tokens > 1450


def test_only_the_machine_passage_drives_a_mixed_document(judge, made):
    size = int(made.window * 0.86)
    parts = [writers.human(size, 1), writers.human(size, 2), writers.machine(size, 3)]
    verdict = one(judge, ". ".join(parts))
    assert verdict.verdict == "machine"
    assert [each.text for each in verdict.passages if each.flagged] == parts[2:]


def test_layout_and_disguise_do_not_move_a_verdict(judge):
    text = writers.human(150, 7) + ' "it\'s so"'
    forms = [
        textwrap.fill(text, 60).replace("\n", "\r\n"),
        "\ufeff" + text.replace("'", "’").replace('"', "“"),
        text.replace("o", "о").replace(" ", " \u200b "),
    ]
    clean, *others = judge.judge([text, *forms])
    assert [each.score for each in others] == pytest.approx([clean.score] * 3, abs=1e-5)
    assert others[2].hidden_characters["о"] == text.count("o")


@given(st.lists(st.sampled_from(["the ", "It is. ", "你", "x" * 90, " so"]), max_size=150))
def test_windows_hold_everything_once_and_none_is_too_long(parts):
    text = " ".join("".join(parts).split())
    before, windows, after = split([REFERENCES[0], text, REFERENCES[0]], BACKBONE, 40)
    assert before == after
    assert "".join(each.text for each in windows).replace(" ", "") == text.replace(" ", "")
    assert all(len(each.ids) <= 40 for each in windows)


def test_a_string_is_a_text_and_a_path_is_a_file(made, tmp_path):
    (essay := tmp_path / "essay.txt").write_text(writers.machine(60, 0))
    found = detect([essay, str(essay)[-20:]], calibration=made)
    assert [(each.id, each.verdict) for each in found] == [
        (str(essay), "machine"),
        ("1", "too_short"),
    ]


def test_the_file_is_versioned_and_holds_no_text(made, tmp_path):
    made.save(path := tmp_path / "made.json")
    assert Calibration.load(path) == made
    written = path.read_text()
    assert not any(text[:20] in written for text in REFERENCES)
    path.write_text(json.dumps(json.loads(written) | {"version": 3}))
    with pytest.raises(AigtError, match="format version 3"):
        Calibration.load(path)


def test_a_detector_of_texts_is_calibrated_in_words_with_no_backbone(tmp_path):
    @text_detector(machine_is="high")
    def letters(texts):
        return [len(text) / len(text.split()) for text in texts]

    references = [writers.human(64, seed) for seed in range(39)]
    calibrate(references, fpr=0.1, detector=letters, model="no/backbone").save(tmp_path / "c.json")
    judge = Judge(tmp_path / "c.json", detector=letters, model="no/backbone", shade=True)
    text = writers.human(50, 99)
    prefixes = [" ".join(reference.split()[:50]) for reference in references]
    at_least = sum(len(prefix) >= len(text) for prefix in prefixes)
    assert one(judge, text).p_value == (1 + at_least) / 40 and one(judge, text).n_tokens == 49
    assert (judge.calibration.version, judge.calibration.backbone, judge.layers) == (2, None, {})


def test_the_rate_holds_for_whole_windows_when_the_references_were_halved():
    @text_detector(machine_is="high")
    def growing(texts):
        """Its mean grows with the root of the length, as a z-score's does."""
        return [len(text) / len(text.split()) ** 0.5 for text in texts]

    references = [writers.human(66 + seed % 12, seed) for seed in range(199)]
    judge = Judge(calibrate(references, fpr=0.05, detector=growing), detector=growing)
    assert judge.calibration.window == 64
    for words in (45, 50, 57, 64):
        found = list(judge.judge([writers.human(words, [words, at]) for at in range(200)]))
        flagged = sum(each.p_value <= 0.05 for each in found)
        assert flagged <= betabinom(200, 10, 190).ppf(0.999)


def test_a_closing_formula_is_not_flagged_when_the_references_were_halved():
    @text_detector(machine_is="high")
    def formal(texts):
        return [
            text.endswith("Yours sincerely") + content_hash(text) % 1000 / 1000 for text in texts
        ]

    references = [f"{writers.human(76, seed)} Yours sincerely" for seed in range(199)]
    judge = Judge(calibrate(references, fpr=0.05, detector=formal), detector=formal)
    found = judge.judge([f"{writers.human(56, [1, at])} Yours sincerely" for at in range(100)])
    assert sum(each.verdict == "machine" for each in found) <= 25


def test_a_black_box_that_refuses_short_texts_is_calibrated_and_asked_a_short_text_once():
    asked = Counter()

    @text_detector(machine_is="high")
    def vendor(texts):
        asked.update(texts)
        return [len(text) / len(text.split()) if text.count(" ") > 52 else None for text in texts]

    references = [writers.human(min(words, 100), words) for words in range(45, 145)]
    made = calibrate(references, fpr=0.1, detector=vendor)
    assert min(made.scores) == 64 and set(asked.values()) == {1}
    found = Judge(made, detector=vendor).judge([writers.human(words, 0) for words in (55, 64)])
    assert [each.p_value is None and each.verdict for each in found] == ["too_short", False]


def test_a_detector_with_no_built_in_calibration_is_told_to_make_one():
    with pytest.raises(AigtError, match=r"no built-in calibration for rank.*aigt calibrate"):
        Judge(detector="rank")


def test_a_calibration_refuses_another_pipeline(made, tmp_path):
    for options, cause in [
        ({"model": tiny.save(tmp_path / "other", seed=1)}, "differs in its weights"),
        (
            {"model": tiny.save(tmp_path / "relu", activation_function="relu")},
            "activation_function",
        ),
        ({"detector": "temptest"}, "not temptest"),
        ({"precision": "bfloat16"}, "setting precision"),
        ({"precision": "float16"}, "setting precision"),
        ({"fpr": 0.001}, "needs 999"),
        ({"fpr": 1}, "such as 0.01"),
    ]:
        with pytest.raises(AigtError, match=cause):
            Judge(made, **options)


def test_too_few_references_are_refused_with_the_count_that_is_needed(tiny_model):
    with pytest.raises(AigtError, match="Every text is empty"):
        calibrate(["", " "] * 60, model="no model is loaded")
    with pytest.raises(AigtError, match="at least 99 distinct texts, and there are 50"):
        calibrate(REFERENCES[:50] * 3, model="no model is loaded")
    short = [writers.human(20, seed) for seed in range(30)]
    with pytest.raises(AigtError, match=r"19 texts of more than 40 tokens, and there are 5"):
        calibrate(short + REFERENCES[:5], fpr=0.05, detector="temptest", model=tiny_model)
