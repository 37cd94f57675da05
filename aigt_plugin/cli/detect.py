"""`aigt detect`."""

import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from aigt_plugin.cli.listing import Format, printed, visible
from aigt_plugin.cli.options import Device, Kind, Sources, TextColumn, sources_and_settings
from aigt_plugin.errors import AigtError
from aigt_plugin.files import atomic_write, require_writable

_CAUSES_ON_A_PAGE = 1000


def detect(
    sources: Sources = None,
    form: Annotated[Format, typer.Option("--format")] = Format.table,
    html: Annotated[
        Path | None, typer.Option(help="Also write a page, which holds the texts.")
    ] = None,
    calibration: Annotated[str, typer.Option(help="A file from `aigt calibrate`.")] = "builtin",
    detector: Annotated[
        str | None,
        typer.Option(
            help="With no --calibration: blend, ngram or pawn_plus. With one: where its detector "
            "is, if it is your own, as mine.py:function."
        ),
    ] = None,
    fpr: Annotated[
        float | None, typer.Option(help="The false-positive rate. [default: the calibration's]")
    ] = None,
    text: TextColumn = None,
    id: Annotated[str | None, typer.Option(help="A table's column of ids. [default: id]")] = None,
    kind: Kind = None,
    model: Annotated[
        str | None, typer.Option(help="Where the calibration's backbone is, if it has moved.")
    ] = None,
    device: Device = None,
) -> None:
    """Give each document a verdict, at a stated false-positive rate.

    The exit status is 1 if something could not be read, whatever the verdicts.
    """
    from aigt_plugin.documents import Document, read_documents

    names, settings = sources_and_settings(sources)
    if html is not None:
        if html.suffix.lower() not in (".html", ".htm") or html.is_dir():
            raise AigtError(f"--html takes the page's name, which ends in .html (got {html}).")
        require_writable(html.parent)
    found = read_documents(names, text=text, id=id, kind=kind)
    causes: list[str] = []

    def readable() -> Iterator[Document]:
        for each in found:
            if isinstance(each, Document):
                yield each
            else:
                print(f"aigt: {visible(each.cause)}", file=sys.stderr)
                if len(causes) < _CAUSES_ON_A_PAGE:
                    causes.append(each.cause)

    from aigt_plugin.verdicts import Judge
    from aigt_plugin.verdicts.page import write_page

    judge = Judge(
        calibration,
        fpr=fpr,
        detector=detector,
        model=model,
        device=device,
        shade=bool(html),
        **settings,
    )
    verdicts = printed(judge.judge(readable()), form, to_the_end=html is not None)
    if html is None:
        deque(verdicts, 0)
    else:
        with atomic_write(html) as file:
            write_page(file, judge, verdicts, causes)
    print(visible(judge.statement), file=sys.stderr)
    if causes:
        raise typer.Exit(1)
