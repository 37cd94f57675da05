"""The benchmarks' own formats, on real files where there are some."""

import csv
import hashlib
import json
from collections import Counter

import pytest
from generated_benchmarks import RAID_COLUMNS, write_csv, write_jsonl

from aigt_plugin.corpora import FileSpec, Library, Rows, read_unlabelled
from aigt_plugin.errors import AigtError


def read(path, format, **options):
    return Library().open(FileSpec(path=str(path), format=format, **options))


def csv_records(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_mage_labels_are_turned_so_that_one_is_machine(tmp_path):
    sources = [
        (1, "sci_gen_human"),
        (0, "sci_gen_machine_continuation_13B"),
        (0, "wp_machine_continuation_opt_13b"),
        (0, "wp_machine_continuation_GLM130B"),
        (0, "cmv_machine_topical_gpt-3.5-trubo"),
        (0, "cnn_human_para"),
        (0, "cnn_gpt4_para"),
    ]
    path = write_csv(tmp_path / "a.csv", ["text", "label", "src"], [("x", *s) for s in sources])
    rows = read(path, "mage")
    assert rows.labels.tolist() == [0, 1, 1, 1, 1, 1, 1]
    assert rows.facets[["domain", "generator", "family", "attack"]].to_numpy().tolist() == [
        ["sci_gen", "human", "human", "none"],
        ["sci_gen", "13B", "llama", "none"],
        ["wp", "opt_13b", "opt", "none"],
        ["wp", "GLM130B", "glm", "none"],
        ["cmv", "gpt-3.5-trubo", "openai", "none"],
        ["cnn", "paraphrased_human", "paraphrased_human", "paraphrase"],
        ["cnn", "gpt4", "openai", "paraphrase"],
    ]


@pytest.mark.parametrize(
    ("label", "src", "cause"),
    [(0, "wp_human", "contradicts"), (2, "wp_human", "unknown label"), (0, "wp", "unknown src")],
)
def test_a_mage_row_that_breaks_the_format_is_refused(tmp_path, label, src, cause):
    path = write_csv(tmp_path / "a.csv", ["text", "label", "src"], [("x", label, src)])
    with pytest.raises(AigtError, match=f"a.csv, row 2: .*{cause}"):
        read(path, "mage")


def test_m4_trusts_the_label_and_not_the_model(shared_data):
    rows = read(shared_data / "m4/SubtaskA_multilingual.jsonl", "m4")
    german = rows.take(rows.facets["language"] == "german")
    authors = Counter(zip(german.labels, german.facets["generator"], strict=True))
    assert authors == {(0, "human"): 100, (1, "llama2"): 100}


def test_m4_rows_get_ids_of_their_own(shared_data):
    assert len(set(read(shared_data / "m4/official_human_rows.jsonl", "m4").ids)) == 999


def test_the_paired_release_of_m4_is_named(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"human_text": "a", "machine_text": "b"}])
    with pytest.raises(AigtError, match=r"paired release of M4.*not M4GT-Bench"):
        read(path, "m4")


def test_raid_rows_equal_a_plain_reading(shared_data):
    path = shared_data / "raid/extra_none.csv"
    rows, records = read(path, "raid"), csv_records(path)
    assert list(zip(rows.ids, rows.texts, rows.labels, strict=True)) == [
        (record["id"], record["generation"], record["model"] != "human") for record in records
    ]
    for facet, column in {"penalty": "repetition_penalty", "source_id": "source_id"}.items():
        assert rows.facets[facet].tolist() == [record[column] for record in records]


def test_the_hidden_test_set_gives_ids_and_texts(shared_data):
    path = shared_data / "raid/test_none.csv"
    rows = read_unlabelled(FileSpec(path=str(path), format="raid"), Library())
    assert dict(zip(rows.ids, rows.texts, strict=True)) == {
        record["id"]: record["generation"] for record in csv_records(path)
    }
    with pytest.raises(AigtError, match="no column 'model'"):
        read(path, "raid")


def test_an_id_in_two_joined_files_is_refused(tmp_path):
    row = ("same", "", "", "human", "", "", "none", "news", "", "", "x")
    parts = [read(write_csv(tmp_path / f"{n}.csv", RAID_COLUMNS, [row]), "raid") for n in "ab"]
    with pytest.raises(AigtError, match="'same' occurs twice"):
        Rows.join(parts)


def test_each_pair_gives_a_human_row_and_a_machine_row(shared_data):
    path = shared_data / "fastdetect/xsum_gpt-3.5-turbo.raw_data.json"
    rows, pairs = read(path, "pairs"), json.loads(path.read_text())
    assert rows.texts[::2] == pairs["original"]
    assert rows.texts[1::2] == pairs["sampled"]
    assert rows.labels.tolist() == [0, 1] * len(pairs["original"])
    assert rows.facets.loc[2:3, ["domain", "generator", "pair"]].to_numpy().tolist() == [
        ["xsum", "human", "1"],
        ["xsum", "gpt-3.5-turbo", "1"],
    ]


def test_toefl_labels_come_from_the_kind_and_not_the_folder(shared_data):
    sets = {"TOEFL_real_91": 0, "TOEFL_gpt4polished_91": 1}
    rows = Rows.join([read(shared_data / f"toefl/Human_Data/{s}/data.json", "toefl") for s in sets])
    found = Counter(zip(rows.facets["set"], rows.labels, strict=True))
    assert found == dict.fromkeys(sets.items(), 91)
    assert (len(set(rows.ids)), rows.provenance["rows_in_file"]) == (182, 182)


def test_another_row_count_or_hash_is_unofficial_but_read(tmp_path):
    path = write_csv(tmp_path / "a.csv", ["text", "label", "src"], [("x", 1, "wp_human")])
    right = hashlib.sha256(path.read_bytes()).hexdigest()
    checks = [(1, right), (1, None), (2, right), (1, "0" * 64), (None, "0" * 64)]
    found = [read(path, "mage", rows=n, sha256=h).provenance["official"] for n, h in checks]
    assert found == [True, True, False, False, False]
