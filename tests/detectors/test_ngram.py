import evaluate
import numpy as np
import pytest
import regex
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from tiny_baselines import labelled

from aigt_plugin import Scorer
from aigt_plugin.corpora import Rows, Stage
from aigt_plugin.detectors.fitting import built_in_head
from aigt_plugin.detectors.trained.ngram.detector import Ngram
from aigt_plugin.detectors.trained.ngram.model import NgramModel, presence
from aigt_plugin.errors import AigtError

# Jerome K. Jerome, Three Men in a Boat (1889).
HUMAN = (
    "It always does seem to me that I am doing more work than I should do. It is not that I object "
    "to the work, mind you; I like work: it fascinates me. I can sit and look at it for hours. I "
    "love to keep it by me: the idea of getting rid of it nearly breaks my heart."
)
MACHINE = (
    "In today's rapidly evolving landscape, collaboration plays a pivotal role in fostering "
    "innovation. By embracing diverse perspectives, teams can navigate complex challenges and "
    "unlock valuable insights, ultimately paving the way for a more resilient future."
)


def scorer(**settings):
    return Scorer("never/loaded", detectors="ngram", **settings)


@pytest.fixture(params=["baseline", "robust"])
def recipe(request):
    return {"recipe": request.param}


@pytest.fixture
def trained(recipe):
    def train(*stages):
        collection = scorer(ngram=recipe)._collection
        collection.fit([Stage(Rows.of(*rows), Rows.of(*rows), epochs) for rows, epochs in stages])
        return lambda texts: collection.score(texts).machine["ngram"]

    return train


def test_it_learns_through_evaluate():
    (train, train_labels), (texts, labels) = labelled(80), labelled(40, seed=1)
    out = evaluate.load("aigt/ngram").compute(
        predictions=texts, references=labels, train_texts=train, train_labels=train_labels
    )
    assert out["auroc"] == 1
    assert out["provenance"]["detectors"]["ngram"]["fitted_on"][0]["rows_used"] == 64


def test_with_nothing_to_train_on_it_uses_the_built_in_head():
    out = evaluate.load("aigt/ngram").compute(predictions=[HUMAN, MACHINE])
    assert out["scores"][0] < 0 < out["scores"][1]
    assert out["scores"] == scorer().score([HUMAN, MACHINE])["ngram"]
    assert out["provenance"]["detectors"]["ngram"]["heads"][0]["source"] == "builtin"


def test_the_built_in_head_is_small_and_states_its_licence():
    head = built_in_head(Ngram)
    assert sum(path.stat().st_size for path in head.folder.iterdir()) < 6e6
    assert head.config.licence.startswith("CC BY-SA 4.0")
    assert head.config.stages[0]["training"] == {"recipe": "robust"}


def test_layout_does_not_change_a_built_in_score():
    plain = """Notes It's a "vital" step - see the guide... Plan well. Rest often."""
    marked = (
        "## Notes\r\n\r\n> It’s a ‘**vi\u200btal**’ step—see [the guide](https://a.b/c)…\n"
        "---\n1. _Plan_ `well`.\n  * Rest\u00a0often.\n"
    )
    first, second, other = scorer().score([plain, marked, plain.replace("vital", "big")])["ngram"]
    assert first == second != other


def test_a_score_does_not_depend_on_the_texts_beside_it():
    texts = ["'tis", "cats' and dogs'", "", "s and so on", "a\ud800b \0 c", "***", HUMAN, "\u200b"]
    model = NgramModel.fit(texts * 3, [0, 1] * 12)
    assert model.logits(texts).tolist() == [model.logits([text])[0] for text in texts]
    assert model.logits([]).shape == (0,)


def test_the_features_are_those_of_a_plain_count_of_words_and_pairs():
    texts = [HUMAN, MACHINE, HUMAN[:90], "Привет, МИР! Привет, мир!", "مَرْحَبًا بك, بك", "", "a A a"]
    words = CountVectorizer(
        tokenizer=regex.compile(r"[\p{L}\p{M}]+(?:'\p{L}+)*|\S").findall,
        token_pattern=None,
        ngram_range=(1, 2),
        binary=True,
    )
    expected, hashed = words.fit_transform(texts), presence(texts).astype(int)
    assert (hashed @ hashed.T).toarray().tolist() == (expected @ expected.T).toarray().tolist()


