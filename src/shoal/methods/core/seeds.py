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
