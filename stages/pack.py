"""Write the files to send for the first run on the user's own texts, and for each slice of `report.each`."""

from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from shoal.briefing.tables import read_packer
from shoal.pipeline.draft import Draft
from shoal.pipeline.sending import ENDINGS, file_stem, recount_and_send, send
from shoal.progress import counted
from shoal.run.result import WORKSPACE, Results
from shoal.settings.models import Settings
from shoal.store.layout import RESULT_CSV, Layout


def main(settings: Settings, paths: Layout) -> None:
    paths.pack.mkdir(parents=True, exist_ok=True)
    user_runs = [name for name, run in settings.runs.items() if run.briefing and run.corpus in settings.own_corpora]
    if not user_runs:
        return
    send(settings, paths, user_runs[0], [paths.pack / file for file in ("report.xlsx", "report.pptx", RESULT_CSV)])
    if not settings.report.each:
        return
    stems, finished = {"report"}, Results(WORKSPACE, settings, paths, paths.edits)
    with TemporaryDirectory(prefix=".draft-", dir=paths.pack) as scratch:
        packer = read_packer(settings, Draft(Path(scratch), finished), user_runs[0])
        for condition in counted("Writing each slice's pack", packer.slices_of(settings.report.each)):
            spellings = (file_stem([condition]) + (f"-{number}" if number > 1 else "") for number in count(1))
            stem = next(spelling for spelling in spellings if spelling not in stems)
            stems.add(stem)
            recount_and_send(packer, [condition], [paths.pack / f"{stem}{ending}" for ending in ENDINGS])
