"""`compute` keeps its work on a caller's model only for as long as that model is the same."""

import evaluate
import peft
import pytest
import tiny
import torch

from aigt_plugin import Scorer
from aigt_plugin.locations import bundled

TOKENIZER = tiny.tokenizer()
CHANGES = {
    "an optimiser's step": lambda model: model.get_output_embeddings().weight.mul_(1.5),
    "a write to .data": lambda model: model.get_output_embeddings().weight.data[7].add_(3),
    "an adapter switched off": lambda model: model.disable_adapter_layers(),
    "another type": lambda model: model.to(torch.bfloat16),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_model_is_scored_as_it_now_is(change):
    lora = peft.LoraConfig(
        task_type="CAUSAL_LM", target_modules=["q_proj"], init_lora_weights=False
    )
    base = tiny.model("llama", intermediate_size=64, num_key_value_heads=1)
    model = peft.get_peft_model(base, lora).eval()
    metric = evaluate.load(str(bundled("metrics") / "temptest"))

    def computed():
        out = metric.compute(predictions=tiny.TEXTS, model_id=model, tokenizer=TOKENIZER)
        return out["machine_scores"], out["provenance"]["weights_sha256"], metric._resources

    first, again = computed(), computed()
    assert first == again
    with torch.no_grad():
        CHANGES[change](model)
    scores, weights, _ = computed()
    new = Scorer(model, TOKENIZER, detectors="temptest")
    assert scores == new.score(tiny.TEXTS)["temptest"] != first[0]
    assert weights == new.provenance["weights_sha256"]
