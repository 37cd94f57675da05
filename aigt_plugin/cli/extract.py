"""`aigt extract`."""

from dataclasses import replace
from typing import Annotated

import typer

from aigt_plugin.cli.options import Device, Model, Tasks, launched, settings_from
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import DEFAULT_MODEL
lazy from aigt_plugin.corpora import Library
lazy from aigt_plugin.detectors.variants import reads_backbone
lazy from aigt_plugin.harness.jobs import load_jobs
lazy from aigt_plugin.protocol import run


def extract(
    context: typer.Context,
    tasks: Tasks,
    model: Model = DEFAULT_MODEL,
    limit: Annotated[int | None, typer.Option(min=1, help="As lm-eval's --limit.")] = None,
    device: Device = None,
) -> None:
    """Fill the feature store for tasks, on any number of GPUs and nodes."""
    jobs = [replace(job, limit=limit) for job in load_jobs(tasks, settings_from(context.args))]
    resources, world = launched(model, device)
    if not any(reads_backbone(job.settings) for job in jobs):
        raise AigtError("None of these detectors reads the feature store.")
    stores = [resources.features(job.settings).store for job in jobs]
    if not all(stores):
        raise AigtError(
            "The feature store is off or cannot be written, so there is nothing to fill."
        )
    run.extract(jobs, resources, Library(), world)
    if any(store and store.full for store in stores):
        raise AigtError("The store is full. A task will compute what it lacks.")
    engines = {resources.features(job.settings).engine for job in jobs}
    tokens = sum(engine.tokens_run for engine in engines)
    print(f"Process {world.rank + 1} of {world.size} ran {tokens:,} tokens. The store is ready.")
