"""A user's labelled file, as people save it and as it goes wrong."""

import csv
import json
import math

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from generated_benchmarks import write_csv, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from aigt_plugin.corpora import FileSpec, Library, read_labelled
from aigt_plugin.errors import AigtError

TEXTS = ["NA", "null", "123", "1.50", "", " padded ", 'a, "b"\r\nc\rd\u2028e', "café 中文", "=1+1"]
WORDS = [("human", "ai")[number % 2] for number in range(len(TEXTS))]


def read(path, **options):
    return Library().open(FileSpec(path=str(path), **options))


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet"])
def test_every_kind_of_file_keeps_its_texts_as_written(tmp_path, suffix):
    frame, path = pd.DataFrame({"text": TEXTS, "label": WORDS}), tmp_path / f"rows.{suffix}"
    {
        "csv": lambda: frame.to_csv(path, index=False, lineterminator="\r\n"),
        "tsv": lambda: frame.to_csv(path, index=False, lineterminator="\r\n", sep="\t"),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True, force_ascii=False),
        "json": lambda: frame.to_json(path, orient="records"),
        "parquet": lambda: frame.to_parquet(path),
    }[suffix]()
    rows = read(path)
    assert [rows.texts[position] for position in reversed(range(len(rows)))] == TEXTS[::-1]
    assert rows.labels.tolist() == [int(word == "ai") for word in WORDS]


@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from('",\r\n')), min_size=1))
def test_any_text_survives_a_csv_file(tmp_path_factory, texts):
    texts = ["not empty", *texts]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    write_csv(path, ["text", "label"], [(text, "ai") for text in texts])
    assert list(read(path).texts) == texts


