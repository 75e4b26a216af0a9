"""Read what a language model wrote about a run. The results of earlier releases have no such table."""

from typing import Any

from shoal.store.layout import Paths, path_if_stored
from shoal.store.tables import read_about, read_table


def read_written(paths: Paths, run_name: str) -> list[dict[str, Any]]:
    """The names and summaries that a language model wrote for a run's clusters, themes and points."""
    path = path_if_stored(paths, "written_names", run_name)
    return list(read_table(path).to_pylist()) if path else []


def read_notice(paths: Paths, run_name: str) -> str | None:
    """A sentence on the clusters and themes that the model failed to name, if there are any."""
    path = path_if_stored(paths, "written_names", run_name)
    return read_about(path)["notice"] if path else None
