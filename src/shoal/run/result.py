"""Finished runs, whether in a result folder, in a project's folder, or in one of its versions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shoal.atomic import copy_content, remove
from shoal.errors import ShoalError, choose
from shoal.formats import read_json, write_json
from shoal.run.versions import Revision, how_to_get_a_version, list_versions
from shoal.settings.models import Run, Settings
from shoal.settings.params import PARAMS, find_project, parse_settings
from shoal.store.layout import (
    PREVIOUS_MARKER,
    Layout,
    belongs_to_corpus,
    path_if_stored,
    place_in_format_1,
    result_layout,
)

if TYPE_CHECKING:  # A refresh imports this module, and reads no table itself.
    import pandas as pd

WORKSPACE, LATEST = "workspace", "latest"


@dataclass(frozen=True)
class Results:
    """The settings and outputs of all the runs in a result folder, a project's folder or a version."""

    name: str
    settings: Settings
    paths: Layout
    edits: Path  # the folder's present edits.yaml, whatever the version
    fetch: Callable[[Path], Path] = Path  # turns a path of the layout into one that can be read
    recorded: str | None = None  # the date of a version

    def run(self, name: str | None = None) -> "Result":
        return Result(self, choose(name, self.settings.runs, "run"))

    @property
    def is_project(self) -> bool:
        return self.paths.home is None

    def path(self, artefact: str, owner: str) -> Path:
        """A readable path to an artefact of `owner`, which is a corpus, a run or another entry of params.yaml."""
        path = self.paths(artefact, owner)
        if artefact == "encodings":  # The encoder is stored beside the table, so the whole folder is fetched.
            return self.fetch(path.parent) / path.name
        return self.fetch(path)

    def metrics(self) -> dict[str, Any]:
        return read_json(self.fetch(self.paths.metrics))


@dataclass(frozen=True)
class Result:
    """One finished run, among the `Results` in `of`."""

    of: Results
    name: str

    @property
    def settings(self) -> Run:
        return self.of.settings.runs[self.name]

    def path(self, artefact: str) -> Path:
        """A readable path to an artefact of this run, or of its corpus or encoding."""
        owner = self.settings.corpus if belongs_to_corpus(artefact) else self.name
        if artefact == "encodings" and self.settings.encoding:
            owner = self.settings.encoding
        return self.of.path(artefact, owner)

    def stored(self, artefact: str) -> Path | None:
        """An artefact's path, or None if this run, or the release that made it, did not write one."""
        return path_if_stored(lambda *_: self.path(artefact), artefact, self.name)

    def table(self, name: str) -> "pd.DataFrame":
        from shoal.store.corpus import read_raw_assignments
        from shoal.store.tables import read_table

        if name == "raw_assignments":
            return read_raw_assignments(self.path(name), self.path("texts")).to_pandas()
        return read_table(self.path(name)).to_pandas()

    def names(self) -> dict[int, str]:
        """The name of each cluster, by id."""
        from shoal.store.tables import read_names

        return read_names(self.path("clusters"))

    def write_as_previous(self, successor: Run, folder: Path) -> None:
        """Write this run as the previous state of another. A new method, k or seed asks for a fresh fit."""
        warm = all(getattr(successor, key) == getattr(self.settings, key) for key in ("method", "k", "seed"))
        remove(folder)
        # DVC stores content once, so these copies add nothing to a version.
        needed = ["model", "texts", "raw_assignments", "grouping", "clusters"]
        for path in map(self.path, [*needed, "encodings"] if self.settings.encoding else needed):
            copy_content(path, folder / path.name)
        for path in filter(None, map(self.stored, ["written_names", "raw_clusters", "raw_points"])):
            copy_content(path, folder / path.name)
        made_on = self.of.recorded or date.fromtimestamp(self.path("raw_assignments").stat().st_mtime).isoformat()
        write_json({"name": self.of.name, "warm": warm, "date": made_on}, folder / PREVIOUS_MARKER)


def is_result(folder: Path) -> bool:
    return (result_layout(folder).root / PARAMS).is_file()


