"""Files, folders, standard input and tables as a stream of documents."""

import io
import json
import os
import sys
import tempfile
import tracemalloc

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aigt_plugin.corpora import binary_tables, tables
from aigt_plugin.documents import MAX_CHARACTERS, Document, Unreadable, read_documents
from aigt_plugin.errors import AigtError

TEXTS = ["NA", "1.50", "", 'a, "b"\nc;d', "café \u200b中文"]
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, content):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)  # noqa: PTH103, PTH120
    with open(name, "wb") as file:  # noqa: PTH123
        file.write(content if isinstance(content, bytes) else content.encode())
    return name


def read(*sources, **options):
    return list(read_documents(sources, **options))


def outline(items):
    return [item.text if isinstance(item, Document) else f"!{item.id}" for item in items]


@pytest.fixture
def pipe(monkeypatch):
    """The writing end of a real pipe that is standard input."""
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield writer


@pytest.mark.parametrize("kind", WRITERS)
def test_a_table_reads_alike_from_a_file_and_a_pipe_and_leaves_nothing_on_disk(
    kind, pipe, tmp_path, monkeypatch
):
    path = tmp_path / f"a.{kind}"
    WRITERS[kind](pd.DataFrame({"ID": range(7, 12), "Text": TEXTS}), path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    pipe.write(path.read_bytes())
    pipe.close()
    expected = [Document(str(number), text) for number, text in enumerate(TEXTS, 7)]
    assert read(path) == read("-", kind=kind) == expected
    assert list(tmp_path.iterdir()) == [path]
    assert not sys.stdin.closed


@pytest.mark.parametrize(("kind", "start"), [("jsonl", b'{"text": "a"}\n'), ("csv", b"text\na\n")])
def test_a_row_arrives_before_the_pipe_is_closed(pipe, kind, start):
    pipe.write(start)
    assert next(read_documents(["-"], kind=kind)).text == "a"


def test_standard_input_is_plain_text(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"text\nb")))
    assert read("-") == [Document("-", "text\nb")]


def test_a_folder_is_read_in_order_and_no_visible_file_is_passed_over(tmp_path):
    for name in ("b.TXT", "a/notes", "c.doc", ".hidden", ".git/x", "~$x.docx", "Thumbs.db"):
        saved(f"f/{name}", name)
    saved("f/empty.txt", "")
    (tmp_path / "f/a/loop").symlink_to(tmp_path / "f")
    (tmp_path / "f/gone.txt").symlink_to("nowhere")
    os.mkfifo("f/pipe")
    items = read("./f")
    assert outline(items) == ["a/notes", "b.TXT", "!./f/c.doc", "", "!./f/gone.txt", "!./f/pipe"]
    assert items[2].cause == "./f/c.doc: .doc files cannot be read; save it as .docx"


@pytest.mark.parametrize(
    ("source", "kind", "cause"),
    [("b.txt", None, "no file or folder"), ("f", None, "no files"), ("a.txt", "x", "unknown kind")],
)
def test_a_wrong_argument_is_an_error_before_any_document(source, kind, cause):
    saved("f/.hidden", "x")
    with pytest.raises(AigtError, match=cause):
        read_documents([saved("a.txt", "x"), source], kind=kind)


