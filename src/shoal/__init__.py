"""Shoal clusters short texts. These names are its whole Python interface; the packages below are private."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shoal.errors import ShoalError, ShoalWarning

if TYPE_CHECKING:
    from shoal.coder import Coder
    from shoal.estimator import Clusterer, load
    from shoal.run.result import read

__version__ = "0.1.0"
__all__ = ["Clusterer", "Coder", "ShoalError", "ShoalWarning", "load", "read"]

_DEFINED_IN = {
    "Clusterer": "shoal.estimator",
    "Coder": "shoal.coder",
    "load": "shoal.estimator",
    "read": "shoal.run.result",
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that the command line starts without the numerical libraries."""
    if name not in _DEFINED_IN:
        raise AttributeError(f"module 'shoal' has no attribute {name!r}")
    return getattr(import_module(_DEFINED_IN[name]), name)
