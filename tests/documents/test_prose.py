"""One essay gives the same words as text, Markdown, Word and PDF."""

import io
import textwrap
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from aigt_plugin.documents import pdf, read_documents, word

ESSAY = [
    "Gran's well-known account of the strike began in the winter of 1984, when the coal ran "
    "out and the pre- and post-war families stopped speaking - or so she said.",
    "Nobody at the half-empty café could confirm it. The official figures, first printed on "
    "page 12 of a long-forgotten report, tell a different and much duller story.",
]
WORDS = " ".join(ESSAY).split()


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (item,) = read_documents([tmp_path / name])
        return item.cause if hasattr(item, "cause") else item.text.split()

    return read


def as_word(*paragraphs, xml=""):
    document, file = docx.Document(), io.BytesIO()
    document.sections[0].header.paragraphs[0].text = "Running head"
    for paragraph in paragraphs:
        document.add_paragraph(*([paragraph] if isinstance(paragraph, str) else paragraph))
    document.element.body.extend(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>"))
    document.save(file)
    return file.getvalue()


def as_pdf(pages, furniture=lambda canvas, number: None, **options):
    file = io.BytesIO()
    canvas = Canvas(file, **options)
    for number, lines in enumerate(pages, 1):
        furniture(canvas, number)
        for row, line in enumerate(lines):
            canvas.drawString(72, 760 - 24 * row, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize("width", [18, 23, 31, 47, 72])
def test_an_essay_has_the_same_words_in_every_format(read, width):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in ESSAY)
    lines = wrapped.splitlines()
    assert read("a.txt", "\ufeff" + wrapped.replace("\n", "\r\n")) == WORDS
    assert read("a.md", "\ufeff" + wrapped.replace("\n", "\r\n")) == WORDS
    assert read("a.docx", as_word(*ESSAY)) == WORDS
    assert read("a.pdf", as_pdf([lines[at : at + 3] for at in range(0, len(lines), 3)])) == WORDS


def test_lists_keep_their_numbers_and_lose_their_bullets_in_every_format(read):
    expected = ["Do:", "1.", "a", "2.", "b", "Bring:", "c", "d"]
    assert read("a.txt", "Do:\n1. a\n2. b\nBring:\n- c\n- d") == expected
    assert read("a.md", "Do:\n1. a\n1. b\n\nBring:\n* c\n* d") == expected
    numbered, bulleted = (
        [(c, f"List {s}") for c in t] for t, s in [("ab", "Number"), ("cd", "Bullet")]
    )
    assert read("a.docx", as_word("Do:", *numbered, "Bring:", *bulleted)) == expected


@pytest.mark.parametrize(
    ("source", "seen"),
    [
        ("---\ntitle: x\n---\n# A *b* [c](http://d) ![e](f.png) `g` &amp;", "A b c g &"),
        ("---\nNo front matter\n\n---\nb", "No front matter b"),
        ("a[^1]\n\n[^1]: note\n\n> b", "a b"),
        ("| a | b |\n|---|---|\n| c | d |", "a b c d"),
        ("a\n\n```python\nx = 1\n```\n\n    An indented paragraph", "a An indented paragraph"),
        ("```markdown\n**All** of it\n```", "All of it"),
        ("<!-- x -->\n<div>a<br>b<style>p {}</style></div>\n\nc<b>d</b>", "a b cd"),
        ("hid\u200bden", "hid\u200bden"),
    ],
)
def test_markdown_is_read_as_it_is_shown(read, source, seen):
    assert read("a.md", source) == seen.split()


def test_word_is_read_with_its_changes_accepted(read):
    def run(text, style=""):
        return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('boxed')}</w:p></w:txbxContent></w:pict></w:r>"
    xml = f"""
        <w:p>{run("o")}{box}{run("ne ")}<w:ins>{run("new ")}</w:ins>
          <w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:moveFrom>{run("x")}</w:moveFrom>
          <w:r><w:instrText>HYPERLINK</w:instrText></w:r><w:hyperlink>{run("link")}</w:hyperlink>
          {run("secret", "<w:vanish/>")}<w:r><w:tab/><w:t>a</w:t><w:noBreakHyphen/></w:r>{run("b")}
        </w:p>
        <w:tbl><w:tr><w:tc><w:p>{run("cell")}</w:p></w:tc></w:tr></w:tbl>
        <w:sdt><w:sdtContent><w:p>{run("con&#8203;trol")}</w:p></w:sdtContent></w:sdt>"""
    seen = ["one", "new", "link", "a-b", "boxed", "cell", "con\u200btrol"]
    assert read("a.docx", as_word(xml=xml)) == seen


