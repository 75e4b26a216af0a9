"""One run, open for review. Its tables are rebuilt in a scratch folder whenever the files that people edit change."""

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
from threading import RLock
from typing import Any

import numpy as np
import pandas as pd
import psutil

from shoal.briefing.counted import gather_run
from shoal.briefing.edited import read_corrections, read_edited
from shoal.briefing.pack import Packer
from shoal.briefing.reported import read_run, read_summary
from shoal.briefing.said import Said, read_mentions_and_points
from shoal.briefing.tables import write_briefing
from shoal.coding.codebook import NO_CODE, Code, Codebook, code_key
from shoal.coding.codebook_edits import read_codes
from shoal.coding.people import spellings_in
from shoal.coding.stored.coded_rows import InColumns, coded_columns, read_in_columns
from shoal.coding.stored.freshness import stored_digests, taught_by
from shoal.edits.edited_run import Edited
from shoal.edits.file import read_edits
from shoal.edits.keys import key_of
from shoal.errors import ShoalError
from shoal.formats import read_json
from shoal.pipeline.draft import Draft
from shoal.pipeline.folder import NO_REFIT_SECTIONS, present_settings, redraw
from shoal.report.content import ASIDE, RunResult
from shoal.report.explorer import whole_run
from shoal.report.page import App, render_page
from shoal.report.sentences import counted
from shoal.review.files import ConflictError, read_contents, stamp_of
from shoal.review.training import Training
from shoal.run.result import open_results
from shoal.settings.models import Settings
from shoal.settings.params import PARAMS, parse_settings
from shoal.store.grouping import read_grouping
from shoal.store.layout import BRIEFING, CODING, PRIVATE, Paths, path_if_stored
from shoal.store.tables import count_rows, read_about, read_cells, read_table
from shoal.topics.describe import describe_themes

MAX_TEXTS = 1_000_000
CODEBOOK = "codebook.yaml"  # the codebook's file name, if the settings name none


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """Make a temporary folder for one review, and remove any that a crash has left.

    The scratch folder holds texts, so it is kept inside the folder that they came from.
    """
    open_results(folder)
    parent = folder / PRIVATE / "review"
    parent.mkdir(parents=True, exist_ok=True)
    for leftover in parent.glob("[0-9]*-*"):
        if not psutil.pid_exists(int(leftover.name.partition("-")[0])):
            shutil.rmtree(leftover, ignore_errors=True)
    with TemporaryDirectory(prefix=f"{os.getpid()}-", dir=parent, ignore_cleanup_errors=True) as scratch:
        yield Path(scratch)
    with suppress(OSError):
        os.removedirs(parent)


