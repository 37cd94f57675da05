"""Runs two batches at once on a CPU, each on half of its threads.

Threads that share one small operation spend much of their time waiting for each other.
"""

import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch

from aigt_plugin.engine.network import Network

Work = Callable[[Sequence[Network]], Any]
Submit = Callable[[Work], Future[Any]]

# Past this, the time that one worker idles at the end is more than a second one gains.
_MOST_FOR_ONE_WORKER = 0.55


def splits_evenly(device: torch.device, batch_tokens: Sequence[int]) -> bool:
    """Whether two workers could share both the threads and these batches about equally."""
    loads = [0, 0]
    for tokens in batch_tokens:
        loads[loads[1] < loads[0]] += tokens
    even = device.type == "cpu" and torch.get_num_threads() % 2 == 0
    return even and 0 < max(loads) <= _MOST_FOR_ONE_WORKER * sum(loads)


@contextmanager
def one_worker(networks: Sequence[Network]) -> Iterator[Submit]:
    def submit(work: Work) -> Future[Any]:
        done: Future[Any] = Future()
        try:
            done.set_result(work(networks))
        except (RuntimeError, MemoryError) as error:
            traceback.clear_frames(error.__traceback__)  # They hold the memory that ran out.
            done.set_exception(error)
        return done

    yield submit


@contextmanager
def two_workers(networks: Sequence[Network]) -> Iterator[Submit]:
    threads, worker, ready = torch.get_num_threads(), threading.local(), threading.Barrier(2)

    def enter(replicas: Sequence[Network]) -> None:
        torch.get_num_threads()  # A thread's first call would undo the next line.
        torch.set_num_threads(threads // 2)
        worker.networks = replicas
        ready.wait()

    pool = ThreadPoolExecutor(2)
    try:
        list(pool.map(enter, [networks, [network.replica for network in networks]]))
        torch.set_num_threads(threads)  # The count is also the default of all later threads.
        yield lambda work: pool.submit(lambda: work(worker.networks))
    finally:
        pool.shutdown(cancel_futures=True)
