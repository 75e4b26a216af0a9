"""Choose the device that torch runs on. With `device: auto`, fall back to the CPU if the GPU fails."""

import os
import sys
import warnings
from collections.abc import Callable
from ctypes import CDLL
from functools import cache
from typing import Literal, TypeVar

from shoal.errors import ShoalError, first_line
from shoal.progress import say

Device = Literal["auto", "cpu", "cuda", "mps"]
Result = TypeVar("Result")

# The device "cpu" runs the optimised CPU code, which needs no torch. Any other runs the torch code, even "cpu:0".
GPU = "cuda"
CPU_BYTES = 2**30  # the memory budget of the torch code when it runs on the CPU

_has_failed = False  # Once the GPU has failed, `auto` means the CPU for the rest of this process.


class DeviceError(ShoalError):
    """A device is missing, or could not do the work."""


def resolve_device(device: str) -> str:
    """The device to use for a `device` setting. `auto` is an NVIDIA GPU if one works, and otherwise the CPU.

    A device that was asked for by name and cannot be used is an error.
    """
    if device == "cpu" or (device == "auto" and (_has_failed or not _has_cuda_driver())):
        return "cpu"
    name = GPU if device in ("auto", "cuda") else device
    if not (fault := _fault_of(name)):
        return name
    if device != "auto":
        raise DeviceError(
            f"device is {device}, but it cannot be used: {fault}. "
            "Set device to auto or cpu, or install a build of torch that supports the GPU."
        )
    if os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1"):  # A GPU hidden on purpose needs no message.
        _fall_back_to_cpu(fault)
    return "cpu"


def on_device(device: str, work: Callable[[str], Result], resolve: Callable[[str], str] = resolve_device) -> Result:
    """Call `work` with the device to use. Under `auto`, work that fails on the GPU starts again on the CPU."""
    if (resolved := resolve(device)) == "cpu":
        return work(resolved)
    try:
        return work(resolved)
    except (RuntimeError, MemoryError, DeviceError) as error:  # All of torch's errors on a GPU are RuntimeErrors.
        if device != "auto" and isinstance(error, DeviceError):
            raise
        if device != "auto":
            raise DeviceError(f"The work failed on {device}: {_cause(error)}. Set device to auto or cpu.") from error
        _fall_back_to_cpu(_cause(error.__cause__ or error))
    return work("cpu")  # Out here, the traceback no longer holds the first attempt's arrays.


def memory_budget(device: str) -> int:
    """The memory that work on a device may plan to use. On a GPU it is half of what is free, as plans are rough."""
    import torch

    if device == "cuda":  # Memory that torch has cached from earlier work counts as free.
        return (torch.cuda.mem_get_info()[0] + torch.cuda.memory_reserved() - torch.cuda.memory_allocated()) // 2
    return torch.mps.recommended_max_memory() // 2 if device == "mps" else CPU_BYTES


@cache
def _has_cuda_driver() -> bool:
    """Whether NVIDIA's driver loads, looked for as torch would. Asking spares most machines the import of torch."""
    try:
        CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


@cache
def _fault_of(device: str) -> str | None:
    """Why a device cannot be used, or None if it works.

    A small product is run on it, because torch lists even a GPU that is too old or full as available.
    """
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats its results only with this.
    with warnings.catch_warnings(record=True) as caught:  # Torch reports a broken driver by a warning.
        warnings.simplefilter("always")
        try:
            import torch

            backend = {"cuda": torch.cuda, "mps": torch.backends.mps}.get(device)
            if backend and not backend.is_available():
                hints = (_cause(warning.message) for warning in caught if "CUDA" in str(warning.message))
                return next(hints, f"torch {torch.__version__} finds no such device on this machine")
            ones = torch.ones(8, 8, dtype=torch.float16, device=device)
            (ones @ ones).sum().item()
        except Exception as error:  # A broken install can fail in any way, even as it is imported.
            return _cause(error)
    return None


def _fall_back_to_cpu(cause: str) -> None:
    global _has_failed
    if not _has_failed:
        say(f"The GPU cannot be used ({cause}), so Shoal goes on with the CPU.")
    _has_failed = True


def _cause(error: BaseException | str) -> str:
    """The first sentence of an error, without its full stop."""
    return first_line(error).partition(". ")[0].rstrip(".")
