import pytest
import tiny
from huggingface_hub import constants
from loopback import REVISION, serving
from tokenizers import processors
from transformers import AutoModelForCausalLM

from aigt_plugin import AigtError
from aigt_plugin.engine import Backbone
from aigt_plugin.protocol.derived.spelling import Spelling


@pytest.mark.parametrize(
    ("template", "start"),
    [("$A", []), ("<a> $A", [400]), ("<a> <b> $A", [400, 401]), ("<a> $A <b>", [400])],
)
def test_start_tokens_are_read_but_never_spelt_and_no_end_token_is_scored(template, start):
    """XGLM opens with its separator, GLM with two tokens, and some fine-tuned models add an end."""
    tokenizer, text = tiny.tokenizer(), tiny.TEXTS[1]
    own = tokenizer(text)["input_ids"]
    tokenizer.add_tokens(["<a>", "<b>"], special_tokens=True)
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        template, special_tokens=[("<a>", 400), ("<b>", 401)]
    )
    backbone = Backbone(tiny.model(vocab_size=402), tokenizer)
    assert backbone.encode([text], 512)[0].ids == Spelling(backbone).ids(text) == start + own
    assert backbone.prefix(text, len(start) + 5) == tokenizer.decode(own[:5])


def test_an_adapter_on_the_hub_brings_its_own_tokenizer(tmp_path, monkeypatch):
    import peft

    base = AutoModelForCausalLM.from_pretrained(
        tiny.save(tmp_path / "base", "llama", intermediate_size=64)
    )
    model = peft.get_peft_model(base, peft.LoraConfig())
    model.save_pretrained(tmp_path / "repo")
    tiny.tokenizer(size=300).save_pretrained(tmp_path / "repo")
    files = {
        f"/lab/adapter/resolve/{revision}/{path.name}": path.read_bytes()
        for path in (tmp_path / "repo").iterdir()
        for revision in ("main", REVISION)
    }
    files["/api/models/lab/adapter/revision/main"] = b'{"id": "a", "sha": "%s"}' % REVISION.encode()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    with serving(files, monkeypatch):
        backbone = Backbone.load("lab/adapter", device="cpu")
    assert (backbone.name, backbone.revision) == ("lab/adapter", REVISION)
    assert len(backbone.tokenizer) == 300


def test_a_tensor_parallel_model_is_refused():
    model = tiny.model()
    model._tp_size = 2
    with pytest.raises(AigtError, match="tensor-parallel"):
        Backbone(model, tiny.tokenizer())


def test_a_checkpoint_that_needs_another_package_says_so(tmp_path):
    folder = tiny.save(tmp_path, quantization_config={"quant_method": "hqq"})
    with pytest.raises(AigtError, match=r"(?i)Cannot load .*hqq"):
        Backbone.load(folder, device="cpu")
