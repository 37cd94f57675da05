"""The `aigt` command. Each subcommand imports the heavy libraries only when it runs."""

import sys

import typer

from aigt_plugin.cli import cache, calibrate, detect, export, extract, report, submit, train
from aigt_plugin.cli.options import WITH_SETTINGS
from aigt_plugin.errors import AigtError

app = typer.Typer(
    help="Measure and use detectors of AI-generated text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(**WITH_SETTINGS)(detect.detect)
app.command(**WITH_SETTINGS)(calibrate.calibrate)
app.command(**WITH_SETTINGS)(train.train)
app.command(**WITH_SETTINGS)(extract.extract)
app.command(**WITH_SETTINGS)(export.export)
app.command(**WITH_SETTINGS)(submit.submit)
app.command()(report.report)
app.add_typer(cache.app, name="cache")


def main() -> None:
    try:
        app(prog_name="aigt")
    except (AigtError, OSError) as error:
        sys.exit(f"aigt: {error}")
