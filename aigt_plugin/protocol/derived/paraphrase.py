"""Paraphrasing through any sequence-to-sequence model, a few sentences at a time."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm.auto import tqdm
lazy from transformers import AutoModelForSeq2SeqLM

from aigt_plugin.corpora.rows import digest
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.engine.sampling import Decoding, Draw, generate, ordinary_ids
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.derived.generated import OutputCache
from aigt_plugin.settings.experiments import DIPPER, Paraphraser

_DIPPER_TOKENIZER = "google/t5-v1_1-xxl"
_BATCH_TEXTS = 16
_SENTENCE_GAP = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][\"'\u201d\u2019)])) (?=\W*[^\Wa-z])")


def passages(text: str, sentences: int) -> list[str]:
    """The text in pieces of this many sentences."""
    split = _SENTENCE_GAP.split(" ".join(text.split()))
    return [" ".join(split[start : start + sentences]) for start in range(0, len(split), sentences)]


def prompt_for(passage: str, before: Sequence[str], settings: Paraphraser) -> str:
    """`before` is the paraphrase so far. Dipper's codes are similarities, not diversities."""
    if settings.prompt != "dipper":
        return settings.prompt.replace("{text}", passage)
    lexical, order = 100 - settings.lexical_diversity, 100 - settings.order_diversity
    return " ".join(
        [f"lexical = {lexical}, order = {order}", *before, "<sent>", passage, "</sent>"]
    )


class Paraphrasing:
    """A sequence-to-sequence model whose paraphrases are cached."""

    def __init__(self, settings: Paraphraser, device: torch.device, cache: Path | None) -> None:
        self._settings = settings
        # Dipper's repository has no tokenizer.
        spelt_by = settings.tokenizer or (_DIPPER_TOKENIZER if settings.model == DIPPER else None)
        checkpoint = Checkpoint(settings.model, "paraphraser.model", spelt_by)
        dtype = torch.float32 if device.type == "cpu" else "auto"
        self._model = model = checkpoint.load(AutoModelForSeq2SeqLM, device, dtype=dtype)
        self._tokenizer, self.provenance = checkpoint.tokenizer, checkpoint.provenance
        model_key = [checkpoint.revision, str(model.dtype), self._tokenizer.get_vocab()]
        self._cache = OutputCache(cache, "paraphrases", model_key)
        marks = ("decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id")
        self._marks = {mark: getattr(model.generation_config, mark) for mark in marks}
        # BART opens each output with its start token.
        ends = {self._tokenizer.eos_token_id, self._tokenizer.bos_token_id} - {None}
        self._allowed = torch.tensor([*ordinary_ids(self._tokenizer).tolist(), *ends])

    def __call__(self, texts: Sequence[str], seed: int) -> list[str]:
        options = self._settings.model_dump(exclude={"model", "tokenizer"})
        with self._cache.entry.lock():
            paraphrases = {text: self._cache.read([options, seed, text]) for text in texts}
            missing = [text for text, paraphrase in paraphrases.items() if paraphrase is None]
            starts = range(0, len(missing), _BATCH_TEXTS)
            for start in tqdm(starts, "Paraphrasing", unit="batch", delay=2):
                batch = missing[start : start + _BATCH_TEXTS]
                for text, paraphrase in zip(batch, self._whole(batch, seed), strict=True):
                    paraphrases[text] = paraphrase
                    self._cache.write([options, seed, text], paraphrase)
        return [paraphrases[text] for text in texts]

    def _whole(self, texts: Sequence[str], seed: int) -> list[str]:
        parts = [passages(text, self._settings.sentences) for text in texts]
        done: list[list[str]] = [[] for _ in texts]
        for turn in range(max(map(len, parts))):
            unfinished = [row for row in range(len(texts)) if turn < len(parts[row])]
            prompts = [
                prompt_for(parts[row][turn], done[row], self._settings) for row in unfinished
            ]
            seeds = [digest(f"{seed} {turn} {texts[row]}") for row in unfinished]
            for row, output in zip(unfinished, self._outputs(prompts, seeds), strict=True):
                done[row].append(output.strip())
        return [" ".join(filter(None, outputs)) for outputs in done]

    def _outputs(self, prompts: list[str], seeds: list[int]) -> list[str]:
        settings = self._settings
        inputs = self._tokenizer(
            prompts, padding=True, return_tensors="pt", return_token_type_ids=False, verbose=False
        )
        limit = getattr(self._model.config, "max_position_embeddings", None)
        if limit and (needed := max(inputs["input_ids"].shape[1], settings.max_new_tokens)) > limit:
            raise AigtError(
                f"{settings.model} handles {limit} tokens, and a passage needs {needed}. "
                "Lower paraphraser.sentences or paraphraser.max_new_tokens."
            )
        rows = generate(
            self._model,
            dict(inputs.to(self._model.device)),
            Draw(Decoding(top_p=settings.top_p), seeds, self._allowed),
            max_new_tokens=settings.max_new_tokens,
            use_cache=True,
            **self._marks,
        )
        return self._tokenizer.batch_decode(rows, skip_special_tokens=True)
