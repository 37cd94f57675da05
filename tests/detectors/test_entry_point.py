"""The package that docs/adding-a-detector.md shows."""

import re
import sys
import tomllib

import evaluate
import pytest
import tiny
import tiny_baselines
from documented import FILES, PAGE

from aigt_plugin import Scorer
from aigt_plugin.detectors import catalog
from aigt_plugin.errors import AigtError

MODULE = FILES["top1.py"]
(PROJECT,) = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """The page's package, as pip would leave it, and two entry points that are wrong."""
    project = tomllib.loads(PROJECT)["project"]
    ((group, points),) = project["entry-points"].items()
    module = next(iter(points.values())).partition(":")[0]
    points |= {"temptest": points["top1_share"], "undecorated": "math:sqrt"}
    info = tmp_path / "site" / f"{module}-{project['version']}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    lines = [f"[{group}]", *(f"{name} = {value}" for name, value in points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    (info.parent / f"{module}.py").write_text(MODULE)
    monkeypatch.syspath_prepend(info.parent)
    catalog._added.cache_clear()
    yield
    catalog._added.cache_clear()
    sys.modules.pop(module, None)


def test_the_package_takes_under_20_lines():
    assert len((MODULE + PROJECT).splitlines()) < 20


def test_its_name_alone_gives_the_formulas_value(tiny_model):
    ids = tiny.tokenizer()(
        "The ferry waited until the fog had lifted.", return_tensors="pt"
    ).input_ids
    model = tiny.model()
    greedy = model.generate(ids, max_new_tokens=12, do_sample=False, pad_token_id=0)
    text = tiny.tokenizer().decode(greedy[0])
    ids = tiny.tokenizer()(text, return_tensors="pt").input_ids
    share = float((model(ids).logits[0, :-1].argmax(-1) == ids[0, 1:]).double().mean())
    out = evaluate.load("aigt/top1_share").compute(
        predictions=[text], model_id=tiny_model, precision="float32"
    )
    assert share > 0 and out["scores"] == pytest.approx([share])
    assert Scorer(tiny_model, detectors="top1_share").score([text])["top1_share"] == out["scores"]


def test_it_runs_in_a_task(tiny_model, tmp_path):
    results = tiny_baselines.run_task(tmp_path, tiny_model, {"detectors": ["top1_share"]})
    texts, labels = tiny_baselines.labelled(60, seed=1)
    out = evaluate.load("aigt/top1_share").compute(
        predictions=[f"{text} {text} {text}" for text in texts],
        references=labels,
        model_id=tiny_model,
    )
    assert results["top1_share/auroc"] == pytest.approx(out["auroc"])


def test_a_package_cannot_take_a_built_in_name():
    assert catalog.detector_class("temptest").__module__.startswith("aigt_plugin.")


def test_an_entry_point_that_is_no_detector_is_refused(tiny_model):
    with pytest.raises(AigtError, match="math:sqrt is not a detector"):
        Scorer(tiny_model, detectors="undecorated")
