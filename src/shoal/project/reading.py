"""`shoal.read`: any table of a project, as it is now or as it was."""

from os import PathLike
from pathlib import Path

import pandas as pd

from shoal.artefacts.layout import Layout, belongs_to_corpus
from shoal.artefacts.revision import open_at
from shoal.artefacts.schemas import SCHEMAS
from shoal.artefacts.tables import open_table
from shoal.errors import choose
from shoal.project.params import PARAMS, find_project, parse_yaml


def read(
    name: str, run: str | None = None, rev: str | None = None, *, project: str | PathLike[str] = "."
) -> pd.DataFrame:
    """Read a table, such as "assignments", "clusters" or "scores".

    `run` may be left out if the project has only one. A corpus's tables, such as "labels", are those of
    the run's corpus. `rev` is any git revision; without it, the files in the folder are read.
    """
    root = find_project(Path(project))
    choose(name, SCHEMAS, "table")
    params = open_at(root, root / PARAMS, rev).read() if rev else (root / PARAMS).read_bytes()
    runs = parse_yaml(params, PARAMS)["runs"]
    run = choose(run, runs, "run")
    path = Layout(root)(name, runs[run]["corpus"] if belongs_to_corpus(name) else run)
    with open_table(open_at(root, path, rev) if rev else path, path) as file:
        return file.read().to_pandas()
