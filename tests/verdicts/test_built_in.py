"""The defaults, with GPT-2."""

import textwrap

import docx
import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

from aigt_plugin import Judge
from aigt_plugin.locations import cache_dir

ESSAY = (
    "In today's fast-paced world, maintaining a healthy work-life balance is more important than "
    "ever. By setting clear boundaries, prioritizing self-care, and fostering meaningful "
    'relationships, individuals can enhance their "overall well-being" and achieve greater '
    "fulfillment. Ultimately, finding balance is an ongoing journey that requires patience, "
    "flexibility, and a commitment to personal growth."
)
GERMAN = (
    "Der Zug hielt lange vor der Brücke, weil der Nebel so dicht war, dass niemand das Signal "
    "sehen konnte, und wir aßen inzwischen die Brote, die für den Abend gedacht waren."
)


@pytest.fixture(scope="module")
def judge():
    return Judge(device="cpu")


def test_an_essay_gets_one_verdict_in_every_format(judge, tmp_path):
    curly = ESSAY.replace("'", "’").replace('"o', "“o").replace('g"', "g”")
    wrapped = textwrap.fill(curly, 50).replace("\n", "\r\n")
    (tmp_path / "a.txt").write_bytes(wrapped.encode("utf-8-sig"))
    (tmp_path / "b.md").write_text(ESSAY.replace("healthy", "**healthy**"))
    word = docx.Document()
    word.add_paragraph(curly)
    word.save(tmp_path / "c.docx")
    SimpleDocTemplate(str(tmp_path / "d.pdf")).build(
        [Paragraph(curly, getSampleStyleSheet()["Normal"])]
    )
    found = list(judge.judge([ESSAY, tmp_path]))
    assert [each.verdict for each in found] == ["machine"] * 5
    assert [each.score for each in found] == pytest.approx([found[0].score] * 5, abs=1e-4)
    assert not cache_dir().exists()


def test_another_language_and_code_get_no_verdict(judge):
    code = "def f(x, y):\n    return {k: x[k] + y.get(k, 0) for k in x}\n" * 4
    found = judge.judge([GERMAN, "今天天气很好，我们去公园散步。" * 4, code])
    assert [each.verdict for each in found] == ["out_of_range"] * 3
