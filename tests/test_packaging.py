import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_built_from_the_sdist_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    bundled = site / "aigt_plugin" / "_bundled"
    for name, parent in (("aigt_plugin", site), ("tasks", bundled), ("metrics", bundled)):
        ours, shipped = (
            {path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix != ".pyc"}
            for folder in (ROOT / name, parent / name)
        )
        assert ours - shipped <= {Path("harness/aigt_plugin.start"), Path("harness/hook.py")}
    assert (site / "aigt_plugin.start").is_file()

    # -S and PYTHONPATH give the dependencies without the development install's own hook.
    code = """
import site; site.addsitedir("site")
from lm_eval.tasks import TaskManager
print(TaskManager().task_index["mage_tb7"].yaml_path)
"""
    paths = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    done = subprocess.run(
        [sys.executable, "-S", "-c", code],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
        check=True,
    )
    assert Path(done.stdout.strip()).is_relative_to(site.resolve())
