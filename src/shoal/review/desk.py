"""One run, open for review. Its tables are drawn up again, in a scratch folder, whenever people's files change."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from sys import maxsize
from tempfile import TemporaryDirectory
from threading import RLock, Thread
from typing import Any

# The learner and a request could both be first to need scikit-learn, whose circular imports are unsafe in two threads.
import nltk.stem  # noqa: F401
import numpy as np
import pandas as pd
import psutil
import sklearn.cluster  # noqa: F401

from shoal.briefing.coded_rows import InColumns, read_in_columns
from shoal.briefing.edited import read_corrections, read_edited
from shoal.briefing.reported import read_run, read_summary
from shoal.briefing.said import read_said
from shoal.briefing.teaching import taught_by, was_taught_by
from shoal.coding.codebook import Codebook
from shoal.edits.keys import key_of
from shoal.errors import ShoalError, first_line
from shoal.pipeline.draft import Draft
from shoal.pipeline.folder import REDRAWN, redraw
from shoal.pipeline.runner import call_scripts
from shoal.report.content import ASIDE, RunResult
from shoal.report.explorer import whole_run
from shoal.report.page import App, render_page
from shoal.review.files import ConflictError, Journal, read_contents, stamp_of
from shoal.run.result import open_results
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, parse_settings
from shoal.store.grouping import read_grouping
from shoal.store.layout import BRIEFING, CODING, PRIVATE, Layout
from shoal.store.tables import count_rows, read_table

MOST_TEXTS = 1_000_000
CODEBOOK = "codebook.yaml"  # for a folder that names none


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """It holds texts, so it is inside the folder that they came from. Those that a crash has left are removed."""
    open_results(folder)
    (parent := folder / PRIVATE / "review").mkdir(parents=True, exist_ok=True)
    for left in parent.glob("[0-9]*-*"):
        if not psutil.pid_exists(int(left.name.partition("-")[0])):
            shutil.rmtree(left, ignore_errors=True)
    with TemporaryDirectory(prefix=f"{os.getpid()}-", dir=parent, ignore_cleanup_errors=True) as scratch:
        yield Path(scratch)
    with suppress(OSError):
        os.removedirs(parent)


class Desk:
    """Whoever uses it holds `lock`. Only the learning of codes goes on without it."""

    def __init__(self, folder: Path, run: str | None, scratch: Path) -> None:
        self.folder, self.result = folder, open_results(folder).run(run)
        self.lock, self.journal, finished = RLock(), Journal(folder), self.result.of
        self.is_project = finished.is_project
        self.params = folder / PARAMS if self.is_project else finished.paths.root / PARAMS
        self.paths, self.corpus = Draft(scratch, finished, BRIEFING + CODING), self.result.settings.corpus
        if (count := count_rows(self.result.path("texts"))) > MOST_TEXTS:
            raise ShoalError(
                f"{folder} has {count:,} texts, and a browser can review {MOST_TEXTS:,}. Cluster a sample, "
                "review that, and give it the other texts with `shoal assign`."
            )
        self._fit, self.texts = self._fit_stamp(), read_table(self.result.path("texts"))
        self._parsed: tuple[bytes, Settings] | None = None
        self._drawn: tuple[tuple[str, int], RunResult] | None = None
        self._in_columns: tuple[int, InColumns] | None = None
        self._learner: Thread | None = None
        self._lessons, self._tried, self.trouble = 0, "", ""
        summary = read_summary(self.settings, self.paths, self.corpus, maxsize)
        self._summary = replace(summary, sample=summary.sample.in_order())
        self.times = self._summary.sample.times
        self.lots = pd.util.hash_pandas_object(self.texts.select(["id", "text"]).to_pandas(), index=False).to_numpy()
        if stored := self.result.stored("raw_codes"):
            (codes := self.paths("raw_codes", self.corpus).parent).mkdir(parents=True)
            for table in (stored, self.result.path("code_fits")):
                shutil.copyfile(table, codes / table.name)

    @property
    def settings(self) -> Settings:
        """Those of the fit, with the folder's present choices of what can change without one."""
        content, fitted = self.params.read_bytes(), self.result.of.settings
        if not self._parsed or self._parsed[0] != content:
            wanted = parse_settings(content, self.params).model_dump(include=REDRAWN)
            self._parsed = content, fitted.parse(fitted.model_dump() | wanted)
        return self._parsed[1]

    @property
    def codebook(self) -> Path:
        return self.paths.own_file(self.settings.codes.codebook or CODEBOOK)

    def in_columns(self, codebook: Codebook) -> InColumns:
        """They are read once for each lesson, and not for each text that is coded."""
        if not self._in_columns or self._in_columns[0] != self._lessons:
            self._in_columns = self._lessons, read_in_columns(self.settings, self.paths, self.corpus, codebook)
        return self._in_columns[1]

    def key(self, row: int) -> str:
        """What stands for a text in the files that people commit."""
        texts = self.texts["text"]
        if row >= len(texts) or not (text := " ".join(texts[row].as_py().split())):
            raise ShoalError("That text is empty, so no edit can name it.")
        return key_of(text)

    def contents(self) -> dict[Path, bytes | None]:
        if self._fit_stamp() != self._fit:
            raise ShoalError(f"{self.folder} now holds another fit. Start `shoal review` again.")
        return read_contents([self.paths.edits, self.params, self.codebook, self.paths.coded])

    def as_seen(self, stamp: str) -> dict[Path, bytes | None]:
        if stamp_of(contents := self.contents()) != stamp:
            raise ConflictError("The files were changed in another tab, or by hand. Nothing was written: try again.")
        return contents

    def status(self) -> dict[str, Any]:
        last = self.journal.last
        return {
            "stamp": stamp_of(self.contents()),
            "view": str(self._view()),
            "undo": last and last.words,
            "isLearning": bool(self._learner),
            "trouble": self.trouble,
        }

    def page(self, app: App) -> str:
        settings = self.settings
        return render_page(settings.profile, [self._summary], [self.run()], heading=settings.report.title, app=app)

    def explorer(self, is_quick: bool) -> dict[str, Any]:
        """A quick one, just after an edit, has every text in its place, but no tallies yet."""
        if not is_quick or not self._drawn or self._drawn[0] == self._view() or self._drawn[0][1] != self._lessons:
            return whole_run(self._summary, self.run())
        last, name, paths, settings = self._drawn[1], self.result.name, self.paths, self.settings
        corrections = read_corrections(paths.edits, settings, name, read_grouping(paths("grouping", name)))
        edited = read_edited(settings, paths, name, corrections)
        placed, themes = edited.placed, pd.DataFrame(map(vars, edited.themes), columns=last.findings.themes.columns)
        mentions = read_said(settings.runs[name], paths, name, edited).mentions
        run = replace(
            last,
            clusters=pd.DataFrame(edited.cluster_rows()),
            assigned=np.where(placed.is_aside & (placed.shelved < 0), ASIDE, placed.clusters),
            findings=replace(last.findings, themes=themes, tallies=last.findings.tallies[:0]),
            tags=last.tags and replace(last.tags, mentions=mentions[["row", "cluster", "tone"]]),
        )
        return whole_run(self._summary, run)

    def run(self) -> RunResult:
        if not self._drawn or self._drawn[0] != self._view():
            view, name, run = self._view(), self.result.name, self.result.settings.model_copy(update={"briefing": True})
            call_scripts("brief", name, self.settings, self.paths)
            self._drawn = view, read_run(self.paths, name, run, self._summary)
        return self._drawn[1]

    def learn(self) -> None:
        """Start to fit the codes again, if the files have changed since they last were."""
        stamp, settings = stamp_of({**self.contents(), self.paths.edits: None}), self.settings
        if not self._learner and stamp != self._tried:
            self._tried, self.trouble = stamp, ""
            if taught_by(settings, self.paths) != was_taught_by(self.paths, settings.coded_corpus or self.corpus):
                self._learner = Thread(target=self._learn, args=[settings], daemon=True)
                self._learner.start()

    def write_report(self) -> str:
        page = redraw(self.folder, self.result.of, self.settings)
        return f"The report is {page}" + ". `shoal run` records the changes as a version." * self.is_project

    def _learn(self, settings: Settings) -> None:
        lesson = Draft(self.paths.root / "lesson", self.result.of, CODING)
        try:
            call_scripts("code", None, settings, lesson)
            with self.lock:
                new, old = (Layout(each.root)("raw_codes", "").parent for each in (lesson, self.paths))
                shutil.rmtree(old, ignore_errors=True)
                old.parent.mkdir(exist_ok=True)
                new.rename(old)
                self._lessons += 1
        except (ShoalError, OSError) as error:
            self.trouble = first_line(error)
        finally:
            self._learner = None

    def _view(self) -> tuple[str, int]:
        """It changes when the page would."""
        return stamp_of(read_contents([self.paths.edits])), self._lessons

    def _fit_stamp(self) -> int:
        """A version never changes, but `shoal cluster` and `dvc repro` replace a folder's files."""
        return self.result.path("raw_assignments").stat().st_mtime_ns if not self.result.of.recorded else 0
