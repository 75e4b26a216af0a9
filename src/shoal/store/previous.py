"""Read the earlier result that a refresh starts from. It is a declared input of the cluster stage."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from shoal.corpora.schema import ERASED
from shoal.formats import read_json
from shoal.store.corpus import read_raw_assignments
from shoal.store.layout import PREVIOUS_MARKER

if TYPE_CHECKING:
    from shoal.store.model import SavedModel


@dataclass(frozen=True)
class PreviousState:
    """The folder that holds a run's earlier model and tables."""

    folder: Path
    name: str  # such as v3, for people to read
    warm: bool  # False if the run has changed so much that only the ids carry over
    date: str | None = None  # on which the earlier result was made. The first release recorded none.

    @property
    def encodings(self) -> Path:
        """The path of the earlier vectors, which exists only if the run had an encoder."""
        return self.folder / "encodings.parquet"

    @property
    def points(self) -> Path:
        return self.folder / "raw_points.parquet"

    def model(self) -> "SavedModel":
        from shoal.store.model import read_model

        return read_model(self.folder / "model")

    def assignments(self) -> pa.Table:
        """Read the earlier assignments, before any edit and without the texts that have since been erased."""
        table = read_raw_assignments(self.folder / "raw_assignments.parquet", self.folder / "texts.parquet")
        return table.filter(pc.not_equal(table["id"], ERASED))


def read_previous(folder: Path) -> PreviousState | None:
    """Read a run's previous state, or None if there is no earlier result."""
    marker = read_json(folder / PREVIOUS_MARKER)
    return None if marker["name"] is None else PreviousState(folder, **marker)
