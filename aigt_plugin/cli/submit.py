"""`aigt submit`."""

import datetime
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from aigt_plugin.cli.options import Device, Model, launched, settings_from
from aigt_plugin.errors import AigtError
from aigt_plugin.files import require_writable
from aigt_plugin.locations import DEFAULT_MODEL
lazy from aigt_plugin.corpora import Library, read_unlabelled
lazy from aigt_plugin.detectors.collection import DetectorCollection
lazy from aigt_plugin.harness.jobs import load_jobs
lazy from aigt_plugin.protocol import submission
lazy from aigt_plugin.protocol.folds import select_training

Link = Annotated[str | None, typer.Option(help="Shown on the leaderboard.")]


class Leaderboard(StrEnum):
    raid = "raid"


def submit(
    context: typer.Context,
    leaderboard: Leaderboard,
    output: Annotated[Path, typer.Option("--output", "-o", help="The submission's folder.")],
    detector: Annotated[str, typer.Option(help="Any one detector.")] = "pawn",
    model: Model = DEFAULT_MODEL,
    name: Annotated[str | None, typer.Option(help="The entry's name on the leaderboard.")] = None,
    contact: Annotated[str | None, typer.Option(help="How to reach you. It is published.")] = None,
    attacks: Annotated[
        bool, typer.Option(help="All 672,000 rows, or a rehearsal on the 56,000 clean ones.")
    ] = True,
    website: Link = None,
    paper_link: Link = None,
    huggingface_link: Link = None,
    github_link: Link = None,
    device: Device = None,
) -> None:
    """Score a leaderboard's hidden test set, and write the files to submit. Uploads nothing."""
    settings = settings_from(context.args)
    if "detectors" in settings:
        raise AigtError("A submission is of one detector. Name it with --detector.")
    (job,) = load_jobs(leaderboard, settings | {"detectors": [detector]})
    if (output / "results.json").exists():
        raise AigtError(f"{output} holds a results.json, which the leaderboard refuses.")
    require_writable(output)
    resources, world = launched(model, device)
    collection = DetectorCollection(job.settings, resources)
    if len(collection.variants) != 1:
        raise AigtError("A submission has one score a text: one detector, and no sweep.")
    scorer = collection.variants[0].detector
    name = name or f"{scorer.name}-{Path(model).name}"
    described = {
        "date_released": datetime.date.today(),
        "detector_name": name,
        "contact_info": contact or "",
        "website": website,
        "paper_link": paper_link,
        "huggingface_link": huggingface_link,
        "github_link": github_link,
    }
    metadata = submission.Metadata.parse(described, "metadata")

    library = Library()
    rows = read_unlabelled(job.spec.files["hidden" if attacks else "hidden_none"], library)
    stages = []
    if scorer.learns and job.train_limit:
        stages = select_training(
            job.spec, library, train_limit=job.train_limit, seed=job.settings.seed
        )
    try:
        collection.fit(stages)
    except AigtError as error:
        advice = "" if stages else " Here, --train-limit N trains on N of MAGE's rows."
        raise AigtError(f"{error}{advice}") from None
    unscored = submission.submit(rows, collection, stages, metadata, output, world)
    if unscored is None:
        return
    print(f"Wrote predictions.json and metadata.json in {output}, for {len(rows):,} texts.")
    if unscored:
        print(f"{unscored:,} texts had no score, and were given the lowest one.")
    if scorer.provenance.get("unfitted"):
        print(f"{scorer.name} was not fitted. --train-limit N fits it on N of MAGE's rows.")
    if not attacks:
        # Each of its cells needs scores for the attacked human rows, even a cell with no attack.
        print("The leaderboard gives no figure for the clean rows alone: do not submit this.")
        return
    if not rows.provenance["official"]:
        print(f"{rows.provenance['file']} is not the official test file: do not submit this.")
        return
    if not contact:
        print("Put your address in metadata.json as contact_info, or run again with --contact.")
    folder = re.sub(r"[^A-Za-z0-9._-]+", "-", name)
    print(
        f"To submit, add both under leaderboard/submissions/{folder}/ in a fork of liamdugan/raid."
    )