class Review:
    """The state of one run under review: its texts, the files that people edit, and the results under those edits.

    Callers must hold `lock`. Only the thread that trains the coder runs without it.
    """

    def __init__(self, folder: Path, run: str | None, scratch: Path) -> None:
        self.folder = folder
        self.result = open_results(folder).run(run)
        self.lock = RLock()
        finished = self.result.of
        self.is_project = finished.is_project
        self.params = folder / PARAMS if self.is_project else finished.paths.root / PARAMS
        self.paths = Draft(scratch, finished, BRIEFING + CODING)
        self.corpus = self.result.settings.corpus
        if (count := count_rows(self.result.path("texts"))) > MAX_TEXTS:
            raise ShoalError(
                f"{folder} has {count:,} texts, and a browser can review {MAX_TEXTS:,}. Cluster a sample, "
                "review that, and give it the other texts with `shoal assign`."
            )
        self._opened_fit_stamp = self._fit_stamp()
        self.texts = read_table(self.result.path("texts"))
        self.grouping = read_grouping(self.result.path("grouping"))
        # The first item of each cache is the key for which the rest holds.
        self._edited_cache: tuple[str, Edited, Said] | None = None
        self._settings_cache: tuple[bytes, Settings] | None = None
        self._run_cache: tuple[tuple[str, int], RunResult] | None = None
        self._columns_cache: tuple[int, InColumns] | None = None
        self.training = Training(self.paths, finished, self.lock)
        self._reported_digests: object = (
            read_about(self.result.path("clusters"))["edits_mark"],
            self._trained_on(finished.path),
        )
        summary = read_summary(self.settings, self.paths, self.corpus, maxsize)
        self._summary = replace(summary, sample=summary.sample.in_order())
        self.times = self._summary.sample.times
        ids_and_texts = self.texts.select(["id", "text"]).to_pandas()
        self.draw_order = pd.util.hash_pandas_object(ids_and_texts, index=False).to_numpy()
        if stored := self.result.stored("raw_codes"):
            codes = self.paths("raw_codes", self.corpus).parent
            codes.mkdir(parents=True)
            for table in (stored, self.result.path("code_fits")):
                shutil.copyfile(table, codes / table.name)

    @property
    def settings(self) -> Settings:
        """The settings of the fit, updated with the folder's current values of those that need no new fit."""
        content, fitted = self.params.read_bytes(), self.result.of.settings
        if not self._settings_cache or self._settings_cache[0] != content:
            wanted = parse_settings(content, self.params).model_dump(include=NO_REFIT_SECTIONS)
            self._settings_cache = content, fitted.parse(fitted.model_dump() | wanted)
        return self._settings_cache[1]

    @property
    def codebook(self) -> Path:
        return self.paths.own_file(self.settings.codes.codebook or CODEBOOK)

    def codes(self) -> tuple[Code, ...]:
        """The codes of the current codebook or, without one, those that people gave in a column of the input."""
        if self.settings.codes.codebook:
            return read_codes(self.codebook)
        table = path_if_stored(self.paths, "raw_codes", self.corpus) if self.settings.coded_corpus else None
        return tuple(Code(code["name"]) for code in read_about(table)["codes"]) if table else ()

    def codes_in_columns(self) -> set[str]:
        """The names of the codes that people gave in columns of the input."""
        columns = coded_columns(self.settings, read_json(self.result.path("notes")), self.corpus)
        cells = (read_cells(self.result.path("columns"), column).unique().drop_null() for column in columns)
        spellings = spellings_in(cell for column_cells in cells for cell in column_cells.to_pylist())
        return {spelling.strip() for spelling in spellings if code_key(spelling) not in NO_CODE}

    def check_can_be_coded(self) -> None:
        """Raise an error unless a codebook would apply to this run's corpus."""
        settings = self.settings
        coded = settings.model_copy(update={"codes": settings.codes.model_copy(update={"codebook": CODEBOOK})})
        if coded.coded_corpus != self.corpus or not coded.coded_encoding:
            raise ShoalError(f"Codes are for the corpus {coded.coded_corpus}. Set codes.corpus to {self.corpus} first.")

    def has_learnt_codebook(self) -> bool:
        """Whether the coder was trained on the codebook as it is now."""
        current, trained = taught_by(self.settings, self.paths), self._trained_on(self.paths)
        return bool(current and trained and current["codebook"] == trained["codebook"])

    def in_columns(self, codebook: Codebook) -> InColumns:
        """The codes that people gave in columns of the input, cached until the next training."""
        if not self._columns_cache or self._columns_cache[0] != self.training.completed:
            self._columns_cache = (
                self.training.completed,
                read_in_columns(self.settings, self.paths, self.corpus, codebook),
            )
        return self._columns_cache[1]

    def ids_and_texts(self) -> Iterator[tuple[str, str]]:
        return zip(self.texts["id"].to_pylist(), self.texts["text"].to_pylist(), strict=True)

    @cached_property
    def row_keys(self) -> list[str]:
        """The key that stands for each text in the files that people commit. An empty text has an empty key."""
        return [key_of(text) if text.strip() else "" for text in self.texts["text"].to_pylist()]

    def keys(self, rows: Sequence[int]) -> tuple[list[str], str]:
        """The distinct keys of some rows, and a phrase for how many texts have them.

        An edit applies to every duplicate of a text, so the phrase counts those too.
        """
        chosen = Counter(key for row in rows if row < len(self.row_keys) and (key := self.row_keys[row]))
        if not chosen:
            raise ShoalError("That text is empty, so no edit can name it.")
        duplicates = sum(key in chosen for key in self.row_keys) - chosen.total()
        phrase = counted(chosen.total(), "text")
        if duplicates:
            phrase += f" and {counted(duplicates, 'copy', 'copies')}"
        return list(chosen), phrase

    def text_of(self, key: str) -> str:
        """The text with this key, on one line, or an empty string if there is none."""
        row = self._row_of_key.get(key)
        return "" if row is None else " ".join(self._summary.sample.texts[row].split())

    @cached_property
    def _row_of_key(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.row_keys)}

    def edited(self) -> Edited:
        """The clusters and themes under the current edits."""
        return self._apply_edits()[0]

    def said(self) -> Said:
        """The mentions, points and tones under the current edits."""
        return self._apply_edits()[1]

    def names(self) -> dict[tuple[str, int], str]:
        """The name of each theme, cluster and point under the current edits, by kind and id."""
        edited, points = self.edited(), self.said().points
        names = {("cluster", cluster): name for cluster, name in edited.corrections.names.items()}
        names |= {("cluster", one.cluster): one.name or f"Cluster {one.cluster}" for one in edited.clusters}
        names |= {("theme", one.theme): one.name for one in edited.themes}
        return names | {
            ("point", point): wording for point, wording in zip(points["point"], points["wording"], strict=True)
        }

    def first_names(self) -> dict[tuple[str, int], str]:
        """The name of each theme, cluster and point before any edit, by kind and id."""
        described = self.edited().described
        themes = describe_themes(described.clusters, self.grouping.themes, described.headings)
        names = {("cluster", one.cluster): one.name for one in described.clusters}
        return names | {("theme", one.theme): one.name for one in themes} | self._first_wordings

    @cached_property
    def _first_wordings(self) -> dict[tuple[str, int], str]:
        points = read_table(stored).to_pylist() if (stored := self.result.stored("raw_points")) else []
        return {("point", one["point"]): one["wording"] for one in points}

    def contents(self) -> dict[Path, bytes | None]:
        """Read the files that people edit. Raises an error if the folder's fit has been replaced."""
        if self._fit_stamp() != self._opened_fit_stamp:
            raise ShoalError(f"{self.folder} now holds another fit. Start `shoal review` again.")
        return read_contents([self.paths.edits, self.params, self.codebook, self.paths.coded])

    def as_seen(self, stamp: str) -> dict[Path, bytes | None]:
        """Read the files that people edit, and raise a conflict if they no longer match the page's stamp."""
        contents = self.contents()
        if stamp_of(contents) != stamp:
            raise ConflictError("The files were changed in another tab, or by hand. Nothing was written: try again.")
        return contents

    def status(self) -> dict[str, Any]:
        """What the page polls for. `Status` in scripts/types.d.ts describes it."""
        return {
            "stamp": stamp_of(self.contents()),
            "view": str(self._view_key()),
            "isLearning": self.training.is_running,
            "isBehind": self.is_behind(),
            "trouble": self.training.trouble,
        }

    def is_behind(self) -> bool:
        """Whether the edits or codes have changed, here or elsewhere, since the report and tables were written."""
        try:
            return self._reported_digests != self._input_digests()
        except ShoalError:
            return True

    def page(self, app: App) -> str:
        settings, app = self.settings, replace(app, extras=self._extras())
        return render_page(settings.profile, [self._summary], [self.run()], heading=settings.report.title, app=app)

    def explorer(self, is_quick: bool) -> dict[str, Any]:
        """The run's data for the explorer.

        The quick form, for just after an edit, has every text in its new cluster but skips the recount and the tallies.
        """
        if (
            not is_quick
            or not self._run_cache
            or self._run_cache[0] == self._view_key()
            or self._run_cache[0][1] != self.training.completed
        ):
            return whole_run(self._summary, self.run()) | self._extras()
        last = self._run_cache[1]
        edited, said = self.edited(), self.said()
        placed = edited.placed
        themes = pd.DataFrame(map(vars, edited.themes), columns=last.findings.themes.columns)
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
        """The run with its briefing, recounted if the edits or the codes have changed."""
        if not self._run_cache or self._run_cache[0] != self._view_key():
            view = self._view_key()
            name = self.result.name
            run = self.result.settings.model_copy(update={"briefing": True})
            settings = self.settings
            if settings.report.period:  # The app shows the briefing of all the texts that it corrects.
                settings = settings.model_copy(update={"report": settings.report.model_copy(update={"period": ""})})
            facts = gather_run(settings, self.paths, self.corpus, *self._apply_edits())
            write_briefing(Packer(settings, self.paths, name, facts))
            self._run_cache = view, read_run(self.paths, name, run, self._summary)
        return self._run_cache[1]

    def learn(self) -> None:
        """Start to train the coder in the background, if its inputs have changed since it was last trained."""
        stamp, settings = stamp_of({**self.contents(), self.paths.edits: None}), self.settings
        self.training.start(stamp, settings, lambda: taught_by(settings, self.paths) != self._trained_on(self.paths))

    def write_report(self) -> str:
        """Rewrite the folder's report under the current edits and codes, and return a message for the user."""
        digests = self._input_digests()
        latest = open_results(self.folder)  # A project may have a newer version than the one under review.
        page = redraw(self.folder, latest, present_settings(self.folder, latest, {}))
        self._reported_digests = digests
        return f"The report is {page}" + (". `shoal run` records the changes as a version." if self.is_project else "")

    def _input_digests(self) -> object:
        """Digests of the current edits and of the coder's current inputs."""
        edits = read_edits(self.paths.edits)
        applicable = edits if edits.run in ("", self.result.name) else edits.without_ids()
        return applicable.digest, taught_by(self.settings, self.paths)

    def _trained_on(self, paths: Paths) -> dict[str, str] | None:
        """Digests of the inputs from which the codes stored in `paths` were learnt."""
        return stored_digests(paths, self.settings.coded_corpus or self.corpus)

    def _apply_edits(self) -> tuple[Edited, Said]:
        """Apply edits.yaml to the run. The result is cached until that file changes."""
        if not self._edited_cache or self._edited_cache[0] != self._view_key()[0]:
            stamp = self._view_key()[0]
            name, paths, settings = self.result.name, self.paths, self.settings
            edited = read_edited(settings, paths, name, read_corrections(paths.edits, settings, name, self.grouping))
            self._edited_cache = stamp, edited, read_mentions_and_points(settings.runs[name], paths, name, edited)
        return self._edited_cache[1:]

    def _extras(self) -> dict[str, Any]:
        """The run's data that only the app's page has: which texts people have coded."""
        fits = path_if_stored(self.paths, "code_fits", self.corpus)
        return {"byPeople": np.flatnonzero(read_table(fits, ["coded"])["coded"].is_valid()).tolist() if fits else []}

    def _view_key(self) -> tuple[str, int]:
        """A value that changes whenever the page would: the digest of edits.yaml, and the number of trainings."""
        return stamp_of(read_contents([self.paths.edits])), self.training.completed

    def _fit_stamp(self) -> int:
        """A value that changes when `shoal cluster` or `dvc repro` replaces the fit. A version's never changes."""
        return self.result.path("raw_assignments").stat().st_mtime_ns if not self.result.of.recorded else 0
