"""Documents as Python callers give them, and as they are scored."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from aigt_plugin.documents import MAX_CHARACTERS, Document, Unreadable, read_documents
from aigt_plugin.documents.wrapping import unwrap
from aigt_plugin.errors import AigtError
from aigt_plugin.normalize import unmask
from aigt_plugin.protocol.inputs import checked_text

Given = str | os.PathLike[str] | Document | Unreadable


def documents_of(given: Given | Iterable[Given]) -> Iterator[Document]:
    """A string is always a text, with its position as its id. A `Path` is a file or a folder."""
    if isinstance(given, str | os.PathLike | Document | Unreadable):
        given = [given]
    elif (
        isinstance(given, bytes | dict)
        or hasattr(given, "columns")
        or not isinstance(given, Iterable)
    ):
        raise AigtError(f"Expected texts or Paths, got {type(given).__name__}.")
    for position, each in enumerate(given):
        if isinstance(each, os.PathLike):
            yield from documents_of(read_documents([Path(each)]))
        elif isinstance(each, Unreadable):
            raise AigtError(each.cause)
        elif isinstance(each, Document):
            yield each
        elif len(checked_text(each, f"documents[{position}]")) > MAX_CHARACTERS:
            raise AigtError(f"documents[{position}] has over {MAX_CHARACTERS:,} characters.")
        else:
            yield Document(str(position), each)


def as_judged(document: Document) -> tuple[str, Counter[str]]:
    """The text without its layout, from a file, a cell or a string alike, and what it hid."""
    # The reader has unwrapped a file already, but keeps a table's cells as they were written.
    return unmask(unwrap(document.text.replace("\r\n", "\n")))
