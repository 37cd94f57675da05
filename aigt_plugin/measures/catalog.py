"""Every measure that a task can name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aigt_plugin.measures import roc
from aigt_plugin.measures.estimate import Measured, NoFigure, influence_on_mean
from aigt_plugin.measures.groups import Group

_NUDGE = 1e-3
_ONE_MORE_FLAG = {"machine": np.array([1, -1, 0, 0]), "human": np.array([0, 0, 1, -1])}


@dataclass(frozen=True)
class Measure:
    compute: Callable[[Group], Measured]
    needs_threshold: bool = False
    higher_is_better: bool = True


def _coverage(group: Group) -> Measured:
    rows = np.concatenate([group.unscored.rows, group.machines.rows, group.humans.rows])
    scored = np.arange(len(rows)) >= len(group.unscored)
    return Measured(float(scored.mean()), [(rows, influence_on_mean(scored))])


def recall_name(target: float) -> str:
    return f"recall_at_{100 * target:g}fpr"


def _recall_at(target: float) -> Measure:
    def compute(group: Group) -> Measured:
        roc.require(machine=group.machines)
        return roc.recall(group.table.strata(group, target))

    return Measure(compute)


def _of_confusion(
    formula: Callable[[float, float, float, float], float],
    *needed: str,
    higher_is_better: bool = True,
) -> Measure:
    """A formula of tp, fn, fp and tn. Its error is the delta method's, at fixed class sizes."""

    def compute(group: Group) -> Measured:
        classes = {"machine": group.machines, "human": group.humans}
        roc.require(**{name: classes[name] for name in needed})
        if not any(classes.values()):
            raise NoFigure("no text with a score")
        counts = np.array([*group.confusion.values()], dtype=np.float64)
        influences = []
        for name in needed or classes:
            if texts := classes[name]:
                nudge = _NUDGE * _ONE_MORE_FLAG[name]
                slope = (formula(*counts + nudge) - formula(*counts - nudge)) / (2 * _NUDGE)
                influence = influence_on_mean(group.flagged[texts.rows])
                influences.append((texts.rows, slope * len(texts) * influence))
        return Measured(formula(*counts), influences)

    return Measure(compute, needs_threshold=True, higher_is_better=higher_is_better)


def _f1(hits: float, errors: float) -> float:
    return 2 * hits / (2 * hits + errors)


MEASURES: dict[str, Measure] = {
    "auroc": Measure(lambda group: roc.auroc(group.machines, group.negatives)),
    "avg_recall": _of_confusion(
        lambda tp, fn, fp, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2, "machine", "human"
    ),
    "human_recall": _of_confusion(lambda tp, fn, fp, tn: tn / (tn + fp), "human"),
    "machine_recall": _of_confusion(lambda tp, fn, fp, tn: tp / (tp + fn), "machine"),
    "accuracy": _of_confusion(lambda tp, fn, fp, tn: (tp + tn) / (tp + fn + fp + tn)),
    "f1": _of_confusion(lambda tp, fn, fp, tn: _f1(tp, fn + fp), "machine", "human"),
    "macro_f1": _of_confusion(
        lambda tp, fn, fp, tn: (_f1(tp, fn + fp) + _f1(tn, fn + fp)) / 2, "machine", "human"
    ),
    "false_positive_rate": _of_confusion(
        lambda tp, fn, fp, tn: fp / (tn + fp), "human", higher_is_better=False
    ),
    **{recall_name(target): _recall_at(target) for target in (0.05, 0.01)},
    "coverage": Measure(_coverage),
}
