import numpy as np
import pytest
import tiny

from aigt_plugin import Scorer
from aigt_plugin.detectors import Resources
from aigt_plugin.engine import Backbone

CLEAN = tiny.TEXTS[1]
ATTACKED = CLEAN.replace("e", "е").replace(" ", "  \u200b")


@pytest.fixture(scope="module")
def backbone(tiny_model):
    return Backbone.load(tiny_model, device="cpu")


@pytest.mark.parametrize("normalize", [None, False, True])
def test_a_published_detector_reads_the_text_as_written_unless_asked(backbone, normalize):
    scorer = Scorer(backbone, detectors="temptest", normalize=normalize)
    clean, attacked = scorer.score([CLEAN, ATTACKED])["temptest"]
    assert (clean == attacked) == bool(normalize)
    assert scorer.provenance["detectors"]["temptest"]["normalize"] == bool(normalize)


def test_only_a_changed_text_costs_pawn_plus_a_second_pass(backbone):
    resources = Resources(backbone)
    scorer = Scorer(resources, detectors=["temptest", "pawn_plus"], training={"epochs": 1})
    scorer.fit([f"{text} {n}" for text in tiny.TEXTS for n in range(4)], [0, 1] * 8)
    engine = resources.features(scorer.settings).engine
    texts, before = [ATTACKED, tiny.TEXTS[0]], engine.tokens_run
    found = scorer.score(texts)
    read = backbone.encode([*texts, CLEAN], 512)
    assert engine.tokens_run - before == sum(len(each.ids) for each in read)
    alone = Scorer(backbone, detectors="temptest").score(texts)["temptest"]
    assert found["temptest"] == pytest.approx(alone, abs=1e-5)
    assert found["pawn_plus"][0] == pytest.approx(scorer.score([CLEAN])["pawn_plus"][0], abs=1e-5)


def test_a_prompt_stays_unscored_when_normalising_changes_its_tokens(backbone):
    panel = Scorer(backbone, detectors="log_likelihood", normalize=True).collection
    prompts = ["The  ferry \n waited", "The ferry waited"]
    context = np.array([len(each.ids) for each in backbone.encode(prompts, 512)])
    found = panel.score([f"{each} for the dog." for each in prompts], context=context)
    assert context[0] != context[1] and found.n_tokens[0] == found.n_tokens[1]
    assert np.ptp(found.machine["log_likelihood"]) < 1e-5
