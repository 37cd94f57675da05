"""A declared detection task, as lm-eval sees it.

It makes one request. Which rows it tests is known only once that has been answered, since some
tasks have the backbone write them, so the rows become lm-eval's documents afterwards.
"""

import logging
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from lm_eval.api.instance import Instance
from lm_eval.api.task import ConfigurableTask
from lm_eval.config.task import TaskConfig
from lm_eval.tasks._yaml_loader import load_yaml

from aigt_plugin.corpora import Library
from aigt_plugin.detectors.configuration import from_folder, read_settings
from aigt_plugin.errors import AigtError
from aigt_plugin.harness import patches, table
from aigt_plugin.harness.markers import REQUEST_TYPE, SOURCE_KEY
from aigt_plugin.harness.repeated_keys import refuse_repeated_keys
from aigt_plugin.locations import bundled
from aigt_plugin.measures import MEASURES
from aigt_plugin.protocol.outcome import Outcome
from aigt_plugin.protocol.run import Job
from aigt_plugin.protocol.samples import Samples
from aigt_plugin.protocol.spec import TaskSpec
from aigt_plugin.results.metrics import metric_key
from aigt_plugin.settings import Settings

logger = logging.getLogger(__name__)

_HOST_KEYS = ("task", "task_alias", "description", "metadata")
_IGNORED_KEYS = ("class", "tag", "num_fewshot", SOURCE_KEY)


class DetectionTask(ConfigurableTask):
    VERSION = 1
    OUTPUT_TYPE = REQUEST_TYPE

    _waiting_library: ClassVar[Any] = None
    outcome: Outcome

    def __init__(self, config: dict[str, Any]) -> None:
        # The base class would download and template a data set.
        patches.run_our_tasks()
        declaration = {k: v for k, v in config.items() if k not in _HOST_KEYS + _IGNORED_KEYS}
        host = {key: config[key] for key in _HOST_KEYS if key in config}
        metadata = dict(host.pop("metadata", None) or {})
        # lm-eval leaves a stated 0 alone, and would otherwise print `--num_fewshot` beside us.
        self._config = TaskConfig(
            **host, metadata=metadata, output_type="loglikelihood", num_fewshot=0
        )
        self._alias = host.get("task_alias") or config["task"]
        self._instances: Sequence[Any] = []
        self._library: Library | None = None

        source = Path(config.get(SOURCE_KEY) or metadata.get("config_source", "inline"))
        origin = str(source) if source.is_file() else config["task"]
        overridden = None
        if source.is_file() and source.resolve().is_relative_to(bundled("tasks").resolve()):
            overridden = declaration.get("settings")
            declaration = _as_bundled(declaration, source)
        elif source.is_file():
            refuse_repeated_keys(source)
            if not _states_published(source):
                declaration.pop("published", None)
        spec = TaskSpec.parse(declaration, origin)
        base = source.parent if source.is_file() else None
        settings = _settings(
            {
                f"{origin}: settings": from_folder(spec.settings, base),
                f"{config['task']}: settings": overridden,
                "--metadata aigt": metadata.get("aigt"),
            }
        )
        spec = spec.reporting(settings.measures, settings.slices)
        self.job = Job(config["task"], spec, settings, base)
        _refuse_misplaced_settings(metadata, settings)
        self.job.check()

    @property
    def library(self) -> Library:
        """One for all tasks that have not run yet, so that a file is read once a run."""
        if self._library is None:
            waiting = DetectionTask._waiting_library
            self._library = (waiting and waiting()) or Library()
            DetectionTask._waiting_library = weakref.ref(self._library)
        return self._library

    @property
    def eval_docs(self) -> range:
        """lm-eval reads only its length: for a fractional `--limit`, and as the full size."""
        if hasattr(self, "outcome"):
            return range(self.outcome.size)
        return range(self.job.size(self.library))

    def use_seed(self, seed: int) -> None:
        """lm-eval's seed becomes ours, unless the setting is given."""
        if not self.job.settings.is_given("seed"):
            if seed < 0:
                raise AigtError(f"{self.job.name} needs a --seed of 0 or more, got {seed}.")
            self.job = replace(self.job, settings=self.job.settings.with_values({"seed": seed}))

    def build_all_requests(
        self, *, limit: int | None = None, samples: Any = None, **_: Any
    ) -> None:
        if samples:
            raise AigtError(f"{self.job.name} takes --limit, which is stratified, not --samples.")
        self.job = replace(self.job, limit=limit)
        request = Instance(REQUEST_TYPE, {}, (self.job.name,), 0, (self.job.name, 0, 1))
        request.task = self
        self._instances = [request]

    def apply_filters(self) -> None:
        """Turn the answer into documents. Only the first process has any."""
        outcome = self._instances[0].resps[0]
        self._library = DetectionTask._waiting_library = None
        self._instances = [_Answered(None, 0, 0)]
        if outcome is None:
            return
        self.outcome = outcome
        notes = (e.note for estimates in outcome.values.values() for e in estimates.values())
        if causes := list(dict.fromkeys(filter(None, notes))):
            logger.warning("%s has metrics that are N/A: %s", self.job.name, "; ".join(causes[:3]))
        rows = [(samples, row) for samples in outcome.samples for row in range(len(samples))]
        self._instances = [_Answered(*row, at) for at, row in enumerate(rows)] or self._instances
        self.config.metadata["aigt"] = outcome.provenance.as_dict()
        self.config.task_alias = table.alias(self._alias, outcome.provenance.caveats)

    def doc_iterator(self, **_: Any) -> Iterator[tuple[int, Mapping[str, Any]]]:
        return ((row.doc_id, row.doc) for row in self._instances if row.samples is not None)

    def doc_to_target(self, doc: dict[str, Any], doc_to_target: Any = None) -> str:
        return {0: "human", 1: "machine"}.get(doc.get("label", -1), "")

    def process_results(self, doc: Any, results: Any) -> dict[str, Any]:
        return {}

    def aggregation(self) -> dict[str, Any]:
        return {}

    def higher_is_better(self) -> dict[str, bool]:
        return {
            metric_key(label, metric): MEASURES[metric.measure].higher_is_better
            for label, estimates in self.outcome.values.items()
            for metric in estimates
        }

    def override_metric(self, metric_name: str) -> None:
        """`--predict_only` changes nothing: the metrics cost nothing beside the scores."""

    def set_fewshot_seed(self, seed: int | None = None) -> None:
        """There are no prompts."""

    def __repr__(self) -> str:
        return f"DetectionTask({self.job.name})"


