import csv
import html.parser
import io
import json
import subprocess
import sys

import pytest
import writers
from typer.testing import CliRunner

from aigt_plugin import AigtError
from aigt_plugin.cli import app

MACHINE = writers.machine(60, 0)


def aigt(*words, stdin=None):
    return CliRunner().invoke(app, list(map(str, words)), input=stdin, catch_exceptions=False)


@pytest.fixture(scope="module")
def school(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("school")
    rows = [json.dumps({"essay": text}) for text in writers.humans(60, 0)]
    (folder / "essays.jsonl").write_text("\n".join(rows))
    done = aigt(
        *("calibrate", folder / "essays.jsonl", "--text", "essay", "-o", folder / "school.json"),
        *("--fpr", 0.05, "--detector", "temptest", "--temperature", 0.7, "--model", tiny_model),
    )
    assert "from 60 texts" in done.stdout and "5% needs 19" in done.stdout
    return ["--calibration", folder / "school.json"]


def test_an_unreadable_file_is_named_and_the_others_are_scored(school, tmp_path):
    (tmp_path / "a.txt").write_text(MACHINE)
    (tmp_path / "b.pdf").write_bytes(b"%PDF-1.4 broken")
    (tmp_path / "c.md").write_text("# Short")
    done = aigt("detect", tmp_path, *school, "--format", "jsonl")
    first, last = map(json.loads, done.stdout.splitlines())
    assert done.exit_code == 1 and "b.pdf" in done.stderr and "against 60 human" in done.stderr
    assert (first["id"], first["verdict"]) == (str(tmp_path / "a.txt"), "machine")
    assert (
        " ".join(each["text"] for each in first["passages"]) == MACHINE and first["p_value"] <= 0.05
    )
    assert (last["verdict"], last["p_value"], last["score"]) == ("too_short", None, None)


def test_standard_input_is_the_default_and_a_flag_is_no_failure(school):
    done = aigt("detect", *school, stdin=MACHINE)
    assert done.exit_code == 0 and done.stdout.splitlines()[1].startswith("machine")


def test_a_formula_stays_text_in_the_csv_and_an_escape_code_in_the_table(school, tmp_path):
    rows = [{"id": name, "text": "x"} for name in ("=1+1", " @SUM(A1)", "a\x1b[2J")]
    (table := tmp_path / "rows.json").write_text(json.dumps(rows))
    done = aigt("detect", table, *school, "--format", "csv")
    ids = [row["id"] for row in csv.DictReader(io.StringIO(done.stdout))]
    assert ids[0] == "'=1+1" and ids[1].startswith("'")
    assert "a\\x1b[2J" in aigt("detect", table, *school).stdout


class Page(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_shades_each_token_and_keeps_markup_as_text(school, tmp_path):
    marked = f"{writers.human(90, 1)} <script>go()</script> é {writers.human(20, 2)}"
    rows = [
        {"id": "<img src=x>", "text": marked},
        {"id": "b", "text": "\u200b" + MACHINE + "\u200b"},
    ]
    (table := tmp_path / "rows.json").write_text(json.dumps(rows))
    aigt("detect", table, *school, "--html", tmp_path / "page.html")
    page = Page((tmp_path / "page.html").read_text("utf-8"))
    assert not {tag for tag, _ in page.tags} & {"script", "img", "link"}
    for text in ("<script>go()</script> é", "<img src=x>", MACHINE[:60], "U+200B zero width space"):
        assert text in page.text
    assert sum(given.get("class", "")[:4] in ("r0 t", "r1 t") for _, given in page.tags) > 55


def test_an_output_never_replaces_a_document(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (essay := tmp_path / "essay.txt").write_text(MACHINE)
    with pytest.raises(AigtError, match=r"ends in \.html"):
        aigt("detect", essay, "--html", essay)
    for output in (essay, "~/essay.txt"):
        with pytest.raises(AigtError, match="exists and is no calibration"):
            aigt("calibrate", essay, f"--output={output}")
    assert essay.read_text() == MACHINE


def test_help_loads_no_heavy_library():
    code = "import sys, aigt_plugin.cli; print({'torch', 'pandas', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_piped_rows_are_not_scored_as_one_text(school):
    rows = json.dumps({"text": MACHINE}) + "\n"
    done = aigt("detect", *school, stdin=rows)
    assert done.exit_code == 1 and "--kind jsonl" in done.stderr
    assert "machine" in aigt("detect", *school, "--kind", "jsonl", stdin=rows).stdout


@pytest.mark.parametrize("word", ["-o", "--json", "--shade=1"])
def test_an_unknown_option_is_called_one(word):
    with pytest.raises(AigtError, match="neither an option"):
        aigt("detect", word)
