"""The record that one pass leaves for one text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from torch import Tensor

HIDDEN, MIDDLE = STATES = ("hidden", "middle")
"""The columns of states, [n, width]: the output layer's input, and the output of the first half of
the blocks. Every other column is a statistic, [n]."""


@dataclass(frozen=True)
class TokenStats:
    """A text of n tokens, of which the T = n - 1 after the first are scored.

    `tokens.log_prob`, and likewise any other statistic, is float64 of shape [T].
    """

    ids: Tensor
    columns: Mapping[str, Tensor]
    cut: bool = False

    def __len__(self) -> int:
        return max(len(self.ids) - 1, 0)

    def __getattr__(self, name: str) -> Tensor:
        if name not in self.__dict__.get("columns", ()):
            raise AttributeError(f"no statistic {name!r}; a detector lists each one in `needs`")
        return self.with_last(name)[:-1]

    def with_last(self, name: str) -> Tensor:
        """A statistic at all n positions. No token follows the last, so it has no target."""
        return self.columns[name].double()

    @property
    def hidden(self) -> Tensor:
        """The output layer's input at every position: float32 of shape [n, width]."""
        return self.columns[HIDDEN]

    def only(self, columns: Iterable[str]) -> TokenStats:
        """Just these columns, each under its bare name: `log_temp_norm@0.8` loses its `@0.8`."""
        bare = {c.partition("@")[0].partition("#")[0]: self.columns[c] for c in columns}
        return replace(self, columns=bare)

    def copy(self) -> TokenStats:
        """A record that can be changed in place without harm to other detectors."""
        columns = {name: values.clone() for name, values in self.columns.items()}
        return replace(self, ids=self.ids.clone(), columns=columns)

    def window(self, start: int, stop: int | None = None) -> TokenStats:
        """Tokens `start` to `stop`, with the statistics that they had in their full context."""
        columns = {name: values[start:stop] for name, values in self.columns.items()}
        return replace(self, ids=self.ids[start:stop], columns=columns)
