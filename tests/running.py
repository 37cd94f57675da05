"""lm-eval in this process, without the seconds that indexing its own tasks takes."""

import lm_eval
from lm_eval.tasks import TaskManager

from aigt_plugin.locations import bundled


def evaluate(model, tasks, settings=None, include=None, **options):
    paths = [bundled("tasks"), *filter(None, [include])]
    manager = TaskManager(
        include_path=paths, include_defaults=False, metadata={"aigt": settings or {}}
    )
    if isinstance(model, str):
        options = {"model_args": {"pretrained": model}, "device": "cpu"} | options
        model = "hf"
    return lm_eval.simple_evaluate(model=model, tasks=tasks, task_manager=manager, **options)


def provenance(results, task):
    return results["configs"][task]["metadata"]["aigt"]


def documents(results, task):
    return [sample["doc"] for sample in results["samples"][task]]
