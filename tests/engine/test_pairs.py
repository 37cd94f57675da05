import pytest
import tiny
import torch

from aigt_plugin import AigtError
from aigt_plugin.engine import Backbone, Engine
from aigt_plugin.store import Features

SPARE = [f"<|extratoken_{number}|>" for number in range(1, 17)]
TEXTS = [tiny.TEXTS[1], f"It spells {SPARE[0]}, and {SPARE[11]}."]
COLUMNS = ["log_prob", "pair_log_prob", "second_log_prob", "cross_entropy"]


def gptj(special=False, spare=SPARE):
    tokenizer = tiny.tokenizer()
    tokenizer.add_tokens(spare, special_tokens=special)
    return Backbone(tiny.model("gptj", rotary_dim=8, vocab_size=416), tokenizer)


def neo():
    layers = [[["global", "local"], 1]]
    return Backbone(tiny.model("gpt_neo", attention_types=layers), tiny.tokenizer())


@pytest.mark.parametrize("special", [False, True])
@pytest.mark.parametrize("order", [1, -1], ids=["gptj first", "neo first"])
def test_spare_tokens_are_left_out_of_a_pair(order, special):
    first, second = [gptj(special), neo()][::order]
    engine = Engine(first, second=second, precision="float32")
    for text, record in zip(TEXTS, Features(engine).gather(TEXTS, COLUMNS), strict=True):
        ids = tiny.tokenizer()(text, return_tensors="pt").input_ids
        with torch.no_grad():
            logits = [backbone.model(ids).logits[0, :-1].double() for backbone in (first, second)]
        p, q = (values[:, :400].log_softmax(1) for values in logits)
        targets = ids[0, 1:, None]
        expected = {
            "log_prob": logits[0].log_softmax(1).gather(1, targets)[:, 0],
            "pair_log_prob": p.gather(1, targets)[:, 0],
            "second_log_prob": q.gather(1, targets)[:, 0],
            "cross_entropy": -(q.exp() * p).sum(1),
        }
        scored = {name: getattr(record, name) for name in COLUMNS}
        torch.testing.assert_close(scored, expected, atol=1e-4, rtol=0)


def test_a_pair_and_its_backbone_alone_do_not_share_a_text_that_spells_a_spare_token(tmp_path):
    backbone = gptj()
    alone, paired = (
        Engine(backbone, second=second, precision="float32") for second in (None, neo())
    )
    for engine, tokenizer in ((alone, backbone.tokenizer), (paired, tiny.tokenizer())):
        records = Features(engine, tmp_path, 1e9).gather(TEXTS, ["log_prob"])
        assert [record.ids.tolist() for record in records] == tokenizer(TEXTS).input_ids
    assert paired.tokens_run == len(records[1].ids)


@pytest.mark.parametrize(
    "other",
    [
        lambda: gptj(spare=["<tool>"]),
        lambda: Backbone(tiny.model(), tiny.tokenizer(size=380)),
    ],
    ids=["other spare tokens", "fewer merges"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_tokenizers_that_differ_in_more_than_that_are_refused(other, order):
    first, second = [gptj(), other()][::order]
    with pytest.raises(AigtError, match="different vocabularies"):
        Engine(first, second=second)
