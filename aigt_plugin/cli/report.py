"""`aigt report`."""

from pathlib import Path
from typing import Annotated

import typer

from aigt_plugin.errors import AigtError
from aigt_plugin.files import atomic_write


def report(
    results: Annotated[list[Path], typer.Argument(help="lm-eval's output folders or files.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .html or .md file to write.")
    ] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(help="A pair to test: pawn,temptest or, by run, 1/pawn,2/pawn. Repeatable."),
    ] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(help="Only this task or group, with all its charts and rows. Repeatable."),
    ] = None,
) -> None:
    """Turn lm-eval's output folders into a leaderboard, which is printed as Markdown."""
    suffix = output.suffix.lower() if output else ".md"
    if suffix not in (".html", ".md"):
        raise AigtError(f"--output must end in .html or .md, not {output}.")

    from aigt_plugin.report import as_html, as_markdown, build_report

    built = build_report(results, compare or (), task or (), illustrated=suffix == ".html")
    markdown = as_markdown(built)
    if output:
        with atomic_write(output) as file:
            file.write((as_html(built) if suffix == ".html" else markdown).encode())
    typer.echo(markdown, nl=False)
    if output:
        typer.echo(f"Wrote {output}.", err=True)
