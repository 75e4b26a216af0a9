"""What a fit may take of the machine: a core for each seed, and the memory that is free."""

from collections.abc import Callable, Sequence

import psutil

from shoal.cores import on_every_core
from shoal.device import resolve_device
from shoal.errors import ShoalError
from shoal.methods.contract import Fit


def each_seed(fit: Callable[[int], Fit], seeds: Sequence[int]) -> list[Fit]:
    """A seed's result depends neither on the cores nor on the other seeds."""
    return list(on_every_core(fit, seeds))


def each_torch_seed(fit: Callable[[int], Fit], seeds: Sequence[int], device: str) -> list[Fit]:
    """`each_seed`, for a fit that uses torch, which sets its own thread count in every new thread."""
    import torch

    def fit_on_one_thread(seed: int) -> Fit:
        torch.get_num_threads()  # Sets up this thread, which would otherwise happen later and undo the next line.
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # The moments of rare words decay into denormals, which are slow.
        return fit(seed)

    threads, was_exact = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
    makes_exact = resolve_device(device) != "cpu" and not was_exact
    try:
        if makes_exact:  # A GPU's fastest kernels add in any order. Torch warns of one that has no other form.
            torch.use_deterministic_algorithms(True, warn_only=True)
        return each_seed(fit_on_one_thread, seeds)
    finally:
        torch.set_num_threads(threads)
        if makes_exact:
            torch.use_deterministic_algorithms(False)


def require_memory(n_bytes: float, purpose: str) -> None:
    if n_bytes > (free := psutil.virtual_memory().available):
        raise ShoalError(
            f"{purpose} would need {n_bytes / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB is free. "
            "Use fewer texts or clusters, or another method."
        )
