"""What is cached starts without a request, and what is not is fetched or refused in one line."""

import lm_eval
import pytest
import tiny
import tiny_baselines
import torch
from huggingface_hub import constants
from loopback import REVISION, repository, serving
from running import evaluate, provenance
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM
from transformers import AutoModelForSequenceClassification as Classifier

from aigt_plugin import AigtError, Scorer
from aigt_plugin.corpora.sources import FileSpec, locate
from aigt_plugin.detectors.model_based.pretrained import Checkpoint
from aigt_plugin.engine import Backbone
from aigt_plugin.hub import hub_file

RANK = {"detectors": "rank", "train_limit": 0}
FAULTS = pytest.mark.parametrize("fault", [503, "drop"])


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
    with serving(repository("lab/model", tiny_model), monkeypatch) as server:
        yield server
        assert not constants.HF_HUB_OFFLINE


def again(hub, load):
    """The results of `load` from the hub and then from the cache, which must ask nothing."""
    downloaded = load()
    assert hub.asked
    hub.asked.clear()
    hub.fault = "drop"
    cached = load()
    assert hub.asked == []
    return downloaded, cached


def save_adapter(folder, base):
    import peft

    config = peft.LoraConfig(target_modules=["c_attn"], fan_in_fan_out=True)
    model = peft.get_peft_model(AutoModelForCausalLM.from_pretrained(base), config)
    model.peft_config["default"].base_model_name_or_path = "lab/model"
    model.save_pretrained(folder, save_embedding_layers=False)
    return folder


def forget(tmp_path, *filenames):
    for filename in filenames:
        (tmp_path / "hub/models--lab--model/snapshots" / REVISION / filename).unlink()


def test_a_cached_file_is_not_asked_for(hub):
    paths = again(hub, lambda: hub_file("lab/model", "config.json"))
    assert paths[1].read_bytes() == hub.files["/lab/model/resolve/main/config.json"]


def test_a_cached_benchmark_file_is_not_asked_for(hub):
    hub.files["/datasets/lab/texts/resolve/main/a.csv"] = b"text,label\n"
    file = FileSpec(hub={"repo": "lab/texts", "file": "a.csv"})
    assert again(hub, lambda: locate(file, None))[1].read_bytes() == b"text,label\n"


def test_a_cached_backbone_and_second_model_ask_nothing(hub, tmp_path):
    hub.files |= repository("lab/second", tiny.save(tmp_path / "second", seed=1))
    options = {"detectors": "binoculars", "second_model": "lab/second", "device": "cpu"}
    downloaded, cached = again(hub, lambda: Scorer("lab/model", **options).score(tiny.TEXTS[:2]))
    assert list(downloaded["binoculars"]) == list(cached["binoculars"])


@pytest.mark.parametrize(("own_tokenizer", "size"), [(True, 300), (False, tiny.VOCABULARY)])
def test_a_cached_adapter_asks_nothing(own_tokenizer, size, hub, tiny_model, tmp_path):
    folder = save_adapter(tmp_path / "adapter", tiny_model)
    if own_tokenizer:
        tiny.tokenizer(size=size).save_pretrained(folder)
    hub.files |= repository("lab/adapter", folder)
    for backbone in again(hub, lambda: Backbone.load("lab/adapter", device="cpu")):
        assert (backbone.name, backbone.revision) == ("lab/adapter", REVISION)
        assert len(backbone.tokenizer) == size


@pytest.mark.parametrize(
    ("save", "kind"),
    [(tiny_baselines.encoder, Classifier), (tiny_baselines.filler, AutoModelForSeq2SeqLM)],
)
def test_a_cached_baseline_asks_nothing(save, kind, hub, tmp_path):
    hub.files |= repository("lab/baseline", save(tmp_path / "baseline"))

    def load():
        checkpoint = Checkpoint("lab/baseline", "model")
        return checkpoint.revision, checkpoint.load(kind, torch.device("cpu")).state_dict()

    revision, weights = again(hub, load)[1]
    assert revision == REVISION
    torch.testing.assert_close(weights, kind.from_pretrained(tmp_path / "baseline").state_dict())


def test_lm_eval_asks_nothing_for_our_tasks(hub, generated_data, tiny_model, tmp_path):
    hub.files |= repository("lab/adapter", save_adapter(tmp_path / "adapter", tiny_model))
    arguments = {"pretrained": "lab/model", "peft": "lab/adapter"}
    runs = again(hub, lambda: evaluate("hf", ["mage_tb7"], RANK, model_args=arguments, limit=4))
    for results in runs:
        assert results["config"]["model_sha"] == results["config"]["peft_sha"] == REVISION
        assert provenance(results, "mage_tb7")["revision"] == REVISION


def test_lm_eval_still_asks_for_other_peoples_runs(hub, generated_data):
    evaluate("lab/model", ["mage_tb7"], RANK, limit=4)
    hub.asked.clear()
    lm_eval.api.registry.get_model("hf")("lab/model", device="cpu")
    assert hub.asked


@pytest.mark.parametrize(
    "lost",
    [
        ["model.safetensors"],
        ["config.json"],
        ["tokenizer.json"],
        ["tokenizer_config.json"],
        ["tokenizer.json", "tokenizer_config.json"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("through_lm_eval", [False, True])
def test_a_partly_cached_model_gets_the_rest(lost, through_lm_eval, hub, generated_data, tmp_path):
    def load():
        if through_lm_eval:
            return evaluate("lab/model", ["mage_tb7"], RANK, limit=4)["results"]
        return Backbone.load("lab/model", device="cpu").encode(tiny.TEXTS, 64)

    whole = load()
    forget(tmp_path, *lost)
    hub.asked.clear()
    assert load() == whole
    assert set(lost) <= {path.rpartition("/")[2] for path in hub.asked}


@FAULTS
@pytest.mark.parametrize(
    "load",
    [
        lambda: hub_file("lab/model", "config.json"),
        lambda: Backbone.load("lab/model", device="cpu"),
        lambda: Checkpoint("lab/model", "classifier.model"),
        lambda: evaluate("lab/model", ["mage_tb7"], RANK),
    ],
    ids=["file", "backbone", "baseline", "lm-eval"],
)
def test_an_uncached_model_and_a_broken_hub_give_one_line(load, fault, hub):
    hub.fault = fault
    with pytest.raises(AigtError, match=r"\A.*lab/model.*: .+\Z"):
        load()
