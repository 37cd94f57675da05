import evaluate
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from tiny_baselines import labelled

from aigt_plugin import Scorer
from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.errors import AigtError


def scorer(**settings):
    return Scorer("never/loaded", detectors="ngram", **settings)


def trained(*stages):
    made = scorer()
    panel = made._panel
    panel.fit([Stage(Rows.of(*rows), Rows.of(*rows), epochs) for rows, epochs in stages])
    return lambda texts: panel.score(texts).machine["ngram"]


def test_it_learns_through_evaluate():
    (train, train_labels), (texts, labels) = labelled(80), labelled(40, seed=1)
    out = evaluate.load("aigt/ngram").compute(
        predictions=texts, references=labels, train_texts=train, train_labels=train_labels
    )
    assert out["auroc"] == 1
    assert out["provenance"]["detectors"]["ngram"]["fitted_on"][0]["rows_used"] == 64


def test_with_nothing_to_train_on_it_says_how_to_train():
    with pytest.raises(AigtError, match=r"Scorer\.fit\(texts, labels\)"):
        scorer().score(["Some text."])


@pytest.mark.parametrize("texts", [["dog bites man", "man bites dog"], ["狗咬人", "人咬狗"]])
def test_word_order_counts_with_or_without_spaces(texts):
    human, machine = trained(((texts * 10, [0, 1] * 10), None))(texts)
    assert human < 0 < machine


def test_the_rarer_class_weighs_as_much():
    texts = [f"one and the same w{row}" for row in range(400)]
    score = trained(((texts, [int(row % 10 == 0) for row in range(400)]), 1))
    assert score(["one and the same"])[0] > np.log(1 / 9) + 1


def test_rows_sorted_by_class_train_as_well(monkeypatch):
    monkeypatch.setattr("aigt_plugin.detectors.trained.ngram._CHUNK_ROWS", 8)
    pairs = sorted(zip(*labelled(80), strict=True), key=lambda pair: pair[1])
    texts, labels = labelled(40, seed=1)
    scores = trained((tuple(zip(*pairs, strict=True)), 1))(texts)
    assert (scores > 0).tolist() == labels


def test_a_later_stage_goes_on_from_the_one_before():
    later = (["red sky", "blue sea"] * 10, [0, 1] * 10)
    score, (texts, labels) = trained((labelled(80), None), (later, 1)), labelled(40, seed=1)
    assert roc_auc_score(labels, score(texts)) == 1
    assert score(["red sky"]) < 0 < score(["blue sea"])


def test_short_texts_have_no_score_and_a_huge_one_is_cut():
    made = scorer(max_tokens=4).fit(*labelled(40))
    scores = made.measure(["", "dog", "my old dog ran" + " KEY" * 12_500_000, "my old dog ran"])
    assert scores.n_tokens.tolist() == [0, 0, 4, 4]
    values = scores.machine["ngram"]
    assert np.isnan(values[:2]).all() and values[2] == values[3]


def test_a_class_of_empty_texts_is_refused():
    with pytest.raises(AigtError, match="0 machine"):
        trained(((["some words", ""], [0, 1]), None))
