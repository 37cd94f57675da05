import string

import pytest
import tiny
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers
from transformers import ByT5Tokenizer, PreTrainedTokenizerFast

from aigt_plugin.engine import Backbone

SPELT = f"It ended.{tiny.END} And {tiny.END}{tiny.END} went on, über 你."
LETTERS = ["▁", *string.ascii_letters, *"</>."]


def sentencepiece(model):
    """As in XGLM, T5 and Llama, the special tokens are also pieces of the vocabulary."""
    core = Tokenizer(model)
    core.normalizer, core.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    return PreTrainedTokenizerFast(tokenizer_object=core, eos_token="</s>", unk_token="<unk>")


def unigram():
    pieces = [("<unk>", 0.0), ("</s>", 0.0), ("</", -5.0), *((piece, -5.0) for piece in LETTERS)]
    return sentencepiece(models.Unigram(pieces, unk_id=0))


def bpe():
    pieces = ["<unk>", "</s>", "</", "</s", *LETTERS]
    merges = [("<", "/"), ("</", "s"), ("</s", ">")]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    return sentencepiece(models.BPE(vocabulary, merges, unk_token="<unk>"))


def backbone_of(tokenizer):
    return Backbone(tiny.model(vocab_size=512), tokenizer)


@pytest.mark.parametrize("bos", [False, True])
def test_a_spelt_special_token_is_ordinary_text(bos):
    tokenizer = tiny.tokenizer(bos)
    backbone, core = backbone_of(tokenizer), tokenizer.backend_tokenizer
    words = [word for word, _ in core.pre_tokenizer.pre_tokenize_str(SPELT)]
    expected = [0] * bos + [token.id for word in words for token in core.model.tokenize(word)]
    usual = tokenizer(tiny.TEXTS[1]).input_ids
    assert backbone.tokenize([SPELT, tiny.TEXTS[1]]) == [expected, usual]
    assert backbone.spell(expected) == SPELT
    assert backbone.spells_special_token(SPELT)
    assert not backbone.spells_special_token("<|endoftext| and <s>")


@pytest.mark.parametrize("text", ["a</s>b é", "a\uff1c/s\uff1eb é"], ids=["literal", "full width"])
@pytest.mark.parametrize(("make", "pieces"), [(unigram, ["</", "s", ">"]), (bpe, ["</s", ">"])])
def test_a_special_token_that_is_also_a_piece_is_ordinary_text(make, pieces, text):
    tokenizer = make()
    assert tokenizer.eos_token_id in tokenizer(text, split_special_tokens=True).input_ids
    backbone = backbone_of(tokenizer)
    (ids,) = backbone.tokenize([text])
    assert tokenizer.convert_ids_to_tokens(ids) == ["▁", "a", *pieces, "b", "▁", "<unk>"]
    assert backbone.spells_special_token(text)


def test_a_tokenizer_written_in_python_reads_special_tokens_as_text():
    text = "a </s> <extra_id_3>"
    assert backbone_of(ByT5Tokenizer()).tokenize([text]) == [[byte + 3 for byte in text.encode()]]


def test_added_tokens_that_are_not_special_keep_their_ids():
    tokenizer = tiny.tokenizer()
    tokenizer.add_tokens(["<pad>"], special_tokens=True)
    tokenizer.add_tokens([AddedToken("    ", normalized=False), "aigt"])
    plain, spelt = backbone_of(tokenizer).tokenize(["    aigt", "    aigt<pad>"])
    assert plain == spelt[:2] == [401, 402] and 400 not in spelt


def test_the_callers_tokenizer_keeps_its_settings():
    tokenizer = tiny.tokenizer(pad_token=tiny.END)
    core = tokenizer.backend_tokenizer
    core.enable_truncation(3)
    core.enable_padding(length=7)
    before = core.to_str(), core.encode_special_tokens
    backbone = backbone_of(tokenizer)
    assert backbone.spell(backbone.tokenize([SPELT])[0]) == SPELT
    backbone.offsets(SPELT)
    assert (core.to_str(), core.encode_special_tokens) == before


@pytest.mark.parametrize("text", [*tiny.TEXTS, SPELT, "  spaced \n\n out  ", ""])
@pytest.mark.parametrize("make", [tiny.tokenizer, lambda: tiny.tokenizer(True), ByT5Tokenizer])
def test_offsets_give_every_token_its_characters(make, text):
    backbone = backbone_of(make())
    (ids,), spans = backbone.tokenize([text]), backbone.offsets(text)
    assert len(spans) == len(ids) and "".join(text[start:end] for start, end in spans) == text
    assert spans[: len(backbone.start)] == [(0, 0)] * len(backbone.start)
    if text.isascii():
        pieces = [backbone.tokenizer.decode([token]) for token in ids[len(backbone.start) :]]
        assert [text[start:end] for start, end in spans[len(backbone.start) :]] == pieces


@pytest.mark.parametrize("make", [tiny.tokenizer, ByT5Tokenizer])
def test_tokens_that_share_a_character_leave_it_to_the_first(make):
    assert backbone_of(make()).offsets("你x") == [(0, 1), (1, 1), (1, 1), (1, 2)]
