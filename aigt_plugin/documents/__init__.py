"""Files, folders and standard input to the texts that their readers see."""

from aigt_plugin.documents.limits import MAX_CHARACTERS
from aigt_plugin.documents.reading import KINDS, Document, Unreadable, read_documents

__all__ = ["KINDS", "MAX_CHARACTERS", "Document", "Unreadable", "read_documents"]
