"""`aigt calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from aigt_plugin.cli.options import Device, Kind, Model, Sources, TextColumn, sources_and_settings
from aigt_plugin.locations import DEFAULT_DETECTOR, DEFAULT_FPR, DEFAULT_MODEL


def calibrate(
    output: Annotated[Path, typer.Option("--output", "-o", help="The calibration's file.")],
    sources: Sources = None,
    fpr: Annotated[
        float, typer.Option(help="The false-positive rate. 0.01 needs 99 texts, and 0.05 needs 19.")
    ] = DEFAULT_FPR,
    detector: Annotated[
        str, typer.Option(help="Any detector, or mine.py:function.")
    ] = DEFAULT_DETECTOR,
    description: Annotated[
        str | None, typer.Option(help="What the texts are. Verdicts repeat it.")
    ] = None,
    text: TextColumn = None,
    kind: Kind = None,
    model: Model = DEFAULT_MODEL,
    device: Device = None,
) -> None:
    """Make a calibration for `aigt detect` from writing that you know to be human."""
    from aigt_plugin.documents import read_documents

    names, settings = sources_and_settings(sources)
    documents = read_documents(names, text=text, kind=kind)

    from aigt_plugin import verdicts
    from aigt_plugin.measures.conformal import likely_worst_fpr, texts_needed
    from aigt_plugin.verdicts.calibration import percent, require_replaceable

    require_replaceable(output)
    made = verdicts.calibrate(
        documents,
        fpr=fpr,
        detector=detector,
        description=description,
        model=model,
        device=device,
        **settings,
    )
    made.save(output)
    print(
        f"Wrote {output}: {made.scorer}, from {made.texts:,} texts. "
        f"A false-positive rate of {percent(fpr)} needs {texts_needed(fpr):,}.\n"
        f"Documents are read in windows of up to {made.window} tokens, a length that "
        f"{made.fewest:,} of the texts reach.\nWith that many, the true rate on such writing is "
        f"under {percent(likely_worst_fpr(made.fewest, fpr))} with 95% confidence. "
        f"More texts bring that nearer to {percent(fpr)}."
    )