def test_ids_name_their_table_when_there_are_several():
    one, two = (saved(name, "id,who,essay\n1,Al,x\n,Bo,y\n") for name in ("a.csv", "b.csv"))
    assert [d.id for d in read(one, text="Essay")] == ["1", "a.csv:3"]
    assert [d.id for d in read(one, text="essay", id="who")] == ["Al", "Bo"]
    assert [d.id for d in read(one, two, text="essay")][::2] == ["a.csv#1", "b.csv#1"]
    assert "no column 'name'" in read(one, text="essay", id="name")[0].cause


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'text\none, two; three\n""\n\n"a\nb"\n', ["one, two; three", "", "a\nb"]),
        ("a.csv", "```csv\ntext\na\n```\n", ["a"]),
        ("a.csv", "id,type,body\n1,text,x\n2,text,y\n", ["!a.csv"]),
        ("a.csv", "id,text\n1,a\n2,b,c\n3,d\n", ["a", "!a.csv:3", "d"]),
        ("a.csv", 'id,text\n1,a\n2,"cut', ["a", "!a.csv"]),
        ("a.csv", "id,text\n", ["!a.csv"]),
        ("a.jsonl", '{"text":"a"}\n{"te\n{}\n{"text":"b"}', ["a", "!a.jsonl:2", "!a.jsonl:3", "b"]),
        ("a.jsonl", '{"id":"k","text":["x"]}\n{"text":null}', ["!k", ""]),
        ("a.json", '[{"text":NaN}, 5, {"text":"b"}, {"te', ["", "!a.json:2", "b", "!a.json"]),
        ("a.json", '[{"text":"a"} {"text":"b"}]', ["a", "!a.json"]),
        ("a.json", '{"text":"a"}\n{"text":"b"}\n', ["a", "b"]),
    ],
)
def test_good_rows_and_later_files_survive_a_fault(name, content, expected):
    assert outline(read(saved(name, content), saved("z.txt", "z"))) == [*expected, "z"]


def test_a_column_that_no_row_has_is_not_reported_for_every_row():
    items = read(saved("a.jsonl", '{"body": "x"}\n' * 1000))
    assert len(items) == tables.HEADER_WITHIN
    assert all("no column 'text'; the columns are 'body'" in item.cause for item in items)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("kind", ["txt", "md", "csv", "json", "jsonl"])
def test_another_encoding_is_named_and_never_misread(kind, encoding):
    word = "café" if encoding == "cp1252" else "tea"
    content = f'{{"text": "{word}"}}' if "json" in kind else f"text\n{word}\n"
    (item,) = read(saved(f"a.{kind}", content.encode(encoding)))
    assert "save the file as UTF-8" in item.cause


@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1), st.integers(65_400, 65_540))
def test_a_json_list_reads_alike_wherever_its_chunks_end(tmp_path_factory, texts, padding):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(" " * padding + json.dumps([{"n": 12.5, "text": text} for text in texts]))
    assert outline(read(path)) == texts


def test_every_visible_sheet_with_the_column_is_read():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    for title, cells in {"7a": ["a_x000D_\nb", "#REF!"], "7b": ["c"], "old": ["d"]}.items():
        sheet = book.create_sheet(title)
        for cell in ["text", *cells]:
            sheet.append([cell])
    sheet.sheet_state = "hidden"
    book.save("a.xlsx")
    assert read("a.xlsx") == [
        Document("a.xlsx[7a]:2", "a\r\nb"),
        Unreadable("a.xlsx[7a]:3", "a.xlsx[7a], row 3: the column 'text' holds the error #REF!"),
        Document("a.xlsx[7b]:2", "c"),
    ]


def test_what_is_past_a_limit_is_refused(monkeypatch):
    most = "x" * MAX_CHARACTERS
    assert outline(read(saved("a.csv", f"text\n{most}x\n{most}\n"))) == ["!a.csv:2", most]
    assert "1,000,000 characters" in read(saved("a.txt", most + "x"))[0].cause
    os.truncate(saved("a.pdf", "%PDF-"), 10**10)
    assert "100,000,000 bytes" in read("a.pdf")[0].cause
    monkeypatch.setattr(tables, "MAX_ROW", 100)
    assert "never ends" in read(saved("b.csv", 'text\n"' + "open\n" * 50))[0].cause
    monkeypatch.setattr(binary_tables, "MAX_WORKBOOK_BYTES", 100)
    openpyxl.Workbook().save("a.xlsx")
    assert "may unzip to 100 bytes" in read("a.xlsx")[0].cause


@pytest.mark.parametrize("kind", ["csv", "jsonl", "json", "parquet"])
def test_memory_does_not_grow_with_the_rows(kind):
    def peak(rows):
        WRITERS[kind](pd.DataFrame({"text": [f"{n:0200}" for n in range(rows)]}), f"a.{kind}")
        tracemalloc.start()
        try:
            assert sum(isinstance(d, Document) for d in read_documents([f"a.{kind}"])) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(10_000) < peak(1_000) + 500_000
