"""Spread a fit's seeds over the cores, and check that it has enough memory."""

from collections.abc import Callable, Sequence

import psutil

from shoal.cores import parallel_map
from shoal.device import resolve_device
from shoal.errors import ShoalError
from shoal.methods.contract import Fit


def each_seed(fit: Callable[[int], Fit], seeds: Sequence[int]) -> list[Fit]:
    """Fit the seeds in parallel. A seed's result depends neither on the cores nor on the other seeds."""
    return list(parallel_map(fit, seeds))


def each_torch_seed(fit: Callable[[int], Fit], seeds: Sequence[int], device: str) -> list[Fit]:
    """Fit the seeds in parallel with torch, on one thread each, and with deterministic kernels on a GPU.

    Torch sets its own thread count in every new thread, which `each_seed` alone would not undo.
    """
    import torch

    def fit_on_one_thread(seed: int) -> Fit:
        torch.get_num_threads()  # Sets up this thread, which would otherwise happen later and undo the next line.
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # The moments of rare words decay into denormals, which are slow.
        return fit(seed)

    threads = torch.get_num_threads()
    was_deterministic = torch.are_deterministic_algorithms_enabled()
    needs_deterministic = resolve_device(device) != "cpu" and not was_deterministic
    try:
        if needs_deterministic:  # A GPU's fastest kernels add in any order. Torch warns if it has no other.
            torch.use_deterministic_algorithms(True, warn_only=True)
        return each_seed(fit_on_one_thread, seeds)
    finally:
        torch.set_num_threads(threads)
        if needs_deterministic:
            torch.use_deterministic_algorithms(False)


def require_memory(n_bytes: float, purpose: str) -> None:
    """Raise an error that names the work if it would need more memory than is free."""
    if n_bytes > (free := psutil.virtual_memory().available):
        raise ShoalError(
            f"{purpose} would need {n_bytes / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB is free. "
            "Use fewer texts or clusters, or another method."
        )
