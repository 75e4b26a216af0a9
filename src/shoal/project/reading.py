"""`shoal.read`: any table of a project, as it is now or as it was."""

from os import PathLike
from pathlib import Path

import pandas as pd

from shoal.artefacts.schemas import SCHEMAS
from shoal.artefacts.tables import read_table
from shoal.errors import choose
from shoal.project.params import find_project
from shoal.project.result import is_result, open_results


def read(
    name: str, run: str | None = None, rev: str | None = None, *, folder: str | PathLike[str] = "."
) -> pd.DataFrame:
    """Read a table, such as "assignments", "clusters" or "scores", from a project or a result folder.

    `run` may be left out if there is only one, and may name a study or a protocol. A corpus's tables, such as
    "labels", are those of the run's corpus.
    `rev` is a version, any other git revision, "latest", or "workspace" for the files in the folder. Without it,
    the latest version is read, or the folder if there is no version.
    """
    root = Path(folder) if is_result(Path(folder)) else find_project(Path(folder))
    results, table = open_results(root, rev), choose(name, SCHEMAS, "table")
    if run in results.settings.studies or run in results.settings.protocols:
        return read_table(results.fetch(results.paths(table, str(run)))).to_pandas()
    return results.run(run).table(table)
