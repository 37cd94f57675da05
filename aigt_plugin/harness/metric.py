"""Any detector as an `evaluate` metric."""

import inspect
import os
import sys
import weakref
from types import ModuleType
from typing import Any

import datasets
import evaluate
import numpy as np
import pandas as pd
import torch

from aigt_plugin.detectors import Resources, detector_class
from aigt_plugin.detectors.resources import stamp
from aigt_plugin.engine.snapshot import Snapshot
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.measures import MEASURES, ReportSpec, figures
from aigt_plugin.protocol.inputs import checked_labels, checked_texts
from aigt_plugin.protocol.scorer import Scorer, listed

_NO_LABEL = -1
_INPUTS = """
Args:
    predictions: the texts.
    references: optional labels, 1 for machine and 0 for human.
    model_id: a hub id, a folder, or a loaded model with its `tokenizer`. GPT-2 by default.
    device: where to load the model. A GPU by default, if there is one.
    train_texts, train_labels: rows to fit on, for a detector that learns.
    Any other keyword is a setting.
Returns:
    scores: the published statistic with its published sign; None for a text with no score.
    machine_scores: the same, turned so that higher is always more machine-like.
    n_tokens: the count of scored tokens.
    auroc and the other measures: when references are given.
    provenance: the backbone, the precision, the settings, and the count of texts that were cut.
"""

_loaded: weakref.WeakValueDictionary[Any, Resources] = weakref.WeakValueDictionary()


class DetectorMetric(evaluate.Metric):
    detector: str
    _resources: Resources
    _snapshot: Snapshot | None = None

    def __init__(self, **given: Any) -> None:
        """Keywords of `evaluate.load` that are not its own are defaults for `compute`."""
        hosts = {*inspect.signature(evaluate.EvaluationModule).parameters, "hash"} - {"seed"}
        self._defaults = {name: given.pop(name) for name in given.keys() - hosts}
        # Otherwise `evaluate` spools the texts to a file, which an interruption leaves behind.
        super().__init__(**given | {"keep_in_memory": given.get("num_process", 1) == 1})

    def _info(self) -> evaluate.MetricInfo:
        features = {"predictions": "large_string", "references": "int8"}
        return evaluate.MetricInfo(
            description=(detector_class(self.detector).__doc__ or self.detector).strip(),
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features({k: datasets.Value(v) for k, v in features.items()}),
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add texts, with or without their labels."""
        texts = checked_texts(predictions, "predictions")
        labels = [_NO_LABEL] * len(texts)
        if references is not None:
            labels = checked_labels(references, len(texts), "references").tolist()
        if texts and self.writer is not None and self._labelled != (references is not None):
            raise AigtError("Give references with every batch of texts, or with none.")
        if texts or self.writer is None:
            self._labelled: bool = references is not None
        super().add_batch(predictions=texts, references=labels, **kwargs)

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add one text, with or without its label."""
        # `evaluate.combine` gives one text under the plural names.
        prediction = kwargs.pop("predictions", prediction)
        reference = kwargs.pop("references", reference)
        references = None if reference is None else [reference]
        self.add_batch(predictions=[prediction], references=references, **kwargs)

    def compute(self, *, predictions: Any = None, references: Any = None, **given: Any) -> Any:
        """Score the texts given here and those added before."""
        settings = self._defaults | given
        model_id = settings.pop("model_id", DEFAULT_MODEL)
        tokenizer, device, train_texts, train_labels = (
            settings.pop(name, None)
            for name in ("tokenizer", "device", "train_texts", "train_labels")
        )
        if "detectors" in settings:
            raise AigtError(f"This metric is {self.detector}. For several detectors, use Scorer.")
        if predictions is None and references is None and self.writer is None:
            raise AigtError("There are no texts. Give them as predictions, or through add_batch.")
        # All that can be refused is refused first, while the added texts are still held.
        self._resources = self._resources_for(model_id, tokenizer, device)
        scorer = Scorer(self._resources, detectors=[self.detector], **settings)
        defaults = (*ReportSpec().measures, "recall_at_5fpr", "recall_at_1fpr")
        report = ReportSpec.parse({"measures": defaults + scorer.settings.measures}, "measures")
        if scorer.settings.threshold != "natural":
            raise AigtError("A threshold is fitted on validation rows, which only a task has.")
        if train_texts is not None or train_labels is not None:
            scorer.fit(train_texts, train_labels)
        _ = scorer.panel
        return super().compute(
            predictions=predictions, references=references, scorer=scorer, report=report
        )

    def _resources_for(self, model: Any, tokenizer: Any, device: Any) -> Resources:
        """Metrics share a model that they load by name. A caller's own may change between calls."""
        before, self._snapshot = self._snapshot, None
        fresh = Resources(model, tokenizer, device=device)
        if isinstance(model, str | os.PathLike) and tokenizer is None:
            return _loaded.setdefault((stamp(model), str(device)), fresh)
        if isinstance(model, torch.nn.Module) and fresh.backbone.tokenizer is tokenizer:
            self._snapshot = Snapshot(model, tokenizer)
            if before and before.matches(self._snapshot):
                return self._resources
        return fresh

    def _compute(
        self, predictions: list[str], references: list[int], scorer: Scorer, report: ReportSpec
    ) -> dict[str, Any]:
        scores, labels = scorer.measure(predictions), np.array(references, np.int8)
        out: dict[str, Any] = {}
        for member in scorer.panel.members:
            values, variant = (
                scores.machine[member.label],
                member.label[len(member.detector.name) :],
            )
            own: dict[str, Any] = {
                "scores": listed(member.sign * values),
                "machine_scores": listed(values),
            }
            if len(labels) and _NO_LABEL not in labels:
                found = figures(labels, values, pd.DataFrame(), member.natural_threshold, report)
                own |= {key: each.value for key, each in found.estimates.items() if key in MEASURES}
            out |= {key + variant: value for key, value in own.items()}
        provenance = scorer.provenance | {"texts_cut": int(scores.cut.sum())}
        return out | {"n_tokens": scores.n_tokens.tolist(), "provenance": provenance}


def for_detector(name: str) -> type[DetectorMetric]:
    """The metric class of a detector. `evaluate` takes the metric's name from the class's."""
    detector_class(name)
    return type(name.title().replace("_", ""), (DetectorMetric,), {"detector": name})


def module_for(name: str) -> str:
    """The name of a module that holds that class alone, which is what `evaluate` imports."""
    module = ModuleType(f"{__name__}_{name}")
    module.Metric = for_detector(name)  # type: ignore[attr-defined]
    sys.modules[module.__name__] = module
    return module.__name__