def test_a_logit_follows_the_formula():
    texts, labels = labelled(80)
    model, present = NgramModel.fit(texts, labels), presence(texts)
    used = np.unique(present.indices)
    table = present[:, used].toarray().astype(float)
    counts = table.sum(0)
    scaled = table * (1 + np.log(81 / (counts + 1))) ** 2 * (counts >= 3)
    norms = np.linalg.norm(scaled, axis=1) * (table.sum(1) / 200) ** 0.25
    expected = scaled @ model.weights[used].astype(float) / norms + model.bias
    assert model.logits(texts) == pytest.approx(expected, abs=0.01)


def test_a_human_text_that_reads_like_a_machines_gets_more_weight(monkeypatch):
    texts, labels = labelled(400)
    hard = "THE KEY PLAYS dog ROLE"
    rows = [*texts, hard], [*labels, 0]
    mined = NgramModel.fit(*rows).logits([hard])
    monkeypatch.setattr("aigt_plugin.detectors.trained.ngram.model._HARD_WEIGHT", 1.0)
    assert mined < NgramModel.fit(*rows).logits([hard]) - 1


def test_row_weights_decide_between_rows_that_disagree():
    texts, labels = ["red sky", "red sky", "blue sea", "blue sea"] * 50, [0, 1] * 100
    red, blue = NgramModel.fit(texts, labels, [9, 1, 1, 9] * 50).logits(["red sky", "blue sea"])
    assert red < 0 < blue


def test_training_twice_saves_the_same_head_which_gives_the_same_scores(recipe, tmp_path):
    texts, labels = labelled(40)
    for name in "ab":
        (fitted := scorer(ngram=recipe).fit(texts, labels)).save(tmp_path / name)
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in "ab"}) == 1
    assert scorer(head=tmp_path / "a").score(texts) == fitted.score(texts)


@pytest.mark.parametrize(
    "texts", [["dog bites man", "man bites dog"], ["狗咬人", "人咬狗"], ["да нет", "нет да"]]
)
def test_word_order_counts_with_or_without_spaces(trained, texts):
    human, machine = trained(((texts * 10, [0, 1] * 10), None))(texts)
    assert human < 0 < machine


def test_the_rarer_class_weighs_as_much(trained):
    texts = [f"one and the same w{row}" for row in range(400)]
    score = trained(((texts, [int(row % 10 == 0) for row in range(400)]), 1))
    assert score(["one and the same"])[0] > np.log(1 / 9) + 1


def test_rows_sorted_by_class_train_as_well(trained, monkeypatch):
    monkeypatch.setattr("aigt_plugin.detectors.trained.ngram.baseline._CHUNK_ROWS", 8)
    pairs = sorted(zip(*labelled(80), strict=True), key=lambda pair: pair[1])
    texts, labels = labelled(40, seed=1)
    scores = trained((tuple(zip(*pairs, strict=True)), 1))(texts)
    assert (scores > 0).tolist() == labels


def test_a_later_stage_goes_on_from_the_one_before(trained):
    later = (["red sky", "blue sea"] * 10, [0, 1] * 10)
    score, (texts, labels) = trained((labelled(80), None), (later, 1)), labelled(40, seed=1)
    assert roc_auc_score(labels, score(texts)) == 1
    assert score(["red sky"]) < 0 < score(["blue sea"])


def test_short_texts_have_no_score_and_a_huge_one_is_cut(recipe):
    made = scorer(max_tokens=4, ngram=recipe).fit(*labelled(40))
    scores = made.measure(["", "dog", "my old dog ran" + " KEY" * 12_500_000, "my old dog ran"])
    assert scores.n_tokens.tolist() == [0, 0, 4, 4]
    values = scores.machine["ngram"]
    assert np.isnan(values[:2]).all() and values[2] == values[3]


def test_a_class_of_empty_texts_is_refused(trained):
    with pytest.raises(AigtError, match="0 machine"):
        trained(((["some words", ""], [0, 1]), None))
