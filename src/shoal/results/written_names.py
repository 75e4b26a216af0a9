"""Read what a language model wrote about a run. The results of earlier releases have no such table."""

from pathlib import Path
from typing import Any

from shoal.artefacts.layout import Paths
from shoal.artefacts.tables import read_about, read_table
from shoal.errors import ShoalError


def read_written(paths: Paths, run_name: str) -> list[dict[str, Any]]:
    path = _find(paths, run_name)
    return list(read_table(path).to_pylist()) if path else []


def read_notice(paths: Paths, run_name: str) -> str | None:
    """A sentence on the clusters and themes that the model failed to name, if there are any."""
    path = _find(paths, run_name)
    return read_about(path)["notice"] if path else None


def _find(paths: Paths, run_name: str) -> Path | None:
    try:
        path = paths("written_names", run_name)
    except ShoalError:  # A version's files are fetched as they are named.
        return None
    return path if path.exists() else None
