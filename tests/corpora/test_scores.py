"""A file of scores, as programs and spreadsheets write it."""

import math

import pandas as pd
import pytest

from aigt_plugin.corpora import read_scores
from aigt_plugin.errors import AigtError


def read(folder, content, name="scores.csv"):
    (folder / name).write_text(content, encoding="utf-8")
    return read_scores(folder / name)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("ids", "expected"),
    [(["a.csv:1", "NA", "007"], ["a.csv:1", "NA", "007"]), ([17.0, 2.0, 30.0], ["17", "2", "30"])],
)
def test_every_kind_of_table_gives_the_same_scores(tmp_path, suffix, ids, expected):
    scores, path = [-0.123456789, math.nan, 1e-5], tmp_path / f"scores.{suffix}"
    frame = pd.DataFrame({"note": "x", "ID": ids, "Score": scores})
    {
        "csv": lambda: frame.to_csv(path),
        "tsv": lambda: frame.to_csv(path, sep="\t", decimal=",", float_format="%.9f"),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "json": lambda: frame.to_json(path, orient="records"),
        "parquet": lambda: frame.to_parquet(path),
        "xlsx": lambda: frame.to_excel(path),
    }[suffix]()
    assert read_scores(path) == pytest.approx(
        dict(zip(expected, scores, strict=True)), rel=0, abs=0, nan_ok=True
    )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0,5", "1,234", "-2", "1,5E-05"], [0.5, 1.234, -2, 1.5e-5]),
        (["1E-05", " +.5 ", "−3."], [1e-5, 0.5, -3]),
        (["85%", "12.5 %"], [0.85, 0.125]),
        (["", "NaN", "NA", "null", "#N/A", "None"], [math.nan] * 6),
    ],
)
def test_numbers_as_spreadsheets_write_them(tmp_path, cells, expected):
    rows = "".join(f"r{number};{cell}\n" for number, cell in enumerate(cells))
    scores = read(tmp_path, f"Scores\n\nid;score\n{rows}")
    assert list(scores.values()) == pytest.approx(expected, nan_ok=True)


def test_an_id_may_repeat_with_its_score(tmp_path):
    scores = read(tmp_path, "id,score\na,0.5\nb,\na,.50\nb,NA\n")
    assert scores == pytest.approx({"a": 0.5, "b": math.nan}, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("s.csv", "id,score\n17,1\n17.0,2\n", "row 3: the id '17' has .*2.0.* 1.0 in row 2"),
        ("s.csv", "id,score\na,1\na,\n", "row 3: the id 'a'"),
        ("s.csv", "id,score\n ,1\n", "row 2: the id is empty"),
        ("s.csv", "id,score\n1.23457E+11,1\n", "row 2: a spreadsheet has rounded"),
        ("s.csv", "id,score\na,high\n", "row 2: the score 'high' is not a number"),
        ("s.csv", "id,score\na,1_0\n", "row 2: .*not a number"),
        ("s.csv", "id;score\na;1.234,5\n", "row 2: .*not a number"),
        ("s.csv", "id,score\na,-inf\n", "row 2: .*infinite"),
        ("s.csv", "id,score\na,1e999\n", "row 2: .*infinite"),
        ("s.csv", 'id,score\na,5\nb,"1,234"\n', "row 3: .*decimals or thousands"),
        ("s.csv", "id;score\na;1.234\nb;0,5\n", "row 3: .*row 2 has a point"),
        ("s.csv", "id,score\na,0,5\n", "row 2: 3 cells"),
        ("s.csv", "id,prob\na,1\n", "no column 'score'.*'prob'"),
        ("s.csv", "id,score\n", "has no rows"),
        ("s.jsonl", '{"id": "a", "score": -Infinity}', "row 1: .*infinite"),
        ("s.jsonl", '{"id": "a", "score": true}', "row 1: .*not a number"),
        ("s.jsonl", '{"id": "a", "score": [1]}', "row 1: expected one value"),
        ("s.jsonl", '{"id": "a", "score": 1}\n{"id": "b"}', "row 2: .*no column 'score'"),
    ],
)
def test_a_faulty_file_is_named_with_its_row_and_cause(tmp_path, name, content, cause):
    with pytest.raises(AigtError, match=f"{name}.*{cause}"):
        read(tmp_path, content, name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(AigtError, match=r"no file at .*vendor\.csv"):
        read_scores(tmp_path / "vendor.csv")
