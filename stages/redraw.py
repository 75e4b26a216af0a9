"""The brief and report stages alone, over a finished result or project: what `shoal report` runs."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from shoal.artefacts.layout import BRIEFING, LATEST_PAGE, Layout, ResultLayout
from shoal.results.result import Results
from shoal.settings.models import Settings
from shoal.settings.params import write_settings
from shoal.settings.plan import OWN
from shoal.stages import brief, report
from shoal.stages.in_folder import write_result_spreadsheet


@dataclass(frozen=True)
class Draft(Layout):
    """What those two stages write goes under `root`. All else is read from the finished results."""

    finished: Results

    def __call__(self, artefact: str, owner: str) -> Path:
        if artefact in BRIEFING:
            return super().__call__(artefact, owner)
        return self.finished.fetch(self.finished.paths(artefact, owner))

    def previous(self, run: str) -> Path:
        return self.finished.fetch(self.finished.paths.previous(run))

    @property
    def edits(self) -> Path:
        return self.finished.edits

    @property
    def plots(self) -> None:
        return None


def redraw(folder: Path, finished: Results, settings: Settings) -> Path:
    """Returns the report's path. Nothing is replaced until all is ready, and in a project only that page is."""
    with TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
        draft, paths = Draft(Path(scratch), finished), finished.paths
        for run in settings.runs:
            brief.main(settings, draft, run)
        report.main(settings, draft)
        moves, page = {}, folder / LATEST_PAGE
        if isinstance(paths, ResultLayout):
            page, spreadsheet, params = paths.page, draft.root / "assignments.csv", draft.root / "params.yaml"
            write_result_spreadsheet(draft, spreadsheet)
            write_settings(settings, params)
            moves = {draft(table, OWN): paths(table) for table in BRIEFING}
            moves |= {spreadsheet: paths.spreadsheet, params: paths.params, draft.metrics: paths.metrics}
        page.parent.mkdir(exist_ok=True)
        for source, target in (moves | {draft.page: page}).items():
            source.replace(target)
    return page
