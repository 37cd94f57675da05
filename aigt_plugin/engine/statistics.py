"""What a statistic is, ours or a user's, and how one is found by its name."""

import inspect
from annotationlib import Format
from ast import literal_eval
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from aigt_plugin.cache import short_digest
from aigt_plugin.code_version import code_digest
from aigt_plugin.engine.token_stats import STATES, TokenStats
from aigt_plugin.errors import AigtError

# Raise this when a user's statistic is shown other numbers, so that its stored values are not used.
_TILE_VERSION = 2
_RECORD_FIELDS = [field.name for field in fields(TokenStats)]


class Tile:
    """A few positions' logits, [rows, vocabulary], and the work that statistics share.

    `read` is the token at each position and `target` the one after it, both [rows, 1].
    """

    def __init__(self, logits: Tensor, read: Tensor, target: Tensor) -> None:
        self.logits, self.read, self.target = logits, read, target
        self.known: dict[str, Tensor] = {}

    @cached_property
    def peak(self) -> Tensor:
        return self.logits.amax(-1)

    @cached_property
    def shifted(self) -> Tensor:
        """The logits, less their maximum."""
        return self.logits - self.peak[:, None]

    @cached_property
    def mass(self) -> Tensor:
        """The probabilities, times `total`."""
        return self.shifted.exp()

    @cached_property
    def total(self) -> Tensor:
        return self.mass.sum(-1)

    @cached_property
    def log_total(self) -> Tensor:
        return self.total.log()

    @cached_property
    def log_probs(self) -> Tensor:
        return self.shifted - self.log_total[:, None]

    @cached_property
    def mean_shifted(self) -> Tensor:
        return self.mean(self.shifted)

    @cached_property
    def at_least_target(self) -> Tensor:
        return self.compared_with_target(torch.ge)

    def compared_with_target(self, compare: Callable[..., Tensor]) -> Tensor:
        """1 where `compare` holds between a logit and the target's, and 0 elsewhere."""
        target = self.logits.gather(-1, self.target)
        if torch.compiler.is_compiling():
            return compare(self.logits, target).float()
        # A CPU sums floats five times faster than booleans.
        return compare(self.logits, target, out=torch.empty_like(self.logits))

    def log_prob_of(self, token: Tensor) -> Tensor:
        return self.shifted.gather(-1, token)[:, 0] - self.log_total

    def mean(self, values: Tensor) -> Tensor:
        """The expectation of `values`, [rows, vocabulary], under this distribution."""
        return (self.mass * values).sum(-1) / self.total

    def variance(self, values: Tensor, mean: Tensor) -> Tensor:
        return (values - mean[:, None]).square_().mul_(self.mass).sum(-1) / self.total

    def narrowed(self, width: int) -> Tile:
        if width == self.logits.shape[-1]:
            return self
        return Tile(self.logits[:, :width], self.read, self.target)


@dataclass(frozen=True, eq=False)
class Statistic:
    compute: Callable[..., Tensor]
    setting: str | None
    pair: bool
    stepped: bool
    """Whether half precision may move it far. Nothing is known of a user's statistic."""

    @property
    def name(self) -> str:
        return self.compute.__name__

    def column(self, value_of: Callable[[str], Any]) -> str:
        """Its name in the engine and the store: `<name>[#<code's digest>][@<setting's value>]`."""
        column = self.name
        if STATISTICS.get(column) is not self:
            column += f"#{short_digest([code_digest(self.compute), _TILE_VERSION])}"
            _USER_COLUMNS[column] = self
        if self.setting is None:
            return column
        try:
            value = value_of(self.setting)
        except AttributeError:
            value = None
        if type(value) not in (int, float):
            raise AigtError(f"{self.name} needs a number as the setting {self.setting}.")
        return f"{column}@{value}"


STATISTICS: dict[str, Statistic] = {}
"""The built-in statistics, by name."""
_USER_STATISTICS: dict[Callable[..., Tensor], Statistic] = {}
_USER_COLUMNS: dict[str, Statistic] = {}


