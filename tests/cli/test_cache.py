from typer.testing import CliRunner

from aigt_plugin.cache import CacheEntry
from aigt_plugin.cli.cache import app
from aigt_plugin.locations import cache_dir


def test_what_an_older_version_left_is_listed_and_removed():
    entry = CacheEntry(cache_dir(), "generated", "continuations", "model")
    entry.write_json("text", [1, 2])
    former = [cache_dir() / "encoders" / "0123abc", cache_dir() / "generated" / "4567def"]
    for folder in former:
        folder.mkdir(parents=True)
        (folder / "record.json").write_text("{}")
    listed = CliRunner().invoke(app).output
    for name in ("encoders/0123abc", "generated/4567def", f"generated/{entry.folder.name}"):
        assert name in listed

    CliRunner().invoke(app, ["remove", "encoders", "generated/4567def", "--yes"])
    assert not any(folder.exists() for folder in former) and entry.read_json("text") == [1, 2]
