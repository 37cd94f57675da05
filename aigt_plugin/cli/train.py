"""`aigt train`."""

from pathlib import Path
from typing import Annotated

import typer

from aigt_plugin.cli.options import Device, Model, settings_from
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import DEFAULT_MODEL
lazy from aigt_plugin.corpora import Library, Stage, read_labelled, sample
lazy from aigt_plugin.detectors import Resources, read_settings
lazy from aigt_plugin.detectors.heads import require_free
lazy from aigt_plugin.detectors.saving import save_heads
lazy from aigt_plugin.harness.jobs import load_jobs
lazy from aigt_plugin.protocol import training
lazy from aigt_plugin.protocol.folds import select_training


def train(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            help="A task's name or YAML, or a labelled CSV, JSON Lines or Parquet file."
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The head's folder.")],
    model: Model = DEFAULT_MODEL,
    detector: Annotated[str, typer.Option(help="Any detector that learns.")] = "pawn",
    text: Annotated[str | None, typer.Option(help="A file's column of texts.")] = None,
    label: Annotated[str | None, typer.Option(help="A file's column of labels.")] = None,
    machine_label: Annotated[
        list[str] | None, typer.Option(help="The label that means machine, such as 1.")
    ] = None,
    document: Annotated[
        str | None, typer.Option(help="A file's column whose equal values are never split apart.")
    ] = None,
    licence: Annotated[str | None, typer.Option(help="The head's licence, for its card.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a head.")] = False,
    device: Device = None,
) -> None:
    """Train a detector, and write its head."""
    given = settings_from(context.args)
    if "detectors" in given:
        raise AigtError("A head is of one detector. Name it with --detector.")
    given["detectors"] = [detector]
    settings = read_settings(given)
    training.require_learner(settings)
    require_free(output, overwrite, "--overwrite")
    resources = Resources(model, device=device, stores=True)

    if Path(source).suffix not in ("", ".yaml", ".yml"):
        machine = machine_label and ",".join(machine_label).split(",")
        whole = read_labelled(
            source,
            text=text,
            label=label,
            machine_label=machine,
            document=document,
            seed=settings.seed,
        )
        parts = [sample(r, settings.train_limit, settings.seed) for r in (whole.train, whole.valid)]
        stages = [Stage(parts[0], parts[1])]
    else:
        if text or label or machine_label or document:
            raise AigtError("A task names its columns and labels in its YAML, under `files`.")
        job, *others = load_jobs(source, given)
        if others:
            raise AigtError(f"{source} is a group. Name one of its folds, such as {job.name}.")
        settings = job.settings
        if job.spec.derive is None:
            stages = select_training(
                job.spec, Library(), base=job.base, train_limit=job.train_limit, seed=settings.seed
            )
        else:
            stages = job.folds(resources, Library(), fit=True)[0].stages

    for head in save_heads(training.train(stages, settings, resources), output, licence):
        config, last = head.config, head.config.stages[-1]
        backbone = f" for {config.backbone}" if config.backbone else ""
        log, epoch = last.get("training", {}), ""
        if "kept_epoch" in log:
            epoch = f" (epoch {log['kept_epoch']} of {log['epochs']} kept)"
        print(
            f"Wrote {head.folder}: the {config.detector} head{backbone}, trained on "
            f"{last['train']['human']:,} human and {last['train']['machine']:,} machine "
            f"texts{epoch}."
        )
        if unscored := last.get("unscored"):
            print(f"{unscored:,} of those were empty or of one token, and were not used.")
