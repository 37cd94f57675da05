"""What a run's settings ask for, found from the detectors' classes without making any."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from aigt_plugin.detectors.base import Detector, RowDetector, TokenDetector
from aigt_plugin.detectors.fitting import built_in_head
from aigt_plugin.detectors.heads import Head, read_heads
from aigt_plugin.errors import AigtError
from aigt_plugin.results.labels import variant_label
from aigt_plugin.settings import Settings

_MOST_VARIANTS = 1000


@dataclass(frozen=True)
class VariantSpec:
    """One detector at one point of its sweep, with the heads that the settings give it."""

    kind: type[Detector]
    parameters: dict[str, Any]
    """By path, its value of each setting that is swept."""
    heads: Sequence[Head] = ()
    init_head: Head | None = None

    @property
    def label(self) -> str:
        """`temptest`, or `temptest@0.7` in a sweep."""
        return variant_label(self.kind.name, self.parameters)

    @property
    def learns(self) -> bool:
        return self.kind.learns and not self.heads


def variant_specs(settings: Settings) -> list[VariantSpec]:
    """Refuses whatever is wrong with the settings that shows without a model."""
    if max(settings.lengths, default=0) > settings.max_tokens:
        raise AigtError(f"lengths go past max_tokens, which is {settings.max_tokens}.")
    if settings.head and settings.init_head:
        raise AigtError("Give head, which is used frozen, or init_head, which is trained on.")
    for kind in settings.detector_classes:
        if settings.second_model is None and any(s.pair for s in kind.statistics().values()):
            raise AigtError(
                f"{kind.name} needs the setting second_model: the sampling (observer, base) model "
                "that goes with the backbone, which is the scoring (performer, instruct) model."
            )
        if settings.lengths and issubclass(kind, RowDetector):
            raise AigtError(f"{kind.name} has scores of whole texts, so it takes no lengths.")
    specs = [spec for kind in settings.detector_classes for spec in _sweep(kind, settings)]
    sources = [settings.init_head] if settings.init_head else dict.fromkeys(settings.head)
    heads = [head for source in sources for head in _heads_for(source, specs)]
    return [_with_heads(spec, heads, settings) for spec in specs]


def learns(settings: Settings) -> bool:
    """Whether some detector would read training rows."""
    return any(spec.learns for spec in variant_specs(settings))


def reads_backbone(settings: Settings) -> bool:
    """Whether some detector needs the backbone's features."""
    return any(issubclass(kind, TokenDetector) for kind in settings.detector_classes)


def _sweep(kind: type[Detector], settings: Settings) -> Iterator[VariantSpec]:
    sweeps = settings.sweeps
    paths = [path for path in kind.parameter_paths() if path in sweeps]
    points: dict[str, dict[str, Any]] = {}
    for values in product(*(sweeps[path] for path in paths)):
        spec = VariantSpec(kind, dict(zip(paths, values, strict=True)))
        if spec.label not in points:
            yield spec
        if points.setdefault(spec.label, spec.parameters) != spec.parameters:
            raise AigtError(f"Two values of a sweep are both labelled {spec.label}.")
        if len(points) > _MOST_VARIANTS:
            raise AigtError(f"A sweep of {kind.name} may have at most {_MOST_VARIANTS:,} points.")


def _heads_for(source: str, specs: Sequence[VariantSpec]) -> list[Head]:
    """A bundle may hold heads that the run does not use, but each source must serve a detector."""
    kinds = list(dict.fromkeys(spec.kind for spec in specs))
    learners = [kind for kind in kinds if kind.learns]
    if source == "builtin":
        if not learners:
            raise AigtError("A head is given, but none of the detectors learns.")
        if not (heads := [head for kind in learners if (head := built_in_head(kind))]):
            raise AigtError(f"There is no built-in head for {learners[0].name}.")
        return heads
    heads = read_heads(source)
    if not any(head.config.detector == kind.name for head in heads for kind in learners):
        saved = " and ".join(dict.fromkeys(head.config.detector for head in heads))
        wanted = " or ".join(kind.name for kind in learners or kinds)
        raise AigtError(f"{source} is a head for {saved}, not for {wanted}. Name its detector too.")
    return heads


def _with_heads(spec: VariantSpec, heads: Sequence[Head], settings: Settings) -> VariantSpec:
    of_kind = [head for head in heads if head.config.detector == spec.kind.name]
    matching = [head for head in of_kind if head.label in (None, spec.kind.name, spec.label)]
    if of_kind and not matching:
        raise AigtError(
            f"The heads are for {', '.join(str(head.label) for head in of_kind)}, and not for "
            f"{spec.label}. Give the sweep that they were fitted with, or one head's subfolder."
        )
    if not settings.init_head or not matching:
        return VariantSpec(spec.kind, spec.parameters, matching)
    if not spec.kind.fine_tunes or len(matching) > 1:
        raise AigtError(f"{spec.label} cannot be trained on from {settings.init_head}.")
    return VariantSpec(spec.kind, spec.parameters, init_head=matching[0])
