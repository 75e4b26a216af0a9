"""A layout in which some tables are made again in a scratch folder, while the finished results stay as they are."""

from dataclasses import dataclass
from pathlib import Path

from shoal.run.result import Results
from shoal.store.layout import BRIEFING, Layout


@dataclass(frozen=True)
class Draft(Layout):
    """A layout that puts the report and the `remade` tables under `root`, and reads all else from `finished`."""

    finished: Results
    remade: tuple[str, ...] = BRIEFING

    def __call__(self, artefact: str, owner: str) -> Path:
        if artefact in self.remade:
            return super().__call__(artefact, owner)
        return self.finished.path(artefact, owner)

    def previous(self, run: str) -> Path:
        return self.finished.fetch(self.finished.paths.previous(run))

    @property
    def edits(self) -> Path:
        return self.finished.edits
