"""Our metric values as the rows of lm-eval's table."""

from collections.abc import Iterable
from typing import Any

from aigt_plugin.errors import AigtError
from aigt_plugin.harness.markers import is_ours
from aigt_plugin.results.metrics import FILTER, MetricValues, as_row, averaged

_AVERAGE = "aigt_average"


def cells(values: MetricValues) -> dict[str, Any]:
    """lm-eval prints no row for a task without a metric value, so an empty one shows its 0 rows."""
    return as_row(values) or {f"rows{FILTER}": 0}


def alias(name: str, caveats: Iterable[str]) -> str:
    listed = "; ".join(dict.fromkeys(caveats))
    return f"{name} ({listed})" if listed else name


def average_of(group: Any) -> str | None:
    """How the group's metadata says to average its folds, if it does."""
    if (how := (group.metadata or {}).get(_AVERAGE)) is None:
        return None
    if how not in ("weighted", "plain"):
        raise AigtError(f"{group.name}: {_AVERAGE} is weighted or plain, not {how!r}.")
    for task in group.get_all_tasks():
        if not is_ours(task):
            raise AigtError(f"{group.name}: {_AVERAGE} cannot average the task {task.task_name}.")
    return how


def group_row(group: Any) -> dict[str, Any]:
    """The average over the folds that have both classes."""
    if (how := average_of(group)) is None:
        return {}
    outcomes = [task.outcome for task in group.get_all_tasks()]
    ran = [outcome for outcome in outcomes if outcome.has_both_classes]
    caveats = [caveat for outcome in ran for caveat in outcome.provenance.caveats]
    if len(ran) < len(outcomes):
        caveats.insert(0, f"only {len(ran)} of {len(outcomes)} folds averaged")
    sizes = [outcome.size for outcome in ran]
    means = averaged([outcome.values for outcome in ran], sizes if how == "weighted" else None)
    return {
        "alias": alias(group.alias or group.name, caveats),
        "sample_len": sum(outcome.rows for outcome in ran),
    } | cells(means)
