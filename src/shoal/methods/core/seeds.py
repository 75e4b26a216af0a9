"""Run one fit for each seed, side by side."""

import os
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool

from threadpoolctl import threadpool_limits

from shoal.methods.core.contract import Fit


def each_seed(fit: Callable[[int], Fit], seeds: Sequence[int]) -> list[Fit]:
    """Give each seed one thread, so that its result does not depend on the cores or on the other seeds."""

    def fit_on_one_thread(seed: int) -> Fit:
        with threadpool_limits(1, "openmp"):  # OpenMP's limit belongs to the calling thread.
            return fit(seed)

    # This pool's threads are daemons, so Ctrl-C does not wait for them.
    with threadpool_limits(1, "blas"), ThreadPool(min(len(seeds), os.cpu_count() or 1)) as pool:
        return pool.map(fit_on_one_thread, seeds, chunksize=1)


def each_torch_seed(fit: Callable[[int], Fit], seeds: Sequence[int]) -> list[Fit]:
    """`each_seed`, for a fit that uses torch, which sets its own thread count in every new thread."""
    import torch

    def fit_on_one_thread(seed: int) -> Fit:
        torch.get_num_threads()  # Sets up this thread, which would otherwise happen later and undo the next line.
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # The moments of rare words decay into denormals, which are slow.
        return fit(seed)

    threads = torch.get_num_threads()
    try:
        return each_seed(fit_on_one_thread, seeds)
    finally:
        torch.set_num_threads(threads)