class _Answered:
    """What lm-eval reads of an answered request, made on demand: a task may have a million."""

    __slots__ = ("doc_id", "row", "samples")
    idx = 0
    resps: ClassVar[list[Any]] = []
    filtered_resps: ClassVar[dict[str, list[Any]]] = {"none": []}

    def __init__(self, samples: Samples | None, row: int, doc_id: int) -> None:
        self.samples, self.row, self.doc_id = samples, row, doc_id

    @property
    def doc(self) -> Mapping[str, Any]:
        return {} if self.samples is None else self.samples[self.row]

    @property
    def args(self) -> tuple[str]:
        return ("" if self.samples is None else self.samples.ids[self.row],)

    arguments = args


def _settings(layers: dict[str, Any]) -> Settings:
    """The settings of these layers, by origin. A fault is blamed on the first layer that has it."""
    try:
        return read_settings(*layers.values(), origin=list(layers)[-1])
    except AigtError:
        for count, origin in enumerate(layers, 1):
            read_settings(*list(layers.values())[:count], origin=origin)
        raise


def _as_bundled(declaration: dict[str, Any], source: Path) -> dict[str, Any]:
    """A group may override any key of its tasks, and the result would pass for the benchmark's."""
    original = load_yaml(source, resolve_func=False)
    for key in declaration.keys() - {"settings"}:
        if declaration[key] != original.get(key):
            raise AigtError(
                f"Only the settings of {original['task']} can be overridden. For another {key}, "
                f"write a task of your own that includes {source}."
            )
    return declaration | {"settings": original.get("settings", {})}


def _states_published(source: Path) -> bool:
    """A user's task that includes one of ours has another protocol, and quotes no paper."""
    return "published" in load_yaml(source, resolve_func=False, recursive=False)


def _refuse_misplaced_settings(metadata: dict[str, Any], settings: Settings) -> None:
    for name in metadata.keys() & type(settings).model_fields.keys():
        raise AigtError(f'Settings go under "aigt": --metadata \'{{"aigt": {{"{name}": ...}}}}\'')
