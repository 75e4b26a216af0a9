"""Choose where torch runs."""

import sys
from ctypes.util import find_library
from typing import Literal

from shoal.errors import ShoalError

Device = Literal["auto", "cpu", "cuda", "mps"]


def resolve_device(device: Device) -> str:
    """`auto` is an NVIDIA card if there is one, and otherwise the CPU."""
    if device == "cpu" or (device == "auto" and not _has_cuda_driver()):
        return "cpu"
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if not (torch.cuda if device == "cuda" else torch.backends.mps).is_available():
        raise ShoalError(
            f"device is {device}, but torch {torch.__version__} finds no such device on this machine. "
            "Set device to auto or cpu, or install a build of torch that supports the card."
        )
    return device


def _has_cuda_driver() -> bool:
    """Asking for the driver first spares most machines the import of torch."""
    return find_library("nvcuda" if sys.platform == "win32" else "cuda") is not None
