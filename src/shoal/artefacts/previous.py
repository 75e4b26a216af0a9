"""The state that a refresh starts from: a declared input of the cluster stage."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from shoal.artefacts.files import read_json, write_json
from shoal.artefacts.tables import read_table

if TYPE_CHECKING:
    from shoal.artefacts.model import SavedModel

MARKER, ENCODINGS = "previous.json", "encodings.parquet"


@dataclass(frozen=True)
class PreviousState:
    folder: Path
    name: str  # such as v3, for people to read
    warm: bool  # False if the run has changed so much that only the ids carry over

    @property
    def encodings(self) -> Path:
        """It exists if the run had an encoder."""
        return self.folder / ENCODINGS

    def model(self) -> "SavedModel":
        from shoal.artefacts.model import read_model

        return read_model(self.folder / "model")

    def table(self, name: str) -> pa.Table:
        return read_table(self.folder / f"{name}.parquet")


def read_previous(folder: Path) -> PreviousState | None:
    marker = read_json(folder / MARKER)
    return None if marker["name"] is None else PreviousState(folder, **marker)


def ensure_previous(folder: Path) -> None:
    """DVC needs a dependency to exist, and does not restore empty folders."""
    if not (folder / MARKER).exists():
        write_json({"name": None}, folder / MARKER)


def write_previous(path_of: Callable[[str], Path], name: str, warm: bool, encoded: bool, folder: Path) -> None:
    """Copy an earlier run's model and tables, which `path_of` finds by artefact."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(path_of("model"), folder / "model", copy_function=shutil.copyfile)
    for table in ("raw_assignments", "grouping", "clusters"):
        shutil.copyfile(path_of(table), folder / f"{table}.parquet")
    if encoded:  # DVC stores content once, so this copy adds nothing to a version.
        shutil.copyfile(path_of("encodings"), folder / ENCODINGS)
    write_json({"name": name, "warm": warm}, folder / MARKER)