@pytest.mark.parametrize(
    "content",
    [
        '\ufefftext,label\r\n"a, é",human\r\nb,ai\r\n',
        'text,label\r"a, é",human\rb,ai',
        "sep=;\nText; Label \na, é;Human\nb;AI\n",
        'Essays of 2024\n\ntext,label,,\n"a, é",human,,\n,,,\n\nb,ai\n',
        'label, text\nhuman-written, "a, é"\nAI_generated, b\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    rows = read(saved(tmp_path, "rows.csv", content))
    assert (list(rows.texts), rows.labels.tolist()) == (["a, é", "b"], [0, 1])


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    frame, path = pd.DataFrame({"Text": ["NA", 7], "Label": ["human", "ai"]}), tmp_path / "a.xlsx"

    def save(**sheets):
        with pd.ExcelWriter(path, engine="openpyxl") as book:
            for name, sheet in sheets.items():
                sheet.to_excel(book, sheet_name=name, index=False, startrow=2)
        return path

    rows = read(save(notes=pd.DataFrame({"about": ["x"]}), essays=frame))
    assert (list(rows.texts), rows.labels.tolist()) == (["NA", "7"], [0, 1])
    with pytest.raises(AigtError, match="row 5: unknown label 'who'"):
        read(save(essays=frame.replace("ai", "who")))
    with pytest.raises(AigtError, match=r"\[train\] and .*\[test\] are both"):
        read(save(train=frame, test=frame))


def test_json_values_become_the_text_that_was_written(tmp_path):
    lines = [f'{{"text": {text}, "label": "ai"}}' for text in ("1.50", "null", r'"a\ud83d"')]
    rows = read(saved(tmp_path, "rows.jsonl", "\ufeff" + "\n\n".join(lines)))
    assert list(rows.texts) == ["1.50", "", "a?"]


def test_a_text_of_many_megabytes_is_read(tmp_path):
    csv.field_size_limit(131072)
    text = "long, long\n" * 500_000
    assert read(write_csv(tmp_path / "a.csv", ["text", "label"], [(text, "ai")])).texts[0] == text


@pytest.mark.parametrize(
    ("labels", "machine_label", "expected"),
    [
        ([0, 1, 1.0, "1E+00", "0,0"], 1, [0, 1, 1, 1, 0]),
        ([0, 1], "0", [1, 0]),
        ([True, False], True, [1, 0]),
        ([-1, 1], -1, [1, 0]),
        (["gpt-4", "claude", "student"], ["GPT-4", "claude"], [1, 1, 0]),
    ],
)
def test_the_machine_label_says_which_class_is_which(tmp_path, labels, machine_label, expected):
    path = write_jsonl(tmp_path / "a.jsonl", [{"essay": "x", "by": label} for label in labels])
    rows = read(path, text="essay", label="by", machine_label=machine_label)
    assert rows.labels.tolist() == expected


def test_a_facet_has_one_value_however_its_accents_are_stored(tmp_path):
    rows = read(saved(tmp_path, "a.csv", "text,label,domain\na,ai,caf\u00e9\nb,ai,cafe\u0301\n"))
    assert rows.facet("domain").tolist() == ["café", "café"]


def test_a_facet_that_only_later_records_have_is_kept(tmp_path):
    records = [{"text": "a", "label": "human"}, {"text": "b", "label": "ai", "generator": "x"}]
    rows = read(write_jsonl(tmp_path / "a.jsonl", records))
    assert rows.facets.to_dict("list") == {"generator": ["human", "x"]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "essay,label\nx,ai\n", "row 1: there is no column 'text'.*'essay', 'label'"),
        ("a.csv", "text,label,Text\nx,ai,y\n", "row 1: two columns are named 'text'"),
        ("a.csv", "text,label\nx,ai\ny,1\n", "row 3: unknown label '1'.*machine_label"),
        ("a.csv", "text,label\nx,\n", "row 2: the label is empty"),
        ("a.csv", "id,text,label\n7,x,ai\n8,y,ai\n7,z,ai\n", "row 4: duplicate id '7'.*row 2"),
        ("a.csv", "\n<!DOCTYPE html><html>Sign in", "HTML page"),
        ("a.parquet", "version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        ("a.csv", 'label,text\nai,x\nai,"cut\noff', "row 3: .*cut off"),
        ("a.csv", "text,label\nx,ai\ncut o", "row 3: 1 cells.*cut off"),
        ("a.csv", "label,text\nai,one, two\n", "row 2: 3 cells.*not in quotes"),
        ("a.csv", 'text,label\n"Hi" he said,ai\n', "row 2: a quotation mark"),
        ("a.csv", "text,label\nx,ai\ncafé,ai\n".encode("cp1252"), "line 3: .*save.*UTF-8"),
        ("a.csv", "text,label\nx,ai\n".encode("utf-16"), "save.*UTF-8"),
        ("a.csv", "text,label\n", "has no rows"),
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n,ai\n ,human\n", "'text' is empty in every row"),
        ("a.jsonl", '{"text": "x", "label": "ai"}\n{"text": "cu', "row 2: .*cut off"),
        ("a.jsonl", '{"text": "x", "label": "ai"}\n{"label": "ai"}', "row 2: .*no column 'text'"),
        ("a.jsonl", '{"text": ["x"], "label": "ai"}', "row 1: expected one value"),
        ("a.jsonl", "[1, 2]", "row 1: a row must be one JSON object"),
        ("a.json", '[{"text": "x", "label": "ai"}, {"te', "row 2: .*cut off"),
        ("a.parquet", "PAR1 and no more", "cut off or damaged"),
        ("a.xlsx", "PK", "damaged"),
        ("a.ods", "PK", r"must end in \.csv"),
    ],
)
def test_a_faulty_file_is_named_with_its_row_and_cause(tmp_path, name, content, cause):
    with pytest.raises(AigtError, match=f"{name}.*{cause}"):
        read(saved(tmp_path, name, content))


@pytest.mark.parametrize("labels", [["1", "0", "2"], ["0", "2"], ["1", "human", "unsure"]])
def test_only_one_value_can_mean_human(tmp_path, labels):
    path = write_csv(tmp_path / "a.csv", ["text", "label"], [("x", label) for label in labels])
    with pytest.raises(AigtError, match="cannot both mean human"):
        read(path, machine_label="1")


def test_a_file_may_be_edited_or_deleted_once_it_is_read(tmp_path):
    rows = read(path := saved(tmp_path, "a.csv", "text,label\nfirst,ai\n"))
    saved(tmp_path, "a.csv", "text,label\nanother text,ai\n")
    assert rows.texts[0] == "first"
    path.unlink()
    assert rows.texts[0] == "first"


def test_parquet_values_become_the_text_that_json_would_hold(tmp_path):
    columns = {"text": [1.5, math.nan, 1e-5], "label": [True, False, True], "id": [7, None, 9]}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    rows = Library().open(FileSpec(path="a.parquet", machine_label=True), base=tmp_path)
    assert (list(rows.texts), rows.labels.tolist()) == (["1.5", "", "1e-05"], [1, 0, 1])
    assert list(rows.ids) == ["a.parquet#7", "a.parquet:2", "a.parquet#9"]


def test_validation_rows_are_a_fifth_of_each_class_and_share_no_text_with_training(tmp_path):
    records = [(f"text {n}", "human" if n < 10 else "ai") for n in range(50)] * 2
    path = write_csv(tmp_path / "a.csv", ["text", "label"], records)
    stage = read_labelled(path, seed=0)
    assert sorted(stage.valid.labels) == [0] * 4 + [1] * 16
    assert len(stage.train) == 80
    assert not set(stage.train.texts) & set(stage.valid.texts)
    assert list(read_labelled(path, seed=0).valid.ids) == list(stage.valid.ids)
    assert list(read_labelled(path, seed=1).valid.ids) != list(stage.valid.ids)
    assert str(tmp_path) not in json.dumps(stage.train.provenance)
