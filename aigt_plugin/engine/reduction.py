"""One batch of token ids to its statistics, without ever holding all of its logits."""

import logging
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import chain, filterfalse

import numpy as np
import torch
from torch import Tensor

from aigt_plugin.engine.network import Network
from aigt_plugin.engine.statistics import is_users, reducer
from aigt_plugin.engine.token_stats import HIDDEN, MIDDLE
from aigt_plugin.errors import AigtError

logger = logging.getLogger(__name__)

# Logits made by one matrix product, and logits reduced at once by a thread, which fit its cache.
_CPU_TILE, _CPU_SLICE = 18_000_000, 210_000
_GPU_TILE = 64_000_000


@torch.inference_mode()
def reduce_batch(
    networks: Sequence[Network],
    batch: Sequence[Sequence[int]],
    columns: tuple[str, ...],
    compiled: bool = False,
    states: Collection[str] = (),
) -> tuple[Tensor, dict[str, Tensor]]:
    """Statistics, [columns, tokens], and `states`, [tokens, width], of the texts end to end.

    Nothing here waits for the device.
    """
    lengths = np.array([len(ids) for ids in batch])
    read = np.fromiter(chain.from_iterable(batch), np.int64, lengths.sum())
    if read.max() >= (vocabulary := min(network.vocabulary for network in networks)):
        raise AigtError(
            f"The tokenizer gave token {read.max()}, but the model has only {vocabulary}. "
            "They do not belong together."
        )
    real = np.arange(lengths.max()) < lengths[:, None]
    padded = np.zeros(real.shape, np.int64)
    padded[real] = read
    # The last position of a text has no target, so it gets its own token again.
    target = np.roll(read, -1)
    target[lengths.cumsum() - 1] = read[lengths.cumsum() - 1]

    device = networks[0].device
    ids, keep = _send(padded, device), _send(np.flatnonzero(real), device)
    if not columns and set(states) == {MIDDLE}:
        halfway = networks[0].first_half(ids, keep)
        return halfway.new_empty(0, len(read)), {MIDDLE: halfway}
    passes = [
        network.forward(ids.to(network.device), keep, MIDDLE in states and network is networks[0])
        for network in networks
    ]
    hidden, middle = passes[0].hidden, passes[0].middle
    kept = {HIDDEN: hidden} if HIDDEN in states else {}
    if middle is not None:
        kept[MIDDLE] = middle
    statistics = hidden.new_empty(len(columns), len(read))
    if not columns:
        return statistics, kept

    reads, targets = _send(np.stack([read, target])[..., None], hidden.device)
    # No built-in statistic changes when a row of logits is shifted, but a user's may.
    built_in, users = tuple(filterfalse(is_users, columns)), tuple(filter(is_users, columns))
    reduce_built_in = _compiled(built_in) if compiled else reducer(built_in)
    reduce_users = reducer(users)
    tile = piece = _GPU_TILE
    if hidden.is_cpu:
        tile, piece = _CPU_TILE, _CPU_SLICE * torch.get_num_threads()
    for rows in _even_slices(len(read), tile // vocabulary):
        logits = [output.logits(rows).to(hidden.device) for output in passes]
        for part in _even_slices(rows.stop - rows.start, piece // vocabulary):
            tokens, out = (reads[rows][part], targets[rows][part]), statistics[:, rows][:, part]
            if built_in:
                shifted = (values[part] for values in logits)
                out[: len(built_in)] = reduce_built_in(*tokens, *shifted)
            if users:
                true_logits = (
                    network.true_logits(values[part], output.hidden[rows][part])
                    for network, output, values in zip(networks, passes, logits, strict=True)
                )
                out[len(built_in) :] = reduce_users(*tokens, *true_logits)
        del logits
    if users:
        by_column = dict(zip(built_in + users, statistics, strict=True))
        statistics = torch.stack([by_column[column] for column in columns])
    return statistics, kept


def _even_slices(count: int, most: int) -> list[slice]:
    pieces = -(-count // max(most, 1))
    return [slice(count * i // pieces, count * (i + 1) // pieces) for i in range(pieces)]


def _send(array: np.ndarray, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


@cache
def _compiled(columns: tuple[str, ...]) -> Callable[..., Tensor]:
    eager = reducer(columns)
    chosen = [torch.compile(eager, dynamic=False)]

    def reduce(*tensors: Tensor) -> Tensor:
        tensors = tuple(tensor.detach() for tensor in tensors)
        for tensor in tensors:
            torch._dynamo.maybe_mark_dynamic(tensor, 0)
        try:
            return chosen[0](*tensors)
        except torch._dynamo.exc.TorchDynamoException as error:
            logger.warning("The reduction runs uncompiled: %s", str(error).splitlines()[0])
            chosen[0] = eager
            return eager(*tensors)

    return reduce
