"""Compile a CPU kernel with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Cached on disk, free of the GIL, and allowed to reorder sums so that loops vectorise."""
    fastmath = {"reassoc", "contract", "arcp", "nsz"}
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=fastmath, error_model="numpy")(function))
