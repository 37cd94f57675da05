"""The one exception that this package raises for a fault in its input."""

from collections.abc import Iterator
from contextlib import contextmanager


class AigtError(ValueError):
    """Something that the user can fix. The message names the cause and the fix."""


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turns what a library raises on a file that it cannot fetch or read into one line."""
    try:
        yield
    except AigtError, MemoryError:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise AigtError(f"{failure}: {cause}") from error
