"""The state that a refresh starts from: a declared input of the cluster stage."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from shoal.artefacts.files import read_json
from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.layout import PREVIOUS_MARKER
from shoal.artefacts.model import SavedModel, read_model
from shoal.artefacts.tables import read_table
from shoal.topics.grouping import Grouping


@dataclass(frozen=True)
class PreviousState:
    folder: Path
    name: str  # such as v3, for people to read
    warm: bool  # False if the run has changed so much that only the ids carry over

    @property
    def encodings(self) -> Path:
        """It exists if the run had an encoder."""
        return self.folder / "encodings.parquet"

    def model(self) -> SavedModel:
        return read_model(self.folder / "model")

    def table(self, name: str) -> pa.Table:
        return read_table(self.folder / f"{name}.parquet")

    def grouping(self) -> Grouping:
        return read_grouping(self.folder / "grouping.parquet")


def read_previous(folder: Path) -> PreviousState | None:
    marker = read_json(folder / PREVIOUS_MARKER)
    return None if marker["name"] is None else PreviousState(folder, **marker)
