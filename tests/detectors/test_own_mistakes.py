"""What users' detectors do that ours do not gives the right numbers, or an error that says why."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import running
import tiny
import tiny_baselines
from documented import FILES
from lm_eval.tasks import TaskManager

from aigt_plugin import AigtError, Scorer, detector, statistic, text_detector
from aigt_plugin.cli.options import settings_from
from aigt_plugin.detectors import TextDetector, TokenDetector
from aigt_plugin.locations import bundled

TASK = "task: %s\nclass: !function aigt_plugin.harness.task.DetectionTask\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("users_helper", None)


def test_two_folders_cannot_share_a_helper_by_its_name():
    for weight, folder in enumerate(map(Path, ("alice", "bob"))):
        folder.mkdir()
        (folder / "users_helper.py").write_text(f"WEIGHT = {weight}")
        (folder / "vendor.py").write_text(f"from users_helper import WEIGHT\n{FILES['vendor.py']}")
    Scorer(detectors="alice/vendor.py:vendor")
    with pytest.raises(AigtError, match=r"imports users_helper, and would get .*alice"):
        Scorer(detectors="bob/vendor.py:vendor")


def test_each_detector_from_a_factory_reads_its_own_statistic(tiny_model):
    def make(level):
        @statistic()
        def constant(p):
            return 0 * p.logits[:, 0] + level

        @detector(machine_is="high", needs=["constant"])
        def flat(tokens):
            return tokens.constant.mean()

        return flat

    scorers = [Scorer(tiny_model, detectors=[made]) for made in (make(1), make(2))]
    scorers += pickle.loads(pickle.dumps(scorers))
    assert [scorer.score(tiny.TEXTS[:1])["flat"] for scorer in scorers] == [[1], [2], [1], [2]]


@pytest.mark.parametrize("stored", [False, True])
def test_a_change_in_place_reaches_no_other_detector(tiny_model, stored):
    @detector(machine_is="high", needs=["hidden"])
    def scaled(tokens, factor: int = 1):
        return tokens.hidden.mul_(factor).norm()

    sweep = {"factor": [2, 1]}
    scorer = Scorer(tiny_model, detectors=[scaled], scaled=sweep, store={"enabled": stored})
    for _ in range(2):
        scores = scorer.score(tiny.TEXTS)
        assert scores["scaled@2"] == pytest.approx([2 * score for score in scores["scaled@1"]])


def test_a_detector_that_reads_the_temperature_follows_its_sweep(tiny_model):
    @detector(machine_is="high", needs=["log_prob"])
    def echo(tokens, settings):
        return settings.temperature

    scores = Scorer(tiny_model, detectors=[echo], temperature=[0.7, 0.9]).score(tiny.TEXTS[:1])
    assert scores == {"echo@0.7": [0.7], "echo@0.9": [0.9]}


def test_a_statistic_must_take_the_setting_that_it_asks_for():
    with pytest.raises(AigtError, match=r"forgetful must take \(p, value\)"):

        @statistic(setting="temperature")
        def forgetful(p):
            return p.logits[:, 0]


def test_values_by_token_must_match_the_tokens(tiny_model):
    @detector(machine_is="high", needs=["hidden"], by_token=lambda t: t.hidden.norm(dim=1))
    def norms(tokens):
        return 0

    with pytest.raises(AigtError, match="each token but the first"):
        Scorer(tiny_model, detectors=[norms]).token_scores(tiny.TEXTS)


@pytest.mark.parametrize("members", [{}, {"needs": []}, {"needs": "log_prob"}])
def test_a_token_detector_must_list_its_needs(tiny_model, members):
    kind = type("Blind", (TokenDetector,), {"name": "blind", "score": lambda *_: [0]} | members)
    with pytest.raises(AigtError, match="needs is a list"):
        Scorer(tiny_model, detectors=[kind]).score(["A text."])


def answering(answer, **members):
    return type("Fixed", (TextDetector,), {"name": "fixed", "score": lambda *_: answer} | members)


@pytest.mark.parametrize("cut", [[0, 0, 1], np.array([0.0, 0.0, 1.0])])
def test_cuts_given_as_numbers_are_a_mask(cut):
    scores = Scorer(detectors=[answering(([1, 2, 3], np.ones(3), cut))]).measure(list("abc"))
    assert scores.cut.tolist() == [False, False, True] and scores.n_tokens.tolist() == [1, 1, 1]


@pytest.mark.parametrize("answer", [np.ones(2), [1.0, 2.0], [1.0, 2.0, 3.0]])
def test_scores_alone_are_refused(answer):
    with pytest.raises(AigtError, match="three arrays"):
        Scorer(detectors=[answering(answer)]).score(["A text."] * len(answer))


def test_a_learner_that_cannot_be_saved_is_refused_before_it_trains(aigt):
    Path("lengths.py").write_text(FILES["lengths.py"].replace("def save", "def store"))
    answer = aigt("train", "unread.csv", "-o", "head", "--detector", "lengths.py:Length")
    assert "needs the methods save and load" in answer


def test_a_copy_of_a_scorer_refuses_a_head_that_was_replaced():
    texts, labels = tiny_baselines.labelled(40)
    Scorer(detectors="lengths.py:Length").fit(texts, labels).save("head")
    sent = pickle.dumps(Scorer(detectors="lengths.py:Length", head="head"))
    longer = [2 * text for text in texts]
    Scorer(detectors="lengths.py:Length").fit(longer, labels).save("head", overwrite=True)
    with pytest.raises(AigtError, match="head has changed"):
        pickle.loads(sent)


def test_parameters_beside_aigt_in_the_metadata_are_refused():
    metadata = {"aigt": {"detectors": "mine.py:confident"}, "confident": {"q": 0.25}}
    manager = TaskManager(include_path=bundled("tasks"), include_defaults=False, metadata=metadata)
    with pytest.raises(AigtError, match='Settings go under "aigt"'):
        manager.load(["mage_tb7"])


@pytest.mark.parametrize("included", [False, True])
def test_a_repeated_key_in_a_task_is_refused(aigt, included):
    fold = "files: {test: a.csv}\ntrain: {exclude: {domain: yelp, domain: xsum}}\n"
    Path("_fold.yaml").write_text(fold)
    Path("own.yaml").write_text(TASK % "own" + ("include: _fold.yaml" if included else fold))
    assert "domain is given twice" in aigt("export", "own.yaml", "-o", "texts.jsonl")


def test_one_score_cannot_serve_two_texts_with_the_same_id(tiny_model, tmp_path):
    for name in ("first", "second"):
        rows = {"id": [1, 2], "text": [f"{name} one", f"{name} two"], "label": ["human", "ai"]}
        pd.DataFrame(rows).to_csv(f"{name}.csv", index=False)
        Path(f"{name}.yaml").write_text(TASK % name + f"files: {{test: {name}.csv}}")
    Path("back.csv").write_text("id,score\n1,0.1\n2,0.9\n")
    with pytest.raises(AigtError, match="two different texts"):
        running.evaluate(tiny_model, ["first", "second"], {"detectors": "back.csv"}, tmp_path)


def test_written_texts_that_were_exported_normalised_find_their_scores(aigt, tiny_model):
    aigt("export", "aigt_demo", "-o", "texts.jsonl", "--limit", 6, "--normalize", "true",
         "--model", tiny_model)  # fmt: skip
    table = pd.read_json("texts.jsonl", lines=True)
    table.assign(score=[len(text) / len(text.split()) for text in table.text]).to_csv("back.csv")
    settings = {"detectors": ["back.csv", "vendor.py:vendor"], "normalize": True}
    results = running.evaluate(tiny_model, ["aigt_demo"], settings, limit=6)
    scores = [row["machine_scores"] for row in running.documents(results, "aigt_demo")]
    assert len(scores) == 6 and all(row["back"] == pytest.approx(row["vendor"]) for row in scores)


def test_an_excluded_value_with_two_spellings_is_refused(aigt):
    domains = ["yelp", "YELP", "xsum", "xsum"]
    rows = {"text": list("abcd"), "label": ["human", "ai"] * 2, "domain": domains}
    pd.DataFrame(rows).to_csv("a.csv", index=False)
    fold = "files: {test: a.csv}\ntrain: {exclude: {domain: yelp}}\ntest: {where: {domain: yelp}}"
    Path("own.yaml").write_text(TASK % "own" + fold)
    assert "this file spells 'YELP'" in aigt("export", "own.yaml", "-o", "texts.jsonl")


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("5", {"twice": [10]}),
        ("5,0.5", {"twice@5": [10], "twice@0.5": [1]}),
        ("a,b", {"twice": [6]}),
    ],
)
def test_a_flag_gives_a_number_to_a_parameter_with_no_type(flag, expected):
    @text_detector(machine_is="high")
    def twice(texts, k=None):
        return [len(2 * k) if isinstance(k, str) else 2 * k]

    scorer = Scorer(detectors=[twice], **settings_from(["--twice.k", flag]))
    assert scorer.score(["A text."]) == expected


def test_overwriting_leaves_nothing_of_the_old_heads_and_all_else(tiny_model):
    def saved(*detectors):
        scorer = Scorer(tiny_model, detectors=detectors).fit(*tiny_baselines.labelled(40))
        scorer.save("head", overwrite=True)
        return {path.name for path in Path("head").iterdir()} - {"config.json"}

    assert saved("lengths.py:Length", "gltr") == {"1-length", "2-gltr"}
    Path("head/notes.txt").touch()
    assert saved("lengths.py:Length") == {"README.md", "state", "notes.txt"}
    assert saved("gltr", "lengths.py:Length") == {"1-gltr", "2-length", "notes.txt"}
