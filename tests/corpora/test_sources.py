"""Downloads, from a server on loopback."""

import pytest
from loopback import REVISION, serving

from aigt_plugin.corpora import FileSpec, Library
from aigt_plugin.errors import AigtError

TABLE = b"text,label\n" + b"remote,ai\n" * 100
HUB_PATH = f"/datasets/lab/essays/resolve/{REVISION}/rows.csv"


@pytest.fixture
def server(monkeypatch):
    with serving({HUB_PATH: TABLE}, monkeypatch) as server:
        yield server


@pytest.fixture(params=["hub", "url"])
def remote(request, server):
    sources = {
        "hub": {"repo": "lab/essays", "file": "rows.csv", "revision": REVISION},
        "url": server.url + HUB_PATH,
    }
    return FileSpec(path="essays/rows.csv", **{request.param: sources[request.param]})


def test_a_file_is_downloaded_once_and_then_works_offline(server, remote, monkeypatch):
    assert list(Library().open(remote).texts) == ["remote"] * 100
    server.asked.clear()
    assert len(Library().open(remote)) == 100
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    assert len(Library().open(remote)) == 100
    assert server.asked == []


def test_the_data_folder_comes_before_any_download(server, remote, tmp_path, monkeypatch):
    (tmp_path / "essays").mkdir()
    (tmp_path / "essays/rows.csv").write_text("text,label\nlocal,ai\n")
    monkeypatch.setenv("AIGT_DATA_DIR", str(tmp_path))
    assert list(Library().open(remote).texts) == ["local"]
    assert server.asked == []


def test_a_cut_off_transfer_is_never_taken_for_the_file(server, remote):
    server.cut_at = 511  # at the end of a row, so that what arrives is a valid table
    with pytest.raises(AigtError, match=r"could not download essays/rows\.csv"):
        Library().open(remote)
    server.cut_at = None
    assert len(Library().open(remote)) == 100


def test_a_missing_file_is_named_with_where_to_get_and_put_it(
    server, remote, tmp_path, monkeypatch
):
    server.files.clear()
    monkeypatch.setenv("AIGT_DATA_DIR", str(tmp_path))
    with pytest.raises(AigtError) as raised:
        Library().open(remote)
    assert HUB_PATH in server.asked
    assert str(raised.value).endswith(f"{HUB_PATH}, then save it as {tmp_path}/essays/rows.csv")


def test_offline_nothing_is_asked_for(server, remote, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    with pytest.raises(AigtError, match=r"HF_DATASETS_OFFLINE is set.*set AIGT_DATA_DIR"):
        Library().open(remote)
    assert server.asked == []


def test_a_web_page_in_place_of_the_data_is_not_kept(server):
    file = FileSpec(url=f"{server.url}/rows.csv")
    server.files["/rows.csv"] = b"<html>Quota exceeded</html>"
    with pytest.raises(AigtError, match="HTML page"):
        Library().open(file)
    server.files["/rows.csv"] = TABLE
    assert len(Library().open(file)) == 100


def test_a_toefl_set_brings_its_label_file(server):
    server.files["/real/data.json"] = b'[{"document": "essay"}]'
    server.files["/real/name.json"] = b'{"kind": "Human-Written", "model": "Human"}'
    rows = Library().open(FileSpec(url=f"{server.url}/real/data.json", format="toefl"))
    assert (list(rows.texts), rows.labels[0], rows.facets["set"][0]) == (["essay"], 0, "real")
