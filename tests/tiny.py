"""Small random models, and a tokenizer for them, made without the network."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from aigt_plugin.engine.probe import PASSAGES

VOCABULARY = 400
END = "<|endoftext|>"

TEXTS = [
    "A short one.",
    "The ferry waited until the fog had lifted, and then it waited a little longer for the dog.",
    "Preheat the oven, whisk the flour and the sugar, and add the eggs one at a time. " * 2,
    "Zwölf Boxkämpfer jagen Viktor quer über den großen Sylter Deich. 你好",
]


def tokenizer(bos=False, size=VOCABULARY, **options):
    """Byte-level BPE with no pad token."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=[END], initial_alphabet=alphabet, show_progress=False
    )
    core.train_from_iterator(PASSAGES, trainer)
    if bos:
        core.post_processor = processors.TemplateProcessing(f"{END} $A", special_tokens=[(END, 0)])
    return PreTrainedTokenizerFast(tokenizer_object=core, eos_token=END, bos_token=END, **options)


def model(kind="gpt2", seed=0, **changes):
    """Its weights are large enough to give uneven next-token distributions."""
    sizes = {
        "vocab_size": VOCABULARY,
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "initializer_range": 0.3,
        "bos_token_id": 0,
        "eos_token_id": 0,
        "pad_token_id": None,
    }
    config = AutoConfig.for_model(kind, **(sizes | changes))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return AutoModelForCausalLM.from_config(config).eval()


def save(folder, kind="gpt2", seed=0, **changes):
    model(kind, seed, **changes).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return str(folder)