def statistic[F: Callable[..., Tensor]](
    setting: str | None = None, pair: bool = False
) -> Callable[[F], F]:
    """Register a function from a `Tile` to one number a row, under the function's name.

    With `setting`, it also gets that setting's value. With `pair`, it gets the backbone's tile and
    the second model's, cut to one width.
    """
    if callable(setting):
        raise AigtError("Write @statistic(), with the brackets.")

    def decorate(compute: F) -> F:
        name = compute.__name__
        if compute.__module__ == f"{__package__}.formulas":
            STATISTICS[name] = Statistic(compute, setting, pair, stepped=name == "rank")
        elif name in (*STATISTICS, *STATES) or hasattr(TokenStats, name) or name in _RECORD_FIELDS:
            raise AigtError(f"{name} is the name of a built-in statistic. Rename yours.")
        else:
            _require_arguments(compute, ["p", *["q"] * pair, *["value"] * bool(setting)])
            register(Statistic(compute, setting, pair, stepped=True))
        return compute

    return decorate


def _require_arguments(compute: Callable[..., Tensor], names: list[str]) -> None:
    try:
        inspect.signature(compute, annotation_format=Format.FORWARDREF).bind(*names)
    except TypeError:
        raise AigtError(
            f"The statistic {compute.__name__} must take ({', '.join(names)}). pair=True adds q, "
            "and setting= adds that setting's value."
        ) from None


def register(statistic: Statistic) -> None:
    if statistic.name not in STATISTICS:
        _USER_STATISTICS[statistic.compute] = statistic


def defined_beside(detector: Any) -> dict[str, Callable[..., Tensor]]:
    """The newest statistics of the function that is defining `detector`, if one is.

    Each call of that function makes others of the same names.
    """

    def scope(subject: Any) -> tuple[str, str]:
        return subject.__module__, subject.__qualname__.rpartition("<locals>")[0]

    place = scope(detector)
    return {f.__name__: f for f in _USER_STATISTICS if place[1] and scope(f) == place}


def statistic_named(name: str, namespace: Mapping[str, Any]) -> Statistic:
    """A built-in statistic, the one in a detector's own `namespace`, or the only one so named."""
    if name in STATISTICS:
        return STATISTICS[name]
    named = [statistic for statistic in _USER_STATISTICS.values() if statistic.name == name]
    for statistic in named:
        if statistic.compute is namespace.get(name):
            return statistic
    if not named:
        raise AigtError(
            f"Unknown statistic {name!r}; the valid ones are {', '.join([*STATISTICS, *STATES])}, "
            "and any function with @statistic()."
        )
    if len({(s.compute.__module__, s.compute.__qualname__) for s in named}) > 1:
        raise AigtError(f"Several statistics are called {name}. Import yours beside its detector.")
    return named[-1]


def _statistic_of(column: str) -> Statistic | None:
    name = column.partition("@")[0]
    return STATISTICS.get(name) or _USER_COLUMNS.get(name)


def is_pair(column: str) -> bool:
    known = _statistic_of(column)
    return known is not None and known.pair


def is_users(column: str) -> bool:
    return "#" in column


def reducer(columns: Sequence[str]) -> Callable[..., Tensor]:
    """A function from (read, target, logits[, second logits]) to [len(columns), rows]."""
    steps = []
    for column in columns:
        known, value = _statistic_of(column), column.partition("@")[2]
        assert known is not None
        compute = partial(_checked, known) if is_users(column) else known.compute
        steps.append((compute, known.pair, [literal_eval(value)] if value else []))

    def reduce(read: Tensor, target: Tensor, *logits: Tensor) -> Tensor:
        tiles = [Tile(values, read, target) for values in logits]
        width = min([values.shape[-1] for values in logits])
        both = [tile.narrowed(width) for tile in tiles]
        values = [compute(*(both if pair else tiles[:1]), *rest) for compute, pair, rest in steps]
        # This is NaN where a logit is. A rank is a count, and would be 1 there.
        return torch.stack(values) + 0 * tiles[0].peak

    return reduce


def _checked(statistic: Statistic, *arguments: Any) -> Tensor:
    """A user's statistic, on copies: a change in place must not reach the other statistics."""
    count = 1 + statistic.pair
    tiles = arguments[:count]
    copies = [Tile(tile.logits.clone(), tile.read.clone(), tile.target.clone()) for tile in tiles]
    values, logits = statistic.compute(*copies, *arguments[count:]), tiles[0].logits
    if not isinstance(values, Tensor) or values.shape != logits.shape[:1]:
        got = f"shape {list(values.shape)}" if isinstance(values, Tensor) else f"{values!r:.60}"
        raise AigtError(
            f"The statistic {statistic.name} must give a tensor with one number for each position. "
            f"For {len(logits)} positions it gave {got}."
        )
    values = values.to(logits)
    if not values.isfinite().all() and all(tile.peak.isfinite().all() for tile in tiles):
        raise AigtError(f"The statistic {statistic.name} gave a number that is not finite.")
    return values