def open_results(folder: Path, rev: str | None = None) -> Results:
    """Open a result folder, or a project at `rev`: by default its latest version, or its folder if it has none."""
    if is_result(folder):
        if rev not in (None, LATEST, WORKSPACE):
            raise ShoalError(f"{folder} is a result folder, which has no versions. Only a project has {rev}.")
        paths = result_layout(folder)
        settings = parse_settings((paths.root / PARAMS).read_bytes(), paths.root / PARAMS)
        fetch = Path if (paths.root / "data").exists() else partial(place_in_format_1, paths, min(settings.runs))
        return Results("the last run", settings, paths, paths.edits, fetch)
    if not (folder / PARAMS).is_file():
        raise ShoalError(f"{folder} is neither a folder that `shoal cluster` wrote nor a Shoal project.")
    if rev in (None, LATEST):
        versions = list_versions(folder)
        has_run = any((folder / file).exists() for file in ("data/checked", "dvc.lock"))
        if not versions and (rev or not has_run):
            raise ShoalError(f"{folder} has no version yet. {how_to_get_a_version(folder)}")
        rev = versions[-1].name if versions else None
    layout = Layout(folder)
    if rev is None or rev == WORKSPACE:
        return Results(WORKSPACE, parse_settings((folder / PARAMS).read_bytes(), folder / PARAMS), layout, layout.edits)
    return open_revision(Revision(folder, rev))


def open_revision(revision: Revision) -> Results:
    settings = parse_settings(revision.fetch(Path(PARAMS)).read_bytes(), f"{PARAMS} at {revision.rev}")
    return Results(revision.rev, settings, Layout(Path()), Layout(revision.root).edits, revision.fetch, revision.date)


def read(
    name: str,
    run: str | None = None,
    rev: str | None = None,
    *,
    folder: str | PathLike[str] = ".",
    columns: str | Sequence[str] = (),
) -> "pd.DataFrame":
    """Read a table, such as "assignments", "clusters" or "scores", from a project or a result folder.

    `run` may be left out if there is only one, and may name a study or a protocol. A corpus's tables, such as
    "labels", are those of the run's corpus.
    `rev` is a version, any other git revision, "latest", or "workspace" for the files in the folder. Without it,
    the latest version is read, or the folder if there is no version.
    `columns` names columns of your own files, such as "Site", to add to a table that has a row for each text.
    """
    import numpy as np
    import pyarrow.compute as pc

    from shoal.corpora.schema import ERASED
    from shoal.store.schemas import SCHEMAS
    from shoal.store.tables import read_table

    root = Path(folder) if is_result(Path(folder)) else find_project(Path(folder))
    results, table = open_results(root, rev), choose(name, SCHEMAS, "table")
    if run in results.settings.studies or run in results.settings.protocols:
        return read_table(results.fetch(results.paths(table, str(run)))).to_pandas()
    result = results.run(run)
    rows = result.table(table)
    if columns:
        rows = _with_columns(rows, result, table, [columns] if isinstance(columns, str) else columns)
    if "row" not in rows or table == "parts":  # There, `row` numbers the parts; an erased one is all zeros.
        return rows
    erased = np.flatnonzero(pc.equal(read_table(result.path("texts"), ["id"])["id"], ERASED))
    return rows[~rows["row"].isin(erased)] if len(erased) else rows


def _with_columns(rows: "pd.DataFrame", result: Result, table: str, given: Sequence[str]) -> "pd.DataFrame":
    """Add columns of the user's files to a table, as typed. A name that clashes gets " (input)", as in the CSV."""
    from shoal.corpora.files.columns import find_extra_column
    from shoal.store.tables import read_cells

    if "row" not in rows or table == "parts":
        raise ShoalError(f'The table "{table}" has no row for each text, so it cannot take your columns.')
    names = [find_extra_column(column, "columns", read_json(result.path("notes"))) for column in given]
    cells = {name: read_cells(result.path("columns"), name).take(rows["row"].to_numpy()) for name in names}
    added = {f"{name} (input)" if name in rows else name: values.to_pylist() for name, values in cells.items()}
    return rows.assign(**added)
