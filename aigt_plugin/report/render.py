"""A report as Markdown, and as one page that needs no network and no script."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence

from aigt_plugin.markdown import escape
from aigt_plugin.pages import templates
from aigt_plugin.report.blocks import Block, Cell, Note, Report, Table

TITLE = "Detectors of AI-generated text"


def as_html(report: Report) -> str:
    environment = templates("aigt_plugin.report")
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    environment.tests["note"] = lambda block: isinstance(block, Note)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment.get_template("page.html.jinja").render(title=TITLE, report=report)


def as_markdown(report: Report) -> str:
    parts = [f"# {TITLE}", *_blocks(report.preface)]
    for section in report.sections:
        for level, part in [("##", section), *(("###", fold) for fold in section.folds)]:
            if part.in_markdown:
                parts += [f"{level} {escape(part.title)} ({part.status})", *_blocks(part.blocks)]
    return "\n\n".join(parts) + "\n"


def _blocks(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Note):
            yield ("> **Warning.** " if block.warning else "") + escape(block.text)
        elif isinstance(block, Table) and block.in_markdown:
            yield f"**{escape(block.title)}**"
            yield from _blocks(block.notes)
            footnotes = block.footnotes()
            lines = [
                [_cell(cell, footnotes) for cell in row] for row in [block.header, *block.rows]
            ]
            lines.insert(1, ["---"] * len(block.header))
            yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
            if footnotes:
                yield "\n".join(f"- Note {n}: {escape(note)}" for note, n in footnotes.items())


def _cell(cell: Cell, footnotes: Mapping[str, int]) -> str:
    asides = [escape(cell.small), f"note {footnotes[cell.note]}" if cell.note else ""]
    return " ".join([escape(cell.text), *(f"({aside})" for aside in asides if aside)])
