"""`aigt export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from aigt_plugin.cli.options import Device, Tasks, settings_from
from aigt_plugin.errors import AigtError
from aigt_plugin.files import atomic_write, require_writable
from aigt_plugin.locations import DEFAULT_MODEL
lazy from aigt_plugin.detectors import Resources
lazy from aigt_plugin.harness.jobs import load_jobs, rows_in_limit
lazy from aigt_plugin.protocol import export as exporting


def export(
    context: typer.Context,
    tasks: Tasks,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .jsonl file to write.")],
    limit: Annotated[float | None, typer.Option(help="As lm-eval's --limit.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
    model: Annotated[
        str, typer.Option(help="The backbone, for a task that writes or cuts its texts.")
    ] = DEFAULT_MODEL,
    device: Device = None,
) -> None:
    """Write the id and text of each row that a run would score, without labels."""
    if output.suffix.lower() != ".jsonl":
        raise AigtError(f"--output must end in .jsonl, not {output}.")
    if output.exists() and not overwrite:
        raise AigtError(f"{output} exists. Choose another name, or give --overwrite.")
    require_writable(output.parent)
    jobs = load_jobs(tasks, settings_from(context.args))
    jobs = [replace(job, limit=rows_in_limit(job, limit)) for job in jobs]
    resources = Resources(model, device=device, stores=True)
    with resources.working(), atomic_write(output) as file:
        count = exporting.export(jobs, resources, file)
    print(
        f"Wrote {count:,} texts to {output}. Bring back a table with the columns id and score, "
        "higher for machine text, and name that file as a detector."
    )
