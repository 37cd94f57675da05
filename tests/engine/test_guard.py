"""Features of new weights are never computed or read as those of the old ones."""

import pickle

import pytest
import tiny
import torch

from aigt_plugin import AigtError
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.engine import Backbone
from aigt_plugin.engine.guard import ModelGuard

TOKENIZER = tiny.tokenizer()
CHANGES = {
    "a weight": lambda model: model.lm_head.weight.data[3].add_(1),
    "a new parameter": lambda model: setattr(
        model.transformer.ln_f, "bias", torch.nn.Parameter(torch.ones(32))
    ),
    "a buffer": lambda model: model.register_buffer("scale", torch.ones(1)),
    "the config": lambda model: setattr(model.config, "scale_attn_weights", False),
    "a module's setting": lambda model: setattr(model.transformer.ln_f, "eps", 0.1),
    "a hook": lambda model: model.lm_head.register_forward_hook(lambda *_: None),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_guard_vouches_only_for_the_model_as_it_was(change):
    model = tiny.model()
    guard = ModelGuard(Backbone(model, TOKENIZER))
    assert guard.vouches_for(model, TOKENIZER)
    assert not guard.vouches_for(tiny.model(), TOKENIZER)
    CHANGES[change](model)
    assert not guard.vouches_for(model, TOKENIZER)


@pytest.mark.parametrize("changed", ["backbone", "second model"])
def test_a_model_that_is_written_to_during_a_run_is_refused(changed, tiny_model):
    resources = Resources(tiny_model, device="cpu")
    settings = read_settings({"detectors": "binoculars", "second_model": tiny_model})
    with resources.working():
        engine = resources.features(settings).engine
        backbone = engine.backbone if changed == "backbone" else engine.second
        backbone.model.load_state_dict(tiny.model(seed=1).state_dict())
        with pytest.raises(AigtError, match="have changed"):
            resources.features(settings)


def test_a_copy_loads_a_named_model_for_itself(tiny_model):
    resources = Resources(tiny_model, device="cpu", stores=True)
    resources.features(settings := read_settings({"detectors": "rank"}))
    pickled = pickle.dumps(resources)
    assert len(pickled) < 1000
    copy = pickle.loads(pickled)
    assert copy.features(settings).store.key == resources.features(settings).store.key
