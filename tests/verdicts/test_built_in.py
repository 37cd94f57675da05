"""The built-in calibrations, with GPT-2."""

import textwrap
from pathlib import Path

import docx
import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

import aigt_plugin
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


@pytest.fixture(scope="module", params=[None, "ngram", "pawn_plus"])
def judge(request):
    return Judge(detector=request.param, device="cpu")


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
    found = judge.judge([f"{GERMAN} {GERMAN}", "今天天气很好，我们去公园散步。" * 4, code])
    assert [each.verdict for each in found] == ["out_of_range"] * 3


def test_ngram_loads_no_backbone_and_writes_its_page(aigt, tmp_path):
    (tmp_path / "essay.txt").write_text(ESSAY)
    options = ["--detector", "ngram", "--model", "no/backbone", "--html", tmp_path / "page.html"]
    assert "machine" in aigt("detect", tmp_path / "essay.txt", *options)
    assert "work-life balance" in (tmp_path / "page.html").read_text("utf-8")


def test_the_default_flags_a_models_email_list_and_poem(shared_data):
    cases = sorted((shared_data.parent / "cases" / "verdicts").glob("model_*"))
    default = Judge(device="cpu")
    assert default.calibration.detector == "blend"
    assert [verdict.verdict for verdict in default.judge(cases)] == ["machine"] * 3


def test_the_shipped_weights_stay_under_20_mb():
    sizes = [
        path.stat().st_size for path in Path(aigt_plugin.__file__).parent.rglob("*.safetensors")
    ]
    assert len(sizes) == 4 and sum(sizes) < 20e6
