import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import aigt_plugin.harness

HARNESS = Path(aigt_plugin.harness.__file__).parent


def python(code, *flags, cwd=None, **environment):
    command = [sys.executable, *flags, "-c", code]
    env = os.environ | environment
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done


HOOKED = "import sys; print(any('aigt' in type(f).__module__ for f in sys.meta_path))"


def test_the_installed_hook_is_this_checkouts():
    installed = Path(importlib.util.find_spec("aigt_plugin_hook").origin)
    assert installed.read_text() == (HARNESS / "hook.py").read_text(), (
        "Even an editable install copies the hook. Install the package again."
    )


def test_start_up_loads_nothing_but_the_hook():
    loaded = python("import sys; print(*sorted(sys.modules))").stdout.split()
    ours = [name for name in loaded if name.startswith("aigt")]
    assert ours == ["aigt_plugin_hook"]
    assert not {"torch", "numpy", "pydantic"} & set(loaded)


@pytest.mark.parametrize(("switch", "hooked"), [("", "True"), ("1", "False")])
def test_the_hook_can_be_switched_off(switch, hooked):
    assert python(HOOKED, AIGT_NO_HOOKS=switch).stdout.strip() == hooked


def test_a_hook_whose_package_has_gone_is_silent(tmp_path):
    shutil.copy(HARNESS / "aigt_plugin.start", tmp_path)
    shutil.copy(HARNESS / "hook.py", tmp_path / "aigt_plugin_hook.py")
    done = python(f"import site; site.addsitedir('.'); {HOOKED}", "-S", cwd=tmp_path)
    assert (done.stdout.strip(), done.stderr) == ("True", "")


def test_a_host_that_has_changed_still_imports(tmp_path):
    (tmp_path / "evaluate").mkdir()
    (tmp_path / "evaluate" / "__init__.py").touch()
    (tmp_path / "evaluate" / "loading.py").write_text("works = 'yes'")
    done = python("from evaluate.loading import works; print(works)", cwd=tmp_path)
    assert done.stdout == "yes\n" and "could not extend evaluate.loading" in done.stderr


def test_both_hosts_find_us_with_no_import_and_no_network(tmp_path, tiny_model):
    code = f"""
import evaluate
from lm_eval.tasks import TaskManager
tasks = TaskManager().all_tasks
out = evaluate.load("aigt/temptest").compute(predictions=["a b c"], model_id={tiny_model!r})
print("mage_tb7" in tasks, "hellaswag" in tasks, out["n_tokens"])
"""
    offline = {"HF_HUB_OFFLINE": "1", "HF_EVALUATE_OFFLINE": "1"}
    assert python(code, cwd=tmp_path, **offline).stdout == "True True [2]\n"
