"""Spread work over this machine's cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map `work` over the items in parallel threads, and yield the results in order.

    Each item gets one thread, so its result does not depend on the number of cores.
    """

    def work_on_one_thread(item: Item) -> Result:
        with threadpool_limits(1, "openmp"):  # OpenMP's limit belongs to the calling thread.
            return work(item)

    # This pool's threads are daemons, so Ctrl-C does not wait for them.
    with threadpool_limits(1, "blas"), ThreadPool(usable_cores()) as pool:
        yield from pool.imap(work_on_one_thread, items)


@contextmanager
def meanwhile(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start `work` in a background thread, and yield a function that waits for its result.

    Inside the block, BLAS has one thread for the work and one for the caller.
    """
    with threadpool_limits(1, "blas"), ThreadPool(1) as pool:
        yield pool.apply_async(work).get
