"""Gets any detector ready to score: from a given head, from training rows, or as it is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aigt_plugin.detectors.base import Detector, TokenDetector, Unavailable
from aigt_plugin.detectors.heads import Head, TrainingRecord, read_heads
from aigt_plugin.detectors.resources import Resources
from aigt_plugin.detectors.training_data import Stage, counted
from aigt_plugin.errors import AigtError
from aigt_plugin.settings import Settings

_RECORDED_FACETS = ("domain", "generator", "family", "language", "attack")
# The lowest hashes are a random sample, enough to notice a test set among the training rows.
_RECORDED_TEXTS = 256


def built_in_head(kind: type[Detector]) -> Head | None:
    if kind.built_in_head is None:
        return None
    (head,) = read_heads(kind.built_in_head)
    return Head("builtin", head.folder, head.config)


def with_head(
    kind: type[Detector], settings: Settings, resources: Resources, head: Head, frozen: bool = True
) -> Detector:
    """A detector that has the parameters, and reads text in the way, that `head` was trained to."""
    last = head.config.stages[-1]
    saved = {path: v for path, v in last.get("parameters", {}).items() if path in _kept_paths(kind)}
    detector = kind(_restored(settings, saved, head), resources)
    if settings.normalize is None:
        detector.normalizes = last.get("normalize", False)
    if frozen:
        detector.given_heads, detector.learns = [head], False
    else:
        detector.init_head = head
    return detector


def _kept_paths(kind: type[Detector]) -> list[str]:
    """The settings on which a head's scores depend."""
    if kind.config_is_for_training:
        return [
            path for path in kind.parameter_paths() if not path.startswith(f"{kind.section()}.")
        ]
    return kind.parameter_paths()


def _restored(settings: Settings, saved: dict[str, Any], head: Head) -> Settings:
    written = settings.model_dump(mode="json")
    for path, value in saved.items():
        section, _, name = path.partition(".")
        written[section] = written[section] | {name: value} if name else value
    trained = type(settings).parse(written, head.source) if saved else settings
    for path in saved:
        if settings.is_given(path) and settings.value_of(path) != trained.value_of(path):
            raise AigtError(
                f"The head {head.source} was trained with {path} = {saved[path]}, and the setting "
                f"is {settings.value_of(path)}. Leave the setting out."
            )
    return settings.with_values({path: trained.value_of(path) for path in saved})


def mismatch(detector: Detector, head: Head) -> str | None:
    """Why `head` does not suit the backbone that `detector` reads, if it does not."""
    return head.mismatch(detector.features.engine) if isinstance(detector, TokenDetector) else None


def prepare(detector: Detector, stages: Sequence[Stage]) -> None:
    """Call `load`, `fit` or both. `stages` counts only if the detector learns."""
    stages = [detector.reading(stage) for stage in stages if detector.learns]
    if len(detector.given_heads) == 1:
        _load(detector, detector.given_heads[0])
    elif stages:
        _train(detector, stages)
    elif detector.init_head:
        raise AigtError("init_head needs rows to train on. To use it as it is, give it as head.")
    elif not detector.given_heads and (head := built_in_head(type(detector))):
        if reason := mismatch(detector, head):
            raise Unavailable(
                f"There is nothing to train on, and the built-in head {reason}. "
                "Train one with `aigt train`, and give it as the setting head."
            )
        _load(detector, head)
    elif detector.must_be_trained:
        raise Unavailable(
            f"{detector.name} must be trained, and there is nothing to train on. Run a task that "
            "has training rows, call Scorer.fit(texts, labels), give train_texts and train_labels "
            "to the metric, or give a head from `aigt train` as the setting head."
        )
    else:
        detector.fit(())


def require_suited(detector: Detector, head: Head) -> None:
    if reason := mismatch(detector, head):
        raise AigtError(f"The head {head.source} {reason}.")


def _load(detector: Detector, head: Head) -> None:
    require_suited(detector, head)
    detector.load(head.checked_state())
    note_heads(detector, [head])


def note_heads(detector: Detector, heads: Sequence[Head]) -> None:
    """Record that a detector rests on heads that were trained elsewhere."""
    configs = [head.config for head in heads]
    detector.provenance |= {
        "heads": [
            {"source": h.source, "backbone": h.config.backbone, "sha256": h.config.weights_sha256}
            for h in heads
        ],
        "fitted_on": [stage["train"] for config in configs for stage in config.stages],
        "borrowed": True,
    }
    detector.seen = [*detector.seen, *(config.seen for config in configs)]
    hashes = [
        h for config in configs for stage in config.stages for h in stage["some_texts"].split()
    ]
    detector.seen_texts = np.array([int(text, 16) for text in hashes], np.uint64)


def _train(detector: Detector, stages: Sequence[Stage]) -> None:
    # What a task trains on never holds what it tests, so only a borrowed head counts as seen.
    if detector.init_head:
        _load(detector, detector.init_head)
    detector.fit(stages)
    detector.training_record = record = training_record(detector, stages)
    if detector.init_head or "fitted_on" not in detector.provenance:
        detector.provenance["fitted_on"] = [stage["train"] for stage in record.stages]
    detector.provenance["borrowed"] = bool(
        detector.init_head or detector.provenance.get("borrowed")
    )


def training_record(detector: Detector, stages: Sequence[Stage]) -> TrainingRecord:
    """What a head records of a detector that has just been trained through `stages`."""
    settings, start = detector.settings, detector.init_head and detector.init_head.config
    about: dict[str, Any] = dict.fromkeys(("width", "backbone", "revision", "identity"))
    how: dict[str, Any] = {"max_tokens": settings.max_tokens, "normalize": detector.normalizes}
    if isinstance(detector, TokenDetector):
        engine = detector.features.engine
        about = {
            "width": engine.width(detector.needs),
            "backbone": engine.backbone.name,
            "revision": engine.backbone.revision,
            "identity": engine.identity,
        }
        how |= {"precision": engine.precision, "max_tokens": engine.max_tokens}
    if paths := _kept_paths(type(detector)):
        written = settings.as_json()
        places = {path: path.partition(".") for path in paths}
        how["parameters"] = {
            path: written[section][name] if name else written[section]
            for path, (section, _, name) in places.items()
        }

    seen = {facet: set(values) for facet, values in (start.seen if start else {}).items()}
    records = list(start.stages) if start else []
    for index, stage in enumerate(stages):
        for rows in (stage.train, stage.valid):
            for facet in _RECORDED_FACETS:
                if facet in rows.facets:
                    seen.setdefault(facet, set()).update(map(str, rows.facets[facet].unique()))
        lowest = np.union1d(stage.train.contents, stage.valid.contents)[:_RECORDED_TEXTS]
        rows_used = {
            "train": counted(stage.train),
            "valid": counted(stage.valid),
            "some_texts": " ".join(f"{text:016x}" for text in lowest),
        }
        log = detector.training_logs[index] if index < len(detector.training_logs) else {}
        records.append(log | rows_used | how)
    values = {facet: sorted(values - {""}) for facet, values in seen.items() if values - {""}}
    return TrainingRecord(detector=detector.name, seen=values, stages=records, **about)
