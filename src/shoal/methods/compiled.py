"""Compile a CPU kernel with numba, which is imported only when one is first called."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_lock = threading.Lock()


def compiled(function: F) -> F:
    """Decorate a function so that numba compiles it on its first call.

    The kernel is cached on disk, releases the GIL, and may reorder sums so that loops vectorise.
    """
    return cast(F, _Kernel(function))


class _Kernel:
    """A function that stands in for its compiled form, and compiles it when first needed."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.jitted: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return self._jit()(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """The compiled function's type, which numba asks for when one kernel calls another."""
        return self._jit()._numba_type_

    def _jit(self) -> Any:
        import numba

        with _lock:
            if self.jitted is None:
                options = {"nogil": True, "fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}
                try:
                    self.jitted = numba.njit(cache=True, **options)(self.function)
                except RuntimeError:  # No folder can be written to, so each process compiles for itself.
                    self.jitted = numba.njit(**options)(self.function)
        return self.jitted
