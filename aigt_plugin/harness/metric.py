"""Any detector as an `evaluate` metric."""

import functools
import inspect
import os
import sys
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

import datasets
import evaluate
import numpy as np
import pandas as pd
import torch

from aigt_plugin.detectors import Detector, Resources, detector_class, read_settings
from aigt_plugin.detectors.catalog import file_reference
from aigt_plugin.engine import Backbone
from aigt_plugin.engine.guard import ModelGuard
from aigt_plugin.engine.source import stamp
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import DEFAULT_MODEL
from aigt_plugin.measures import ReportSpec, figures
from aigt_plugin.protocol.inputs import checked_labels, checked_texts
from aigt_plugin.results.labels import variant_label
from aigt_plugin.scorer import Scorer, listed

ANY_DETECTOR = "detector"
_NO_LABEL = -1
_PARTLY_LABELLED = "Give references with every batch of texts, or with none."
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
    detector: type[Detector] | None
    """None for `aigt/detector`, which is given one as the keyword `detector`."""
    _resources: Resources
    _guard: ModelGuard | None = None

    def __init__(self, **keywords: Any) -> None:
        """Keywords of `evaluate.load` that are not its own are defaults for `compute`."""
        if (name := keywords.get("config_name")) not in (None, "default"):
            # Other metrics take their model in this place, and ours would run on GPT-2 instead.
            raise AigtError(f"This metric has no configurations. For a model: model_id={name!r}.")
        if self.detector is None:
            if "detector" not in keywords:
                raise AigtError(f'Say which: evaluate.load("aigt/{ANY_DETECTOR}", detector=mine).')
            self.__class__ = for_detector(keywords.pop("detector"))
        hosts = {*inspect.signature(evaluate.EvaluationModule).parameters, "hash"} - {"seed"}
        self._defaults = {name: keywords.pop(name) for name in keywords.keys() - hosts}
        # Otherwise `evaluate` spools the texts to a file, which an interruption leaves behind.
        super().__init__(**keywords | {"keep_in_memory": keywords.get("num_process", 1) == 1})

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy loads its own model, and has no use for the methods that are bound to this one."""
        if self.writer is not None:
            raise AigtError(
                "This metric holds added texts. Copy it before adding, or compute first."
            )
        bound = ("_resources", "_guard", "add", "add_batch", "compute")
        reference = file_reference(self._kind) or self._kind
        return _blank, (reference,), {k: v for k, v in vars(self).items() if k not in bound}

    @property
    def _kind(self) -> type[Detector]:
        assert self.detector is not None
        return self.detector

    def _info(self) -> evaluate.MetricInfo:
        features = {"predictions": "large_string", "references": "int8"}
        return evaluate.MetricInfo(
            description=(self._kind.__doc__ or self._kind.name).strip(),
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
        if not len(self):
            self._labelled = references is not None
        elif texts and self._labelled != (references is not None):
            raise AigtError(_PARTLY_LABELLED)
        super().add_batch(predictions=texts, references=labels, **kwargs)

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add one text, with or without its label."""
        # `evaluate.combine` gives one text under the plural names.
        prediction = kwargs.pop("predictions", prediction)
        reference = kwargs.pop("references", reference)
        references = None if reference is None else [reference]
        self.add_batch(predictions=[prediction], references=references, **kwargs)

    def compute(self, *, predictions: Any = None, references: Any = None, **keywords: Any) -> Any:
        """Score the texts given here and those added before."""
        # The text-generation evaluator gives its texts under this name.
        predictions = keywords.pop("data", predictions)
        if predictions is None and references is None and self.writer is None:
            raise AigtError("There are no texts. Give them as predictions, or through add_batch.")
        if predictions is not None:
            predictions = checked_texts(predictions, "predictions")
        prepare = functools.cache(lambda: self._prepare(keywords))
        # Alone, all that can be refused is refused first, while the added texts are still held.
        # Several processes must first meet, within `timeout`, and only the first needs a model.
        if self.num_process == 1:
            prepare()
        return super().compute(predictions=predictions, references=references, prepare=prepare)

    def _prepare(self, keywords: dict[str, Any]) -> tuple[Scorer, ReportSpec]:
        defaults = dict(self._defaults)
        if "model_id" in keywords and "model_id" in defaults:
            defaults.pop("tokenizer", None)
        model_id = keywords.pop("model_id", defaults.pop("model_id", DEFAULT_MODEL))
        tokenizer, device, train_texts, train_labels = (
            keywords.pop(name, defaults.pop(name, None))
            for name in ("tokenizer", "device", "train_texts", "train_labels")
        )
        if "detectors" in defaults | keywords:
            raise AigtError(f"This metric is {self._kind.name}. For several, use Scorer.")
        named = {"detectors": [self._kind]}
        settings = read_settings(defaults, keywords, named)
        if settings.threshold != "natural":
            raise AigtError("A threshold is fitted on validation rows, which only a task has.")
        measures = (*ReportSpec().measures, "recall_at_5fpr", "recall_at_1fpr", *settings.measures)
        report = ReportSpec.parse({"measures": measures}, "measures")
        self._resources = self._resources_for(model_id, tokenizer, device)
        scorer = Scorer(self._resources, **settings.as_json(exclude_unset=True) | named)
        if train_texts is not None or train_labels is not None:
            scorer.fit(train_texts, train_labels)
        _ = scorer.collection
        return scorer, report

    def _resources_for(self, model: Any, tokenizer: Any, device: Any) -> Resources:
        """Metrics share a model that they load by name. A caller's own may change between calls."""
        if self._guard is not None and self._guard.vouches_for(model, tokenizer):
            return self._resources
        self._guard = None
        fresh = Resources(model, tokenizer, device=device)
        if isinstance(model, str | os.PathLike) and tokenizer is None:
            return _loaded.setdefault((stamp(model), str(device)), fresh)
        if isinstance(model, torch.nn.Module) and not isinstance(tokenizer, str | os.PathLike):
            self._guard = ModelGuard(backbone := Backbone.load(model, tokenizer))
            return Resources(backbone)  # These do not read the weights again at every step.
        return fresh

    def _compute(
        self,
        predictions: list[str],
        references: list[int],
        prepare: Callable[[], tuple[Scorer, ReportSpec]],
    ) -> dict[str, Any]:
        labels = np.array(references, np.int8)
        labelled = labels != _NO_LABEL
        if labelled.any() and not labelled.all():
            raise AigtError(_PARTLY_LABELLED)
        scorer, report = prepare()
        scores = scorer.measure(predictions)
        out: dict[str, Any] = {}
        for variant in scorer.collection.variants:
            values = scores.machine[variant.label]
            outputs: dict[str, Any] = {
                "scores": listed(variant.sign * values),
                "machine_scores": listed(values),
            }
            if labelled.any():
                measured = figures(
                    labels, values, pd.DataFrame(), variant.natural_threshold, report
                )
                outputs |= {name: estimate.value for name, estimate in measured.estimates.items()}
            suffix = variant_label("", variant.parameters, variant.length)
            out |= {key + suffix: value for key, value in outputs.items()}
        provenance = scorer.provenance | {"texts_cut": int(scores.cut.sum())}
        return out | {"n_tokens": scores.n_tokens.tolist(), "provenance": provenance}


def for_detector(reference: Any) -> type[DetectorMetric]:
    """The metric class of a detector. `evaluate` takes the metric's name from the class's."""
    kind = None if reference == ANY_DETECTOR else detector_class(reference)
    return type(kind.name if kind else ANY_DETECTOR, (DetectorMetric,), {"detector": kind})


def _blank(reference: Any) -> DetectorMetric:
    return object.__new__(for_detector(reference))


def module_for(reference: str) -> str:
    """The name of a module that holds that class alone, which is what `evaluate` imports."""
    metric = for_detector(reference)
    module = ModuleType(f"{__name__}_{metric.__name__}")
    module.Metric = metric  # type: ignore[attr-defined]
    sys.modules[module.__name__] = module
    return module.__name__
