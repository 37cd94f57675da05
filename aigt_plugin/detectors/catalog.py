"""Every detector by name: this package's, and those that other packages declare."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from aigt_plugin.detectors.base import Detector
from aigt_plugin.errors import AigtError
from aigt_plugin.settings import Settings

ENTRY_POINT_GROUP = "aigt_plugin.detectors"

ONE_PASS = {
    "temptest": "zero_shot.one_pass:temptest",
    "topk_test": "zero_shot.one_pass:topk_test",
    "fast_detectgpt": "zero_shot.one_pass:fast_detectgpt",
    "log_likelihood": "zero_shot.one_pass:log_likelihood",
    "entropy": "zero_shot.one_pass:entropy",
    "rank": "zero_shot.one_pass:rank",
    "log_rank": "zero_shot.one_pass:log_rank",
    "lrr": "zero_shot.one_pass:lrr",
    "gltr": "trained.gltr:Gltr",
    "telescope": "zero_shot.one_pass:telescope",
    "specdetect": "zero_shot.one_pass:specdetect",
    "lastde": "zero_shot.one_pass:lastde",
}
BUILT_IN = ONE_PASS | {
    "pawn": "trained.pawn.detector:Pawn",
    "pawn_plus": "trained.pawn.detector:PawnPlus",
    "pawn_mpn": "trained.pawn.detector:PawnMetricsOnly",
    "pawn_hsff": "trained.pawn.detector:PawnHiddenOnly",
    "binoculars": "zero_shot.two_models:binoculars",
    "fast_detectgpt_pair": "zero_shot.two_models:fast_detectgpt_pair",
    "dna_detectllm": "zero_shot.two_models:dna_detectllm",
    "irm": "zero_shot.two_models:irm",
    "lapd": "zero_shot.two_models:lapd",
    "detectgpt": "model_based.perturbation:DetectGpt",
    "npr": "model_based.perturbation:Npr",
    "phd": "model_based.phd:Phd",
    "classifier": "model_based.classifier:Classifier",
    "encoder": "trained.encoder:Encoder",
    "ngram": "trained.ngram:Ngram",
}


def detector_names() -> list[str]:
    return list(BUILT_IN | _added())


def named_in(settings: Settings) -> list[str]:
    """Each detector that `settings` asks for, once."""
    groups = ([*ONE_PASS, "pawn"] if name == "all" else [name] for name in settings.detectors)
    return list(dict.fromkeys(name for group in groups for name in group))


def detector_class(name: str) -> type[Detector]:
    """Imports only the detector that is asked for. No other package can take one of our names."""
    if name in BUILT_IN:
        point = EntryPoint(name, f"{__package__}.{BUILT_IN[name]}", ENTRY_POINT_GROUP)
    elif name in _added():
        point = _added()[name]
    else:
        valid = ", ".join(detector_names())
        raise AigtError(f"Unknown detector {name!r}; the valid ones are {valid}.")
    found = point.load()
    if not (isinstance(found, type) and issubclass(found, Detector)):
        raise AigtError(
            f"The entry point {point.value} is not a detector: decorate it with @detector."
        )
    return found


@cache
def _added() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}