def test_a_typesetters_hyphens_go_and_the_writers_stay(read):
    pages = [["a diffi-", "cult and well-", "known Anglo-", "Saxon under-"], ["standing"]]
    words = " ".join(read("a.pdf", as_pdf(pages)))
    assert words == "a difficult and well-known Anglo-Saxon understanding"
    assert read("a.pdf", as_pdf([["we re-", "sent it"]])) == ["we", "re-sent", "it"]


def test_ligatures_are_read_as_letters(read):
    import matplotlib
    from reportlab.pdfbase import pdfmetrics, ttfonts

    font = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSerif.ttf")
    pdfmetrics.registerFont(ttfonts.TTFont("Serif", font))
    content = as_pdf([["o\ufb03ce \ufb02oor"]], lambda canvas, _: canvas.setFont("Serif", 12))
    assert read("a.pdf", content) == ["office", "floor"]


def test_a_font_that_hides_its_letters_is_refused(read):
    ligature = r"BT /F1 12 Tf 72 500 Td (o\016ce) Tj ET"
    assert "fonts do not" in read("a.pdf", as_pdf([[]], lambda c, _: c.addLiteral(ligature)))


def artifact(canvas, number):
    canvas.addLiteral("/Artifact BMC")
    canvas.drawString(72, 795, "History, period three")
    canvas.addLiteral("EMC")


@pytest.mark.parametrize(
    ("count", "furniture"),
    [
        (1, lambda canvas, n: canvas.drawString(300, 130, f"{n}")),
        (1, lambda canvas, n: canvas.drawString(480, 795, f"Smith {n}")),
        (1, lambda canvas, n: canvas.drawString(30, 820, "4/1/27, 2:19 PM My essay")),
        (1, artifact),
        (2, lambda canvas, n: canvas.drawString(72, 795, "The strike")),
        (2, lambda canvas, n: canvas.drawString(72, 40, f"Page {n} of 2")),
        (2, lambda canvas, n: canvas.drawString(72, 795, f"{'AB'[n - 1]} chapter {n + 40}")),
    ],
)
def test_running_lines_and_page_numbers_are_no_part_of_a_pdf(read, count, furniture):
    pages = [textwrap.wrap(paragraph, 60) for paragraph in ESSAY[:count]]
    assert read("a.pdf", as_pdf(pages, furniture)) == " ".join(ESSAY[:count]).split()


def test_a_line_at_the_very_edge_of_a_pdf_is_kept(read):
    content = as_pdf([["second"]], lambda canvas, _: canvas.drawString(72, 825, "first"))
    assert read("a.pdf", content) == ["first", "second"]


def test_a_scan_is_refused_and_an_illustration_is_not(read):
    def picture(size, page=1, ocr=""):
        def draw(canvas, number):
            if number == page:
                canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, *size)
                canvas.drawString(72, 700, ocr, mode=3)

        return draw

    whole, lines = (595, 842), textwrap.wrap(ESSAY[0], 60)
    assert "is scanned" in read("a.pdf", as_pdf([["Scanned with an app"]], picture(whole)))
    assert "is scanned" in read("a.pdf", as_pdf([[]], picture(whole, ocr=lines[0])))
    assert "partly scanned (page 2)" in read("a.pdf", as_pdf([lines, []], picture(whole, 2)))
    assert read("a.pdf", as_pdf([lines, []], picture((300, 200), 2))) == ESSAY[0].split()
    assert read("a.pdf", as_pdf([lines], picture(whole))) == ESSAY[0].split()


def test_a_locked_damaged_or_oversized_document_says_so(read, monkeypatch):
    assert "encrypted" in read("a.pdf", as_pdf([["x"]], encrypt="password"))
    assert "damaged" in read("a.pdf", as_pdf([["x"]])[:200])
    assert "damaged" in read("a.docx", as_word("x")[:2000])
    assert "not text" in read("a", "{\\rtf1 x}")
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    monkeypatch.setattr(word, "MAX_UNZIPPED_BYTES", 1000)
    assert "limit of 1 pages" in read("a.pdf", as_pdf([["x"], ["y"]]))
    assert "1,000 bytes unzipped" in read("a.docx", as_word("x" * 1000))
