"""The text of a PDF, in the order in which it was written to the page."""

import ctypes
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw
import regex

from aigt_plugin.documents.limits import MAX_CHARACTERS, MAX_PAGES, refuse_over
from aigt_plugin.documents.margins import Line, bodies
from aigt_plugin.errors import AigtError

# PDFium gives a hyphen that ends a line as \x02, with no line end after it.
_LINE = regex.compile(r"[^\s\x02][^\r\n\x02]*\x02?")
_NO_LETTER = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffd\p{Co}]"
_GARBLED = regex.compile(rf"{_NO_LETTER}(?:(?=\p{{L}}|{_NO_LETTER})|(?<=\p{{L}}.))")
# About one English word in fifty has a ligature.
_GARBLED_SHARE = 0.005
_CAPTION_CHARACTERS = 40
_INSTEAD = "ask for the document that it was made from"


def read_pdf(content: bytes, name: str) -> str:
    try:
        with closing(pdfium.PdfDocument(content)) as document:
            return _text(document, name)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise AigtError(f"{name}: this PDF is encrypted; save it without a password") from None
        raise AigtError(f"{name}: this is cut off, damaged or not a PDF; export it again") from None


def _text(document: pdfium.PdfDocument, name: str) -> str:
    refuse_over(MAX_PAGES, len(document), "pages", name)
    pages, pictured, characters, is_blank = [], [], 0, True
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as layer:
            characters += layer.count_chars()
            refuse_over(MAX_CHARACTERS, characters, "characters", name)
            is_picture = _picture_share(page) > 0.5
            # What OCR lays over a scan has its own mistakes, and is not the writer's text.
            pages.append([] if is_picture and _is_overlay(page) else list(_lines(page, layer)))
            pictured.append(is_picture)
            is_blank &= not raw.FPDFPage_CountObjects(page)
    texts = ["\n".join(line.text for line in body) for body in bodies(pages)]
    scans = [
        str(index + 1)
        for index, text in enumerate(texts)
        if pictured[index] and len(text) < _CAPTION_CHARACTERS
    ]
    if scans:
        which = f"partly scanned (page {', '.join(scans[:10])})"
        raise AigtError(
            f"{name}: this PDF is {which if len(scans) < len(texts) else 'scanned'}, "
            f"with pictures in place of text; {_INSTEAD}"
        )
    text = "\n".join(filter(None, texts))
    if not (any(pages) or is_blank):
        raise AigtError(f"{name}: this PDF is scanned or drawn, and has no text; {_INSTEAD}")
    if len(_GARBLED.findall(text)) > _GARBLED_SHARE * len(text.split()):
        raise AigtError(f"{name}: this PDF's fonts do not say which letters they draw; {_INSTEAD}")
    return text


def _lines(page: pdfium.PdfPage, layer: pdfium.PdfTextPage) -> Iterator[Line]:
    # One at a time, because positions in the text of a whole page are not those of its characters.
    codes = (raw.FPDFText_GetUnicode(layer.raw, at) for at in range(layer.count_chars()))
    written = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
    left, bottom, right, top = page.get_bbox()
    is_turned = page.get_rotation() in (90, 270)
    x, y = ctypes.c_double(), ctypes.c_double()
    for line in _LINE.finditer(written):
        raw.FPDFText_GetCharOrigin(layer, line.start(), x, y)
        along, size = (
            (x.value - left, right - left) if is_turned else (y.value - bottom, top - bottom)
        )
        text = line[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield Line(
            text.replace("\x02", "-"), along / (size or 1), _is_artifact(layer, line.start())
        )


def _is_artifact(layer: pdfium.PdfTextPage, index: int) -> bool:
    drawn = raw.FPDFText_GetTextObject(layer, index)
    name, size = (raw.FPDF_WCHAR * 16)(), ctypes.c_ulong()
    for number in range(raw.FPDFPageObj_CountMarks(drawn)):
        mark = raw.FPDFPageObj_GetMark(drawn, number)
        raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), size)
        if bytes(name)[: size.value] == "Artifact\0".encode("utf-16-le"):
            return True
    return False


def _picture_share(page: pdfium.PdfPage) -> float:
    area = 0.0
    for drawn in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        box = drawn.get_bounds()
        while drawn := drawn.container:
            box = drawn.get_matrix().on_rect(*box)
        area += (box[2] - box[0]) * (box[3] - box[1])
    return area / (page.get_width() * page.get_height() or 1)


def _is_overlay(page: pdfium.PdfPage) -> bool:
    modes = [
        raw.FPDFTextObj_GetTextRenderMode(t) for t in page.get_objects([raw.FPDF_PAGEOBJ_TEXT])
    ]
    return 2 * modes.count(raw.FPDF_TEXTRENDERMODE_INVISIBLE) > len(modes)
