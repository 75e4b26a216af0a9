"""Refuse work that would not fit in memory, before it starts."""

import psutil

from shoal.errors import ShoalError


def require_memory(n_bytes: float, purpose: str) -> None:
    if n_bytes > (free := psutil.virtual_memory().available):
        raise ShoalError(
            f"{purpose} would need {n_bytes / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB is free. "
            "Use fewer texts or clusters, or another method."
        )
