"""Texts that stay where they are until they are asked for."""

from collections.abc import Callable, Sequence
from typing import Any, overload


class LazyStrings(Sequence[str]):
    """The strings `fetch(position)`, fetched on each access."""

    def __init__(self, fetch: Callable[[int], str], positions: Any) -> None:
        self._fetch, self._positions = fetch, positions

    def __len__(self) -> int:
        return len(self._positions)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self._fetch(int(position)) for position in self._positions[index]]
        return self._fetch(int(self._positions[index]))


def picked(texts: Sequence[str], indices: Any) -> LazyStrings:
    return LazyStrings(texts.__getitem__, indices)
