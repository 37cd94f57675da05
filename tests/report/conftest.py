"""Real lm-eval output from tiny models, so that these tests fail if its format drifts."""

import json
import random
import shutil

import pytest
import yaml
from generated_benchmarks import HUMAN_WORDS, MACHINE_WORDS, write_benchmarks, write_csv

from aigt_plugin.locations import bundled

MARKUP = "<script>alert(1)</script> $x^$ | *b*"

USERS_DETECTORS = """
from aigt_plugin import detector
from aigt_plugin.detectors.base import Decomposition

@detector(machine_is="low", needs=["entropy"])
def spread(tokens):
    return tokens.entropy.mean()

@detector(machine_is="high", needs=["log_prob", "entropy"], threshold=-9)
def mine(tokens, weight: float = 0.5, pool: str = "mean"):
    pooled = tokens.log_prob.mean() if pool == "mean" else tokens.log_prob.min()
    return pooled - weight * tokens.entropy.mean()

mine.decomposition = Decomposition(
    "spread", "Entropy", "Pooled log-probability", lambda settings: settings["mine"]["weight"]
)
"""


def write_own_tasks(folder):
    chance, rows = random.Random(0), []
    for number in range(120):
        machine = number % 2
        words = HUMAN_WORDS + MACHINE_WORDS * (2 if machine else 1)
        text = " ".join(chance.choices(words, k=chance.randint(4, 16) + 8 * machine))
        rows.append((text, "ai" if machine else "human", ("law", "art", MARKUP)[number % 3]))
    rows.append(("", "human", "law"))
    write_csv(folder / "essays.csv", ("text", "label", "domain"), rows)
    published = [{"system": "Their system", "source": "A paper", "figures": {"auroc": 0.6543}}]
    sweep = {"temperature": [0.7, 0.9], "lengths": [5, 10]}
    for name, more in {
        "essays": {"published": published, "report": {"measures": ["auroc", "recall_at_1fpr"]}},
        "subjects": {"leave_one_out": "domain", "report": {"measures": ["recall_at_1fpr"]}},
        "sliced": {"report": {"measures": [], "slices": "domain", "slice_measures": ["auroc"]}},
        "sweep": {"settings": sweep},
    }.items():
        task = {"task": name, "files": {"essays": "essays.csv"}, **more}
        declared = "class: !function aigt_plugin.harness.task.DetectionTask\n"
        (folder / f"{name}.yaml").write_text(declared + yaml.safe_dump(task))
    (folder / "mine.py").write_text(USERS_DETECTORS)
    scores = [(f"essays.csv:{row + 1}", row % 2 + row % 7) for row in range(len(rows))]
    write_csv(folder / "vendor.csv", ("id", "score"), scores)


@pytest.fixture(scope="session")
def outputs(tmp_path_factory, tiny_model):
    """`first` has every task. `second` has `essays` on another backbone, then a sample of it.

    `users` sweeps over a user's detector, and `vendor` has a file of scores. Both are then deleted.
    """
    import lm_eval
    import tiny
    from lm_eval.loggers import EvaluationTracker
    from lm_eval.tasks import TaskManager

    root = tmp_path_factory.mktemp("report")
    write_own_tasks(root / "tasks")
    other = tiny.save(root / "other <b>model", seed=1)

    def run(folder, model, tasks, limit=None, **settings):
        tracker = EvaluationTracker(output_path=str(root / folder))
        manager = TaskManager(
            include_path=[str(bundled("tasks")), str(root / "tasks")],
            include_defaults=False,
            metadata={"aigt": {"detectors": ["temptest", "log_likelihood", "log_rank"]} | settings},
        )
        results = lm_eval.simple_evaluate(
            model="hf",
            model_args={"pretrained": model},
            device="cpu",
            tasks=tasks,
            limit=limit,
            task_manager=manager,
            evaluation_tracker=tracker,
        )
        samples = results.pop("samples")
        tracker.save_results_aggregated(results, samples)
        for name in results["configs"]:
            tracker.save_results_samples(name, samples[name])

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AIGT_DATA_DIR", str(write_benchmarks(root / "data")))
        patch.setenv("AIGT_CACHE_DIR", str(root / "cache"))
        patch.setenv("HF_DATASETS_OFFLINE", "1")
        # It runs `pip list`, which takes longer than the tasks.
        patch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
        tested = root / "data" / "mage" / "test.csv"
        kept = [line for line in tested.read_text().splitlines() if ",yelp_" not in line]
        tested.write_text("\n".join(kept))
        own = ["essays", "subjects", "sliced", "sweep"]
        run("first", tiny_model, [*own, "mage_tb6", "mage_tb7", "raid"])
        run("second", other, ["essays"])
        run("second", other, ["essays"], limit=40)
        code, scores = root / "tasks" / "mine.py", root / "tasks" / "vendor.csv"
        parameters = {"weight": [0.25, 0.6, 2], "pool": ["mean", "min: a/b@c"]}
        detectors = [f"{code}:mine", f"{code}:spread"]
        run("users", tiny_model, ["essays"], detectors=detectors, mine=parameters)
        run("vendor", tiny_model, ["essays"], detectors=[str(scores)])
        code.unlink()
        scores.unlink()
    return root


class Copy:
    """One run's files, for a test to change."""

    def __init__(self, folder):
        self.folder = folder
        (self.results,) = folder.rglob("results_*.json")
        self.content = json.loads(self.results.read_text())

    def save(self):
        self.results.write_text(json.dumps(self.content, indent=2))

    def samples(self, task):
        (path,) = self.folder.rglob(f"samples_{task}_2*.jsonl")
        return path

    def docs(self, task):
        return [json.loads(line)["doc"] for line in self.samples(task).read_text().splitlines()]

    def provenance(self, task):
        return self.content["configs"][task]["metadata"]["aigt"]


@pytest.fixture
def first(outputs, tmp_path):
    return Copy(shutil.copytree(outputs / "first", tmp_path / "first"))


@pytest.fixture
def users(outputs, tmp_path):
    return Copy(shutil.copytree(outputs / "users", tmp_path / "users"))


@pytest.fixture
def vendor(outputs, tmp_path):
    return Copy(shutil.copytree(outputs / "vendor", tmp_path / "vendor"))
