"""Folds whose texts are made from a task's rows: prompted, written, paraphrased and cut."""

import math
from dataclasses import replace
from pathlib import Path

from aigt_plugin.corpora import Library, Rows, Stage
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.detectors.variants import learns
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.derived.pairs import Pair, distinct_humans, paired, rows_of, shuffled
from aigt_plugin.protocol.derived.pydoc import pydoc_rows
from aigt_plugin.protocol.derived.recipe import Derivation, Recipe
from aigt_plugin.protocol.derived.steps import Steps
from aigt_plugin.protocol.folds import Fold, select
from aigt_plugin.protocol.spec import TaskSpec
from aigt_plugin.settings import Settings
from aigt_plugin.settings.experiments import Generator

__all__ = ["check", "derive"]


def check(spec: TaskSpec, settings: Settings | None = None) -> Derivation:
    """The task's `derive` block, validated against `settings` or the task's own. Loads no model."""
    derivation = Derivation.parse(spec.derive, "derive")
    if bool(spec.files) == bool(derivation.source):
        raise AigtError("derive: a task takes its texts either from `files` or from a `source`")
    settings = settings or read_settings(spec.settings)
    for recipe in filter(None, (derivation, derivation.fitting)):
        if settings.generator.keep_prompt and not recipe.prompt:
            raise AigtError("generator.keep_prompt is set, but this task's texts have no prompt.")
        if recipe.of_top_k_runs and any(path.startswith("topk.") for path in settings.sweeps):
            raise AigtError("This task writes its texts for one value of each topk setting.")
        if recipe.cut.tokens and max(settings.lengths, default=0) > recipe.cut.tokens:
            raise AigtError(f"lengths go past this task's texts of {recipe.cut.tokens} tokens.")
    stored = derivation.write and derivation.write.unless_stored and not settings.generator.model
    if stored and settings.generator != Generator(keep_prompt=settings.generator.keep_prompt):
        raise AigtError(
            "This task's machine texts are stored, so the generator's settings would change "
            "nothing. Name a generator.model to write new ones."
        )
    return derivation


def derive(
    spec: TaskSpec,
    library: Library,
    settings: Settings,
    resources: Resources,
    *,
    base: Path | None = None,
    limit: int | None = None,
    train_limit: int | None = None,
    fit: bool = True,
) -> list[Fold]:
    """Rows are selected and held apart first, so a twin stays with the text that prompted it."""
    derivation = check(spec, settings)
    if derivation.source:
        folds = [Fold(None, pydoc_rows(), [], {})]
    else:
        folds = select(spec, library, base=base, seed=settings.seed, fit=fit and train_limit != 0)
    trains = learns(settings)

    def made(rows: Rows, recipe: Recipe, limit: int | None, size: int | None = None) -> Rows:
        return _derived(rows, Steps(recipe, settings, resources), limit, size, settings.seed)

    def stage_of(stage: Stage) -> Stage:
        recipe = derivation.fitting or derivation
        valid = made(stage.valid, recipe, train_limit)
        # Thresholds read only the validation rows, so nothing more is written for them.
        train = made(stage.train, recipe, train_limit) if trains else valid
        return Stage(train, valid, stage.epochs)

    return [
        replace(
            fold,
            test=made(fold.test, derivation, limit, derivation.pairs),
            stages=[stage_of(stage) for stage in fold.stages],
        )
        for fold in folds
    ]


def _derived(rows: Rows, steps: Steps, limit: int | None, size: int | None, seed: int) -> Rows:
    """Whole pairs are made, and no more of them than `limit` rows or `size` pairs need."""
    if limit is not None and limit <= 0:
        raise AigtError(f"a limit must be above 0 (got {limit})")
    if not len(rows):
        return rows
    all_pairs = paired(rows)
    waiting = shuffled(distinct_humans(all_pairs) if steps.generator else all_pairs, seed)
    if repeats := len(all_pairs) - len(waiting):
        steps.dropped["no human text of its own"] = repeats

    unpaired = not steps.generator and all(len(pair.sides) == 1 for pair in waiting)
    if unpaired and steps.evens_lengths:
        raise AigtError(
            f"{rows.provenance['file']}: `cut` without `tokens` cuts each pair to its shorter "
            "side, but no two rows share a value in a column named pair."
        )

    def count(pairs: list[Pair]) -> int:
        return sum(2 if steps.generator else len(pair.sides) for pair in pairs)

    available, kept, ready = count(waiting[:size]), list[Pair](), list[Pair]()
    wanted = min(limit or math.inf, 2 * size if size else math.inf)
    while (waiting or ready) and (lacking := wanted - count(kept)) > 0:
        # Writing is slow in small batches, so all the prompts are gathered first.
        while waiting and count(ready) < lacking:
            ready += steps.prepare(_take(waiting, (lacking - count(ready)) / 2))
        batch = list[Pair]()
        while ready and count(batch) < lacking:
            batch += _take(ready, (lacking - count(batch)) / 2)
        kept += steps.finish(batch)
    if not kept:
        causes = ", ".join(f"{cause}: {n}" for cause, n in steps.dropped.items())
        raise AigtError(f"{rows.provenance['file']}: no pair is left ({causes}).")

    sampled = bool(waiting or ready) and (size is None or count(kept) < 2 * size)
    provenance = {
        "sampled": sampled,
        "rows_selected": max(available, count(kept)) if sampled else count(kept),
        "rows_used": count(kept),
        "pairs": {
            "kept": len(kept),
            "shortened": sum(pair.shortened for pair in kept),
            "dropped": steps.dropped.total(),
            "dropped_by_cause": dict(steps.dropped),
        },
    }
    return rows_of(kept, rows.provenance | provenance | steps.provenance)


def _take(pairs: list[Pair], count: float) -> list[Pair]:
    taken = pairs[: math.ceil(min(count, len(pairs)))]
    del pairs[: len(taken)]
    return taken
