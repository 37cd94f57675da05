"""Paraphrasing through any sequence-to-sequence model, a few sentences at a time."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm.auto import tqdm

from aigt_plugin.cache import short_digest
from aigt_plugin.corpora.rows import digest
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.engine.sampling import Decoding, Draw, generate, ordinary_ids
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.derived.generated import Generated
from aigt_plugin.settings.experiments import DIPPER, Paraphraser

_DIPPER_TOKENIZER = "google/t5-v1_1-xxl"
_BATCH_TEXTS = 16
_SENTENCE_GAP = re.compile(r"(?:(?<=[.!?])|(?<=[.!?][\"'\u201d\u2019)])) (?=\W*[^\Wa-z])")


def passages(text: str, sentences: int) -> list[str]:
    found = _SENTENCE_GAP.split(" ".join(text.split()))
    return [" ".join(found[at : at + sentences]) for at in range(0, len(found), sentences)]


def prompt_for(passage: str, before: Sequence[str], settings: Paraphraser) -> str:
    """`before` is the paraphrase so far. Dipper's codes are similarities, not diversities."""
    if settings.prompt != "dipper":
        return settings.prompt.replace("{text}", passage)
    lexical, order = 100 - settings.lexical_diversity, 100 - settings.order_diversity
    return " ".join(
        [f"lexical = {lexical}, order = {order}", *before, "<sent>", passage, "</sent>"]
    )


class Paraphrasing:
    def __init__(self, settings: Paraphraser, device: torch.device, cache: Path | None) -> None:
        from transformers import AutoModelForSeq2SeqLM

        self._settings = settings
        # Dipper's repository has no tokenizer.
        spelt_by = settings.tokenizer or (_DIPPER_TOKENIZER if settings.model == DIPPER else None)
        checkpoint = Checkpoint(settings.model, "paraphraser.model", spelt_by)
        dtype = torch.float32 if device.type == "cpu" else "auto"
        self._model = model = checkpoint.load(AutoModelForSeq2SeqLM, device, dtype=dtype)
        self._tokenizer, self.provenance = checkpoint.tokenizer, checkpoint.provenance
        address = [checkpoint.revision, str(model.dtype), self._tokenizer.get_vocab()]
        self._stored = Generated(cache and cache / "generated" / short_digest(address))
        marks = ("decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id")
        self._marks = {mark: getattr(model.generation_config, mark) for mark in marks}
        # BART opens each output with its start token.
        ends = {self._tokenizer.eos_token_id, self._tokenizer.bos_token_id} - {None}
        self._allowed = torch.tensor([*ordinary_ids(self._tokenizer).tolist(), *ends])

    def __call__(self, texts: Sequence[str], seed: int) -> list[str]:
        how = self._settings.model_dump(exclude={"model", "tokenizer"})
        with self._stored.turn():
            found = {text: self._stored.read([how, seed, text]) for text in texts}
            missing = [text for text, paraphrase in found.items() if paraphrase is None]
            starts = range(0, len(missing), _BATCH_TEXTS)
            for start in tqdm(starts, "Paraphrasing", unit="batch", delay=2):
                batch = missing[start : start + _BATCH_TEXTS]
                for text, paraphrase in zip(batch, self._whole(batch, seed), strict=True):
                    found[text] = paraphrase
                    self._stored.write([how, seed, text], paraphrase)
        return [found[text] for text in texts]

    def _whole(self, texts: Sequence[str], seed: int) -> list[str]:
        parts = [passages(text, self._settings.sentences) for text in texts]
        done: list[list[str]] = [[] for _ in texts]
        for turn in range(max(map(len, parts))):
            going = [at for at, each in enumerate(parts) if turn < len(each)]
            prompts = [prompt_for(parts[at][turn], done[at], self._settings) for at in going]
            seeds = [digest(f"{seed} {turn} {texts[at]}") for at in going]
            for at, output in zip(going, self._outputs(prompts, seeds), strict=True):
                done[at].append(output.strip())
        return [" ".join(filter(None, each)) for each in done]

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
