"""The one exception that this package raises for a fault in its input."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# PyTorch raises a plain RuntimeError when a CPU or an Apple GPU runs out.
_OUT_OF_MEMORY = re.compile("out ?of ?memory|can(no|')t allocate memory", re.IGNORECASE)


class AigtError(ValueError):
    """Something that the user can fix. The message names the cause and the fix."""


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(repr(error) + str(error)))


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turns what a library raises on a file that it cannot fetch or read into one line."""
    try:
        yield
    except Exception as error:
        if isinstance(error, AigtError) or is_out_of_memory(error):
            raise
        raise AigtError(f"{failure}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    """The message's first line, with the next if the first only announces it."""
    cause = re.sub(r":\s*\n\s*", ": ", str(error).strip()).partition("\n")[0]
    if cause and not isinstance(error, KeyError):
        return cause
    return f"{type(error).__name__} {cause}".strip()
