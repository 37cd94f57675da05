"""How large a document may be."""

from aigt_plugin.errors import AigtError

MAX_CHARACTERS = 1_000_000
MAX_TEXT_BYTES = 4 * MAX_CHARACTERS
MAX_FILE_BYTES = 100_000_000
MAX_UNZIPPED_BYTES = 50_000_000
MAX_PAGES = 2_000


def refuse_over(limit: int, size: int, unit: str, name: str) -> None:
    if size > limit:
        raise AigtError(f"{name}: this is over the limit of {limit:,} {unit}; split it into parts")
