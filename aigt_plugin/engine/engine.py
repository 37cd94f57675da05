"""Runs texts through a backbone in batches of similar length."""

import copy
import logging
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import cached_property, partial
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from aigt_plugin.engine.backbone import Backbone, Encoded
from aigt_plugin.engine.identity import Identity
from aigt_plugin.engine.network import Network
from aigt_plugin.engine.precision import network_for
from aigt_plugin.engine.progress import Progress
from aigt_plugin.engine.quantized import mixes_texts
from aigt_plugin.engine.reduction import reduce_batch
from aigt_plugin.engine.statistics import is_pair
from aigt_plugin.engine.token_stats import MIDDLE, STATES, TokenStats
from aigt_plugin.engine.workers import one_worker, splits_evenly, two_workers
from aigt_plugin.errors import AigtError, is_out_of_memory

logger = logging.getLogger(__name__)

_WINDOW_TEXTS = 2048
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 8192
_UNTILED_BATCH_LOGITS = 64_000_000
# A GPU repays the seconds that compiling takes on a job of about this many texts.
_TEXTS_WORTH_COMPILING = 20_000

Results = Iterator[tuple[int, TokenStats]]


class Engine:
    """Memory is bounded by one window of tokenised texts and a few batches, whatever the corpus."""

    def __init__(
        self,
        backbone: Backbone,
        *,
        precision: str = "auto",
        max_tokens: int = 512,
        second: Backbone | None = None,
    ) -> None:
        if second is not None:
            backbone = backbone.paired_with(second)
        self.backbone, self.second = backbone, second
        models = [backbone] if second is None else [backbone, second]
        self.networks = [network_for(model, precision) for model in models]
        self.max_tokens = min([max_tokens, *(model.context or max_tokens for model in models)])
        self.batch_tokens = _batch_tokens(self.networks)
        self.compiled = False
        self.tokens_run = 0

    @property
    def precision(self) -> str:
        return str(self.networks[0].dtype).removeprefix("torch.")

    @cached_property
    def identity(self) -> Identity:
        return Identity.of(self.backbone, self.networks[0])

    def width(self, columns: Collection[str]) -> int:
        """The width of the middle states if `columns` has them, and otherwise of the last ones."""
        return self.networks[0].middle_width if MIDDLE in columns else self.networks[0].width

    def swapped(self) -> Engine:
        """An engine for the second model alone, on the same weights."""
        assert self.second is not None
        other = copy.copy(self)
        other.backbone, other.second, other.networks = self.second, None, self.networks[1:]
        for cached in ("identity", "_in_float32"):
            vars(other).pop(cached, None)
        return other

    def run(self, texts: Sequence[str], columns: Collection[str], progress: bool = True) -> Results:
        """Each text's index and record, in the order in which they are computed."""
        if self.backbone.device.type == "cuda" and len(texts) >= _TEXTS_WORTH_COMPILING:
            # With GPT-2's odd vocabulary, the compiled reduction is the slower one.
            self.compiled |= self.networks[0].vocabulary % 8 == 0
        with closing(Progress(len(texts), progress)) as bar:
            for start in range(0, len(texts), _WINDOW_TEXTS):
                indices = range(start, min(start + _WINDOW_TEXTS, len(texts)))
                window = self.backbone.encode([texts[i] for i in indices], self.max_tokens)
                bar.expect(len(window), sum(len(text.ids) for text in window))
                for index, tokens in self.run_encoded(window, columns):
                    bar.advance(len(tokens.ids))
                    yield start + index, tokens

    def run_encoded(self, texts: Sequence[Encoded], columns: Collection[str]) -> Results:
        """Does what `run` does, for texts that are tokens already."""
        statistics = tuple(sorted(set(columns).difference(STATES)))
        states = [name for name in STATES if name in columns]
        networks = self.networks if any(map(is_pair, statistics)) else self.networks[:1]
        for index in (index for index, text in enumerate(texts) if not text.ids):
            empty = {name: torch.empty(0) for name in statistics}
            empty |= {name: torch.empty(0, self.width([name])) for name in states}
            yield index, TokenStats(torch.empty(0, dtype=torch.int64), empty)

        def reduce(batch: list[int], replicas: Sequence[Network]) -> Callable[[], Results]:
            ids = [texts[index].ids for index in batch]
            values, kept = reduce_batch(replicas, ids, statistics, self.compiled, states)
            fetched = _fetch(
                torch.cat([values, *(s.sum(1)[None].to(values) for s in kept.values())])
            )

            def finish() -> Results:
                if (table := fetched()).isfinite().all():
                    return _records(batch, texts, dict(zip(statistics, table, strict=False)) | kept)
                if torch.float16 in (network.dtype for network in replicas):  # It ends at 65,504.
                    return reduce(batch, self._in_float32[: len(replicas)])()
                raise AigtError(
                    f"{self.backbone.name} gave logits that are not finite in {self.precision}. "
                    "Its weights are broken, or it needs precision float32."
                )

            return finish

        waiting = self._batches((index for index, text in enumerate(texts) if text.ids), texts)
        sizes = [sum(len(texts[index].ids) for index in batch) for batch in waiting]
        workers = two_workers if splits_evenly(self.backbone.device, sizes) else one_worker
        # The device works on the next batch while the caller reads this one.
        running: deque[tuple[list[int], Future[Callable[[], Results]]]] = deque()
        with workers(networks) as submit:
            while waiting or running:
                while waiting and len(running) < (4 if workers is two_workers else 2):
                    batch = waiting.popleft()
                    running.append((batch, submit(partial(reduce, batch))))
                batch, launched = running.popleft()
                try:
                    results = launched.result()
                except (RuntimeError, MemoryError) as error:
                    self._halve(error, [texts[index].ids for index in batch])
                    waiting = self._batches(chain(batch, *waiting), texts)
                    continue
                self.tokens_run += sum(len(texts[index].ids) for index in batch)
                yield from results()
                del launched, results

    def _batches(self, order: Iterable[int], texts: Sequence[Encoded]) -> deque[list[int]]:
        """The longest texts that fit the budget, while padding stays under 4% of the budget."""
        batches, longest, padding = deque[list[int]](), 0, 0
        for index in sorted(order, key=lambda index: -len(texts[index].ids)):
            padding += longest - len(texts[index].ids)
            fits = batches and (len(batches[-1]) + 1) * longest <= self.batch_tokens
            if fits and padding <= self.batch_tokens // 25:
                batches[-1].append(index)
            else:
                batches.append([index])
                longest, padding = len(texts[index].ids), 0
        return batches

    def _halve(self, error: BaseException, batch: Sequence[Sequence[int]]) -> None:
        if not is_out_of_memory(error):
            raise error
        if len(batch) == 1:
            raise AigtError(
                f"{self.backbone.device} has no memory for one text of {len(batch[0])} tokens "
                f"with {self.backbone.name}. Lower max_tokens, or use a smaller model."
            ) from error
        self.batch_tokens = min(self.batch_tokens, len(batch) * len(batch[0]) // 2)
        logger.warning("Out of memory; going on with batches of %d tokens", self.batch_tokens)

    @cached_property
    def _in_float32(self) -> list[Network]:
        return [network_for(model, "float32") for model in (self.backbone, self.second) if model]


def _records(batch: list[int], texts: Sequence[Encoded], columns: dict[str, Tensor]) -> Results:
    start = 0
    for index in batch:
        ids, cut = texts[index]
        span = slice(start, start := start + len(ids))
        text_columns = {name: values[span] for name, values in columns.items()}
        yield index, TokenStats(torch.tensor(ids), text_columns, cut)


def _fetch(values: Tensor) -> Callable[[], Tensor]:
    """Start copying `values` to the host. Calling the result waits for that copy alone."""
    if not values.is_cuda:
        return values.cpu
    host = values.to("cpu", non_blocking=True)
    copied: Any = torch.cuda.current_stream(values.device).record_event()
    return lambda: copied.synchronize() or host


def _batch_tokens(networks: Sequence[Network]) -> int:
    """The most tokens in a batch of several texts."""
    if any(mixes_texts(network.model) for network in networks):
        return 0
    budget = _CPU_BATCH_TOKENS if networks[0].device.type == "cpu" else _GPU_BATCH_TOKENS
    untiled = [network.vocabulary for network in networks if not network.tiled]
    return min([budget, *(_UNTILED_BATCH_LOGITS // vocabulary for vocabulary in untiled)])
