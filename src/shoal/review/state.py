"""One run, open for review. Its tables are drawn up again, in a scratch folder, whenever people's files change."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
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

from shoal.briefing.counted import gather_run
from shoal.briefing.edited import read_corrections, read_edited
from shoal.briefing.pack import Packer
from shoal.briefing.reported import read_run, read_summary
from shoal.briefing.said import Said, read_said
from shoal.briefing.tables import write_briefing
from shoal.coding.codebook import NO_CODE, Code, Codebook, code_key
from shoal.coding.codebook_edits import read_codes
from shoal.coding.people import spellings_in
from shoal.coding.stored.coded_rows import InColumns, coded_columns, read_in_columns
from shoal.coding.stored.freshness import taught_by, was_taught_by
from shoal.edits.edited_run import Edited
from shoal.edits.file import read_edits
from shoal.edits.keys import key_of
from shoal.errors import ShoalError, first_line
from shoal.formats import read_json
from shoal.pipeline.draft import Draft
from shoal.pipeline.folder import REDRAWN, redraw
from shoal.pipeline.runner import call_scripts
from shoal.report.content import ASIDE, RunResult
from shoal.report.explorer import whole_run
from shoal.report.page import App, render_page
from shoal.report.sentences import counted
from shoal.review.files import ConflictError, read_contents, stamp_of
from shoal.run.result import open_results
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, parse_settings
from shoal.store.grouping import read_grouping
from shoal.store.layout import BRIEFING, CODING, PRIVATE, Layout, Paths, if_stored
from shoal.store.tables import count_rows, read_about, read_cells, read_table
from shoal.topics.describe import describe_themes

MAX_TEXTS = 1_000_000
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


class Review:
    """Whoever uses it holds `lock`. Only the learning of codes goes on without it."""

    def __init__(self, folder: Path, run: str | None, scratch: Path) -> None:
        self.folder, self.result = folder, open_results(folder).run(run)
        self.lock, finished = RLock(), self.result.of
        self.is_project = finished.is_project
        self.params = folder / PARAMS if self.is_project else finished.paths.root / PARAMS
        self.paths, self.corpus = Draft(scratch, finished, BRIEFING + CODING), self.result.settings.corpus
        if (count := count_rows(self.result.path("texts"))) > MAX_TEXTS:
            raise ShoalError(
                f"{folder} has {count:,} texts, and a browser can review {MAX_TEXTS:,}. Cluster a sample, "
                "review that, and give it the other texts with `shoal assign`."
            )
        self._fit, self.texts = self._fit_stamp(), read_table(self.result.path("texts"))
        self.grouping = read_grouping(self.result.path("grouping"))
        self._corrected: tuple[str, Edited, Said] | None = None
        self._parsed: tuple[bytes, Settings] | None = None
        self._drawn: tuple[tuple[str, int], RunResult] | None = None
        self._in_columns: tuple[int, InColumns] | None = None
        self._learner: Thread | None = None
        self._lessons, self._tried, self.trouble = 0, "", ""
        self._reported: object = (read_about(self.result.path("clusters"))["edits_mark"], self._taught(finished.path))
        summary = read_summary(self.settings, self.paths, self.corpus, maxsize)
        self._summary = replace(summary, sample=summary.sample.in_order())
        self.times = self._summary.sample.times
        ids_and_texts = self.texts.select(["id", "text"]).to_pandas()
        self.draw_order = pd.util.hash_pandas_object(ids_and_texts, index=False).to_numpy()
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

    def codes(self) -> tuple[Code, ...]:
        """Those of the codebook as it is now or, without one, those that people gave in a column."""
        if self.settings.codes.codebook:
            return read_codes(self.codebook)
        table = if_stored(self.paths, "raw_codes", self.corpus) if self.settings.coded_corpus else None
        return tuple(Code(code["name"]) for code in read_about(table)["codes"]) if table else ()

    def codes_in_columns(self) -> set[str]:
        columns = coded_columns(self.settings, read_json(self.result.path("notes")), self.corpus)
        cells = (read_cells(self.result.path("columns"), column).unique().drop_null() for column in columns)
        spellings = spellings_in(cell for own in cells for cell in own.to_pylist())
        return {spelling.strip() for spelling in spellings if code_key(spelling) not in NO_CODE}

    def check_can_be_coded(self) -> None:
        settings = self.settings
        coded = settings.model_copy(update={"codes": settings.codes.model_copy(update={"codebook": CODEBOOK})})
        if coded.coded_corpus != self.corpus or not coded.coded_encoding:
            raise ShoalError(f"Codes are for the corpus {coded.coded_corpus}. Set codes.corpus to {self.corpus} first.")

    def has_learnt_codebook(self) -> bool:
        now, then = taught_by(self.settings, self.paths), self._taught(self.paths)
        return bool(now and then and now["codebook"] == then["codebook"])

    def in_columns(self, codebook: Codebook) -> InColumns:
        """They are read once for each lesson, and not for each text that is coded."""
        if not self._in_columns or self._in_columns[0] != self._lessons:
            self._in_columns = self._lessons, read_in_columns(self.settings, self.paths, self.corpus, codebook)
        return self._in_columns[1]

    def ids_and_texts(self) -> Iterator[tuple[str, str]]:
        return zip(self.texts["id"].to_pylist(), self.texts["text"].to_pylist(), strict=True)

    @cached_property
    def row_keys(self) -> list[str]:
        """What stands for each text in the files that people commit. It is empty for an empty text."""
        return [key_of(text) if text.strip() else "" for text in self.texts["text"].to_pylist()]

    def keys(self, rows: Sequence[int]) -> tuple[list[str], str]:
        """Those of some texts, and in words how many texts have them. An edit holds for every copy of a text."""
        chosen = Counter(key for row in rows if row < len(self.row_keys) and (key := self.row_keys[row]))
        if not chosen:
            raise ShoalError("That text is empty, so no edit can name it.")
        copies = sum(key in chosen for key in self.row_keys) - chosen.total()
        return list(chosen), counted(chosen.total(), "text") + (
            f" and {counted(copies, 'copy', 'copies')}" if copies else ""
        )

    def text_of(self, key: str) -> str:
        row = self._row_of_key.get(key)
        return "" if row is None else " ".join(self._summary.sample.texts[row].split())

    @cached_property
    def _row_of_key(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.row_keys)}

    def edited(self) -> Edited:
        return self._correct()[0]

    def said(self) -> Said:
        return self._correct()[1]

    def names(self) -> dict[tuple[str, int], str]:
        """Of each theme, cluster and point, by kind and id, under the edits."""
        edited, points = self.edited(), self.said().points
        names = {("cluster", cluster): name for cluster, name in edited.corrections.names.items()}
        names |= {("cluster", one.cluster): one.name or f"Cluster {one.cluster}" for one in edited.clusters}
        names |= {("theme", one.theme): one.name for one in edited.themes}
        return names | {
            ("point", point): wording for point, wording in zip(points["point"], points["wording"], strict=True)
        }

    def first_names(self) -> dict[tuple[str, int], str]:
        """The same, before any edit."""
        described = self.edited().described
        themes = describe_themes(described.clusters, self.grouping.themes, described.headings)
        names = {("cluster", one.cluster): one.name for one in described.clusters}
        return names | {("theme", one.theme): one.name for one in themes} | self._first_wordings

    @cached_property
    def _first_wordings(self) -> dict[tuple[str, int], str]:
        points = read_table(stored).to_pylist() if (stored := self.result.stored("raw_points")) else []
        return {("point", one["point"]): one["wording"] for one in points}

    def contents(self) -> dict[Path, bytes | None]:
        if self._fit_stamp() != self._fit:
            raise ShoalError(f"{self.folder} now holds another fit. Start `shoal review` again.")
        return read_contents([self.paths.edits, self.params, self.codebook, self.paths.coded])

    def as_seen(self, stamp: str) -> dict[Path, bytes | None]:
        if stamp_of(contents := self.contents()) != stamp:
            raise ConflictError("The files were changed in another tab, or by hand. Nothing was written: try again.")
        return contents

    def status(self) -> dict[str, Any]:
        return {
            "stamp": stamp_of(self.contents()),
            "view": str(self._view()),
            "isLearning": bool(self._learner),
            "isBehind": self.is_behind(),
            "trouble": self.trouble,
        }

    def is_behind(self) -> bool:
        """Whether the report and the tables were written under other edits or codes, whoever has changed those."""
        try:
            return self._reported != self._marks()
        except ShoalError:
            return True

    def page(self, app: App) -> str:
        settings, app = self.settings, replace(app, extras=self._extras())
        return render_page(settings.profile, [self._summary], [self.run()], heading=settings.report.title, app=app)

    def explorer(self, is_quick: bool) -> dict[str, Any]:
        """A quick one, just after an edit, has every text in its place, but no tallies yet."""
        if not is_quick or not self._drawn or self._drawn[0] == self._view() or self._drawn[0][1] != self._lessons:
            return whole_run(self._summary, self.run()) | self._extras()
        last, edited, said = self._drawn[1], self.edited(), self.said()
        placed, themes = edited.placed, pd.DataFrame(map(vars, edited.themes), columns=last.findings.themes.columns)
        tags = {
            "mentions": said.mentions[["row", "cluster", "tone"]],
            "points": said.point_texts[["row", "point"]].assign(tone=None),
        }
        run = replace(
            last,
            clusters=pd.DataFrame(edited.cluster_rows()),
            assigned=np.where(placed.is_aside & (placed.aside_clusters < 0), ASIDE, placed.clusters),
            findings=replace(last.findings, themes=themes, points=said.points, tallies=last.findings.tallies[:0]),
            tags=last.tags and replace(last.tags, **tags),
        )
        return whole_run(self._summary, run) | self._extras()

    def run(self) -> RunResult:
        if not self._drawn or self._drawn[0] != self._view():
            view, name, run = self._view(), self.result.name, self.result.settings.model_copy(update={"briefing": True})
            settings = self.settings
            if settings.report.period:  # The app shows the briefing of all the texts that it corrects.
                settings = settings.model_copy(update={"report": settings.report.model_copy(update={"period": ""})})
            facts = gather_run(settings, self.paths, self.corpus, *self._correct())
            write_briefing(Packer(settings, self.paths, name, facts))
            self._drawn = view, read_run(self.paths, name, run, self._summary)
        return self._drawn[1]

    def learn(self) -> None:
        """Start to fit the codes again, if the files have changed since they last were."""
        stamp, settings = stamp_of({**self.contents(), self.paths.edits: None}), self.settings
        if self._learner or stamp == self._tried:
            return
        self._tried, self.trouble = stamp, ""
        try:
            if taught_by(settings, self.paths) != self._taught(self.paths):
                self._learner = Thread(target=self._learn, args=[settings], daemon=True)
                self._learner.start()
        except ShoalError as error:
            self.trouble = first_line(error)

    def write_report(self) -> str:
        marks, page = (
            self._marks(),
            redraw(self.folder, open_results(self.folder) if not self.is_project else self.result.of, self.settings),
        )
        self._reported = marks
        return f"The report is {page}" + (". `shoal run` records the changes as a version." if self.is_project else "")

    def _marks(self) -> object:
        edits = read_edits(self.paths.edits)
        return (edits if edits.run in ("", self.result.name) else edits.without_ids()).digest, taught_by(
            self.settings, self.paths
        )

    def _taught(self, paths: Paths) -> dict[str, str] | None:
        return was_taught_by(paths, self.settings.coded_corpus or self.corpus)

    def _correct(self) -> tuple[Edited, Said]:
        if not self._corrected or self._corrected[0] != self._view()[0]:
            stamp, name, paths, settings = self._view()[0], self.result.name, self.paths, self.settings
            edited = read_edited(settings, paths, name, read_corrections(paths.edits, settings, name, self.grouping))
            self._corrected = stamp, edited, read_said(settings.runs[name], paths, name, edited)
        return self._corrected[1:]

    def _extras(self) -> dict[str, Any]:
        """What only the app's page knows of a run: the texts that people have coded."""
        fits = if_stored(self.paths, "code_fits", self.corpus)
        return {"byPeople": np.flatnonzero(read_table(fits, ["coded"])["coded"].is_valid()).tolist() if fits else []}

    def _learn(self, settings: Settings) -> None:
        lesson = Draft(self.paths.root / "lesson", self.result.of, CODING)
        try:
            call_scripts("code", None, settings, lesson)
            with self.lock:
                new, old = (Layout(each.root)("raw_codes", "").parent for each in (lesson, self.paths))
                shutil.rmtree(old, ignore_errors=True)
                old.parent.mkdir(exist_ok=True)
                if new.exists():  # There may be no codes any more.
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
