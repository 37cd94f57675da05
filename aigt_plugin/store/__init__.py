"""The feature store: what the engine computes for a text is computed once."""

from aigt_plugin.store.features import Features, text_key
from aigt_plugin.store.store import Store

__all__ = ["Features", "Store", "text_key"]
