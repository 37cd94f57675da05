"""Measure and use detectors of AI-generated text.

The start-up hook imports this module in every interpreter, so it imports nothing itself.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from aigt_plugin.errors import AigtError
    from aigt_plugin.protocol.scorer import Scorer
    from aigt_plugin.verdicts import Judge, calibrate, detect

__all__ = ["AigtError", "Judge", "Scorer", "calibrate", "detect"]

_HOMES = {"AigtError": "errors", "Scorer": "protocol.scorer"}
_HOMES |= dict.fromkeys(["Judge", "calibrate", "detect"], "verdicts")


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
