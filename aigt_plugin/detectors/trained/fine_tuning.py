"""Fine-tunes a sequence classifier on the transformers Trainer, in this process alone."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from accelerate.state import AcceleratorState, GradientState, PartialState
from accelerate.utils import clear_environment
from sklearn.metrics import roc_auc_score
from torch import Tensor
from tqdm.auto import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments
from transformers.trainer_pt_utils import LengthGroupedSampler

from aigt_plugin.detectors.batched import prefix, score_in_batches
from aigt_plugin.detectors.model_based.classifier import log_odds
from aigt_plugin.detectors.model_based.encoding import Encoding
from aigt_plugin.detectors.training_data import Labelled, Stage, class_weights, require_both_classes
from aigt_plugin.engine.precision import fast_types
from aigt_plugin.settings import Settings

_PASS_TOKENS = 4096
_LAUNCHER = (
    *("ACCELERATE_", "FSDP_", "PARALLELISM_CONFIG_"),
    *("LOCAL_RANK", "RANK", "WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_", "MV2_COMM_WORLD_"),
)


def in_bfloat16(settings: Settings, device: torch.device) -> bool:
    """Whether training multiplies in bfloat16. The weights stay float32."""
    fast = device.type == "cuda" and torch.bfloat16 in fast_types(device)
    return settings.precision == "bfloat16" or (settings.precision != "float32" and fast)


def fine_tune(
    encoding: Encoding, machine_index: int, stage: Stage, settings: Settings
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Train `encoding.model`. Returns the best epoch's weights, and a record of the epochs."""
    model, device, recipe = encoding.model, encoding.model.device, settings.value_of("encoder")
    texts, labels = stage.train.texts, stage.train.labels

    def tokenized(rows: list[int]) -> Any:
        return encoding.tokenize([prefix(texts[row], settings.max_tokens) for row in rows])

    lengths = np.array([len(tokenized([row])[0].own) for row in range(len(texts))])
    usable = np.flatnonzero(lengths > 1)
    require_both_classes(labels[usable], "The training set")
    weights = torch.tensor(class_weights(labels[usable]), dtype=torch.float32, device=device)

    def collate(rows: list[int]) -> dict[str, Tensor]:
        return encoding.padded(tokenized(rows)) | {"labels": torch.tensor(labels[rows]).long()}

    def loss(outputs: Any, labels: Tensor, num_items_in_batch: Any = None) -> Tensor:
        targets = labels if machine_index else 1 - labels
        each = torch.nn.functional.cross_entropy(outputs["logits"], targets, reduction="none")
        return (each * weights[labels]).sum() / recipe.batch_size

    class Arguments(TrainingArguments):
        """The Trainer would take the first GPU, and spread each batch over all the others."""

        n_gpu = property(lambda self: int(device.type == "cuda"))

        @property
        def device(self) -> torch.device:
            _ = super().device  # TextScore it sets the other arguments up.
            return model.device

    class ByLength(Trainer):
        def _get_train_sampler(self, *given: Any) -> Any:
            return LengthGroupedSampler(recipe.batch_size, lengths=lengths[usable].tolist())

    most = max(_PASS_TOKENS // int(lengths.max()), 1) if encoding.can_pad else 1
    at_once = max(size for size in range(1, most + 1) if recipe.batch_size % size == 0)
    best = _BestEpoch(encoding, machine_index, stage.valid, settings)
    with _alone(device), TemporaryDirectory(prefix="aigt-") as unused:
        arguments = Arguments(
            output_dir=unused,
            num_train_epochs=stage.epochs or recipe.epochs,
            per_device_train_batch_size=at_once,
            gradient_accumulation_steps=recipe.batch_size // at_once,
            learning_rate=recipe.learning_rate,
            weight_decay=recipe.weight_decay,
            seed=settings.seed % 2**32,
            use_cpu=device.type == "cpu",
            bf16=in_bfloat16(settings, device),
            dataloader_pin_memory=False,
            remove_unused_columns=False,
            save_strategy="no",  # The Trainer's checkpoints hold pickles.
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = ByLength(
            model, arguments, collate, usable.tolist(), compute_loss_func=loss, callbacks=[best]
        )
        trainer.remove_callback(PrinterCallback)
        with torch.cuda.device(device if device.type == "cuda" else -1):
            trainer.train()
    return best.weights, {"best_epoch": best.epoch, "valid_auroc": best.aurocs}


class _BestEpoch(TrainerCallback):
    """By validation AUROC, then by loss. If those rows lack a class, the last epoch is kept."""

    def __init__(self, encoding: Encoding, index: int, rows: Labelled, settings: Settings) -> None:
        self._encoding, self._index, self._rows, self._settings = encoding, index, rows, settings
        self._merit = (-np.inf, -np.inf)
        self.aurocs: list[float | None] = []
        self.weights: dict[str, Tensor] = {}
        self.epoch = 0

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._bar = tqdm(total=state.max_steps, desc="Fine-tuning", unit="step", delay=2)

    def on_step_end(self, *given: Any, **others: Any) -> None:
        self._bar.update()

    def on_train_end(self, *given: Any, **others: Any) -> None:
        self._bar.close()

    def on_epoch_end(self, *given: Any, **others: Any) -> None:
        model = self._encoding.model.eval()
        merit = self._validate()
        self.aurocs.append(merit and merit[0])
        if merit is None or merit > self._merit:
            self._merit, self.epoch = merit or self._merit, len(self.aurocs)
            self.weights = {
                name: each.to("cpu", copy=True).contiguous()
                for name, each in model.state_dict().items()
            }

    def _validate(self) -> tuple[float, float] | None:
        def read(texts: list[str]) -> Any:
            return self._encoding.read(texts, lambda logits, _: log_odds(logits, self._index))

        scores = score_in_batches(self._rows.texts, read, self._settings.max_tokens, "Validating")[
            0
        ]
        scored = ~np.isnan(scores)
        scores, labels = scores[scored], self._rows.labels[scored]
        if len(np.unique(labels)) < 2:
            return None
        losses = np.logaddexp(0, np.where(labels, -scores, scores)) * class_weights(labels)[labels]
        return float(roc_auc_score(labels, scores)), -float(losses.mean())


@contextmanager
def _alone(device: torch.device) -> Iterator[None]:
    """Hide the launcher from the Trainer, and put back the global state that it resets.

    Under `accelerate launch` each process has tasks of its own, so a Trainer that joined the
    others would wait for ever, or average its gradients with those of another fold.
    """
    states = [kind._shared_state for kind in (PartialState, AcceleratorState, GradientState)]
    saved, seeds = [dict(state) for state in states], (random.getstate(), np.random.get_state())
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_LAUNCHER)}
    gpus = [device] if device.type == "cuda" else []
    try:
        for state in states:
            state.clear()
        with (
            clear_environment(),
            torch.random.fork_rng(gpus),
            torch.cuda.device(device if gpus else -1),
        ):
            os.environ.update(kept, ACCELERATE_TORCH_DEVICE=str(device))
            yield
    finally:
        for state, before in zip(states, saved, strict=True):
            state.clear()
            state.update(before)
        random.setstate(seeds[0])
        np.random.set_state(seeds[1])
