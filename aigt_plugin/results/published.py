"""Other people's results, which a task quotes."""

from functools import cached_property
from typing import Annotated

from pydantic import Field

from aigt_plugin.results.metrics import Metric, by_metric
from aigt_plugin.schema import Schema


class Published(Schema):
    """Metric values from a paper or a leaderboard, measured under the task's protocol."""

    system: str
    detector: str | None = None
    backbone: str | None = None
    source: str
    figures: dict[str, Annotated[float, Field(ge=-1, le=1)]]
    """By `measure` or `measure/slice`, as fractions. A difference may be negative."""

    @cached_property
    def values(self) -> dict[Metric, float]:
        return by_metric(self.figures)
