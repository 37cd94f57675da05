"""The body of a Word document, as it reads with every tracked change accepted."""

import io
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from lxml import etree

from aigt_plugin.corpora.binary_tables import office_faults
from aigt_plugin.documents.limits import MAX_UNZIPPED_BYTES, refuse_over
from aigt_plugin.documents.numbering import Numbering
from aigt_plugin.errors import AigtError

_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_REMOVED = ("del", "moveFrom")
# Fallback repeats a text box for old versions of Word, and rt is a reading aid above a word.
_UNSEEN = (*_REMOVED, "pPr", "rPr", "Fallback", "rt")


def read_word(content: bytes, name: str) -> str:
    with office_faults(name, ".docx"), ZipFile(io.BytesIO(content)) as archive:
        links = _part(archive, "_rels/.rels", name)
        (main,) = (at.get("Target") for at in links if at.get("Type").endswith("/officeDocument"))
        (body,) = _part(archive, main.lstrip("/"), name).findall("{*}body")
        parts = [
            _part(archive, part, name) if part in archive.namelist() else None
            for part in ("word/numbering.xml", "word/styles.xml")
        ]
        text = "".join(_seen(body, Numbering(*parts))).strip("\n")
    if _has(body, ".//{*}altChunk"):
        raise AigtError(f"{name}: part of this is an embedded file; open it in Word and save it")
    if not text.strip() and (_has(body, ".//{*}drawing") or _has(body, ".//{*}pict")):
        raise AigtError(f"{name}: this holds pictures and no text; ask for the typed document")
    return text


def _part(archive: ZipFile, part: str, name: str) -> Any:
    refuse_over(MAX_UNZIPPED_BYTES, archive.getinfo(part).file_size, "bytes unzipped", name)
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    with archive.open(part) as xml:
        return etree.parse(xml, parser).getroot()


def _has(element: Any, path: str) -> bool:
    return element.find(path) is not None


def _is_on(element: Any, path: str) -> bool:
    switch = element.find(path)
    return switch is not None and not {"0", "false", "off"} & set(switch.values())


def _seen(parent: Any, numbering: Numbering) -> Iterator[str]:
    # Local names serve both the transitional and the strict namespace.
    for element in parent.iterchildren("{*}*"):
        match tag := element.tag.rpartition("}")[2]:
            case "t":
                yield element.text or ""
            case "r" if _is_on(element, "{*}rPr/{*}vanish"):
                pass
            case "sdt" if _is_on(element, "{*}sdtPr/{*}showingPlcHdr"):
                pass
            case "p":
                words = "".join(_seen(element, numbering))
                if any(_has(element, f"{{*}}pPr/{{*}}rPr/{{*}}{tag}") for tag in _REMOVED):
                    yield words
                else:
                    yield f"{numbering.label(element)}{words}\n\n"
                # A text box is anchored anywhere in its paragraph, even inside a word.
                for box in element.iter("{*}txbxContent"):
                    around = box.iterancestors("{*}p", *(f"{{*}}{name}" for name in _UNSEEN))
                    if next(around) is element:
                        yield from _seen(box, numbering)
            case _ if tag in _MARKS:
                yield _MARKS[tag]
            case _ if tag not in (*_UNSEEN, "txbxContent"):
                yield from _seen(element, numbering)
