import pytest
import tiny
from tokenizers import processors

from aigt_plugin.engine import Backbone
from aigt_plugin.protocol.derived.spelling import Spelling


@pytest.mark.parametrize(
    ("template", "start"),
    [("$A", []), ("<a> $A", [400]), ("<a> <b> $A", [400, 401]), ("<a> $A <b>", [400])],
)
def test_start_tokens_are_read_but_never_spelt_and_no_end_token_is_scored(template, start):
    """XGLM opens with its separator, GLM with two tokens, and some fine-tuned models add an end."""
    tokenizer, text = tiny.tokenizer(), tiny.TEXTS[1]
    ids = tokenizer(text)["input_ids"]
    tokenizer.add_tokens(["<a>", "<b>"], special_tokens=True)
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        template, special_tokens=[("<a>", 400), ("<b>", 401)]
    )
    backbone = Backbone(tiny.model(vocab_size=402), tokenizer)
    assert backbone.encode([text], 512)[0].ids == Spelling(backbone).ids(text) == start + ids
    assert backbone.prefix(text, len(start) + 5) == tokenizer.decode(ids[:5])
