"""Find the responses that an erasure is about, in the folder and in every version."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from shoal.arrays import Bools, Ints
from shoal.atomic import md5_of
from shoal.corpora.erased import Response, Responses
from shoal.corpora.fingerprints import Fingerprint, digest
from shoal.corpora.schema import ERASED
from shoal.errors import ShoalError
from shoal.formats import read_json
from shoal.progress import progress
from shoal.project.erasure.inputs import read_inputs
from shoal.project.erasure.traces import Traces
from shoal.project.versions import users_commits
from shoal.run.erasures import Erasure
from shoal.run.result import WORKSPACE, Results, open_results, open_revision
from shoal.run.storage import LostError, Storage
from shoal.run.versions import Revision, Version, list_versions
from shoal.settings.params import load_settings
from shoal.store.layout import RAW, if_stored
from shoal.store.tables import read_table
from shoal.store.tokens import read_vocabulary
from shoal.text.parts import split_parts
from shoal.text.vocabulary import Tokenizer
from shoal.text.words import plain_text
from shoal.vectors.known import text_keys


@dataclass(frozen=True)
class State:
    """The project's files in the folder, in a version, or in a commit of the user's that has a dvc.lock."""

    results: Results
    commit: str | None
    is_version: bool

    def reading(self) -> AbstractContextManager[None]:
        """A version must be read whole. The outputs of the folder, or of the user's own commit, need not be there."""
        return self._naming_the_cure() if self.is_version else suppress(ShoalError)

    @contextmanager
    def _naming_the_cure(self) -> Iterator[None]:
        try:
            yield
        except LostError as error:
            raise ShoalError(
                f"{error} An erasure must read every version. Mount the remote or restore the file, or else give the "
                f"version up by `git tag --delete {self.results.name}`, and on the git remote too."
            ) from None

    def responses(self, corpus: str) -> tuple[Responses, list[str]] | None:
        """One for each text, and the texts' ids. None if the corpus has not been read."""
        path, setting = self.results.path, self.results.settings.corpora[corpus].source.id
        if not if_stored(path, "notes", corpus):
            return None
        table = read_table(path("texts", corpus), ["id", "text"])
        table = table.append_column("extra", read_table(path("columns", corpus), ["extra"])["extra"])
        return Responses.of_corpus(table, setting, read_json(path("notes", corpus))), table["id"].to_pylist()

    def inputs(self, corpus: str, seen: set[str | None]) -> Iterator[tuple[Path, Responses]]:
        """Of the files that no state before this one had."""
        settings, raw = self.results.settings, self.results.paths.raw(corpus)
        if folder := if_stored(lambda *_: self.results.fetch(raw), "", ""):
            for file in read_inputs(folder, settings.corpora[corpus].source, lambda file: md5_of(file) not in seen):
                seen.add(md5_of(file.path))
                yield from ((RAW / corpus / file.path.relative_to(folder), one) for one in file.responses())


def open_states(storage: Storage, versions: Sequence[Version]) -> list[State]:
    """The versions come first, oldest first."""
    root, commits = storage.root, {version.commit: version.name for version in versions}
    states = [
        State(open_revision(Revision(root, commit, storage, name)), commit, True) for commit, name in commits.items()
    ]
    for commit in users_commits(root, only_tips=False):
        with suppress(ShoalError):
            states.append(State(open_revision(Revision(root, commit, storage, commit[:7])), commit, False))
    return [*states, State(open_results(root, WORKSPACE), None, False)]


def _each_corpus(states: Sequence[State], task: str) -> Iterator[tuple[State, str]]:
    with progress(task, len(states)) as advance:
        for state in states:
            yield from ((state, corpus) for corpus in state.results.settings.own_corpora)
            advance(1)


def identify(root: Path, states: Sequence[State], ids: Collection[str]) -> dict[Fingerprint, list[tuple[str, str]]]:
    """The responses that have these ids, each with its id beside each of its texts.

    An id is looked up in the column that `source.id` names now. Without one, it is a row's number in the last version.
    """
    found, seen, settings = dict[Fingerprint, list[tuple[str, str]]](), set[str | None](), load_settings(root)
    by_number = list[tuple[str, Response]]()
    latest = next((version.commit for version in reversed(list_versions(root))), None)

    def take(rows: Sequence[Response], their_ids: Sequence[str | None], column: str | None) -> None:
        for row, its_id in zip(rows, their_ids, strict=True):
            if its_id is not None and its_id in ids and (column or row.texts):
                found[Fingerprint(row.hashes(), digest(its_id), column)] = [(its_id, one) for one in row.texts or [""]]
                by_number.extend([] if column else [(its_id, row)])

    for state, corpus in _each_corpus(states, "Looking the ids up"):
        column = settings.corpora[corpus].source.id if corpus in settings.corpora else None
        with state.reading():
            for _, responses in state.inputs(corpus, seen) if column else ():
                take(responses.rows, responses.ids(column), column)
        with state.reading():
            if (column or state.commit == latest) and (stored := state.responses(corpus)):
                responses, stored_ids = stored
                take(responses.rows, responses.ids(column) if column else stored_ids, column)
    for state, corpus in _each_corpus(states, "Looking for the same rows") if by_number else ():
        with state.reading():
            rows = stored[0].rows if (stored := state.responses(corpus)) else []
            for its_id, wanted in by_number:
                for row in filter(wanted.is_same_row, rows):
                    found.setdefault(Fingerprint(row.hashes(), digest(its_id), None), [(its_id, row.texts[0])])
    return found


def previous_rows(folder: Path, erased: Collection[Fingerprint]) -> Bools:
    """Which of the rows that a version started from are erased. They have no other columns, so they go by text."""
    texts = read_table(
        folder / ("texts.parquet" if (folder / "texts.parquet").exists() else "raw_assignments.parquet"), ["id", "text"]
    )
    responses = Responses.of_corpus(texts.append_column("extra", pa.nulls(len(texts))), None, {"header": []})
    return np.asarray(responses.matching(erased) | (texts["id"].to_numpy() == ERASED))


@dataclass
class Search:
    """Where some responses are, and what only they say."""

    erased: Sequence[Fingerprint]
    texts: set[str] = field(default_factory=set)  # as typed, and as cleaned
    inputs: set[Path] = field(default_factory=set)  # that have one of them
    commits: set[str | None] = field(default_factory=set)  # whose tables have one of them
    rows: dict[tuple[str | None, str], Ints] = field(default_factory=dict)  # by commit and corpus
    kept: dict[str, str] = field(default_factory=dict)  # every other text and cell; a text has its id
    _cells: set[str] = field(default_factory=set)
    _erased_keys: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # by table
    _kept_keys: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    _tokenizers: set[Tokenizer] = field(default_factory=set)

    def read(self, states: Sequence[State]) -> None:
        seen = set[str | None]()
        for state, corpus in _each_corpus(states, "Searching the versions"):
            with state.reading():
                for path, responses in state.inputs(corpus, seen):
                    if self._sort(responses, [""] * len(responses.rows)).any():
                        self.inputs.add(path)
            with state.reading():
                if stored := state.responses(corpus):
                    self._read_tables(state, corpus, goes := self._sort(*stored))
                    if any(its_id != ERASED for its_id in compress(stored[1], goes)):
                        self.commits.add(state.commit)
            with state.reading():
                self._read_previous(state, corpus)

    def read_originals(self, root: Path, pending: Sequence[Erasure], versions: Sequence[Version]) -> None:
        """For the words of another clone's erasure, from the files that it has replaced, where they still exist."""
        for state in open_states(Storage(root, ignoring=tuple(pending)), versions):
            for corpus in state.results.settings.own_corpora:
                with suppress(ShoalError):
                    if stored := state.responses(corpus):
                        self._read_tables(state, corpus, self._sort(*stored))

    @cached_property
    def quotations(self) -> list[str]:
        """The hashes of the texts that no other row has."""
        return sorted({digest(text) for text in self.texts if self.traces.is_private(text)})

    @cached_property
    def traces(self) -> Traces:
        """Once every state has been read."""
        return Traces(self.texts | self._cells, self.kept, self._tokenizers)

    def keys(self, table: str) -> Ints:
        """Those of the records in a table's shards that only the erased texts use."""
        if table == "parts":
            parts = [text[start:end] for text in self.texts for start, end in [(0, len(text)), *split_parts(text)]]
            return text_keys([plain_text(part) for part in parts if self.traces.is_private(part)])
        return np.array(sorted(self._erased_keys[table] - self._kept_keys[table]), np.int64)

    def _sort(self, responses: Responses, ids: Sequence[str]) -> Bools:
        """Into the erased and the kept. A row that has been emptied may still have words in other tables."""
        goes = responses.matching(self.erased) | (np.array(ids, object) == ERASED)
        self.kept |= dict.fromkeys(responses.header, "")
        for row, its_id, is_erased in zip(responses.rows, ids, goes.tolist(), strict=True):
            if is_erased:
                self.texts.update(row.texts)
                self._cells.update(cell for cell in row.cells.values() if cell != ERASED)
            else:
                for cell in row.cells.values():
                    self.kept.setdefault(cell, "")
                self.kept |= {text: its_id or self.kept.get(text, "") for text in row.texts}
        return np.asarray(goes)

    def _read_previous(self, state: State, corpus: str) -> None:
        """A text that has left the window is still in what the next version started from."""
        results = state.results
        for name in (name for name, run in results.settings.runs.items() if run.corpus == corpus):
            folder = if_stored(lambda _, run: results.fetch(results.paths.previous(run)), "previous", name)
            if folder and (folder / "texts.parquet").is_dir():
                goes = previous_rows(folder, self.erased)
                for table in ("texts", "cleaned", "encodings"):
                    for stored in folder.rglob(f"{table}.parquet"):
                        keys = read_table(stored, ["key"])["key"].to_numpy()
                        self._erased_keys[table].update(keys[goes].tolist() if len(keys) == len(goes) else ())

    def _read_tables(self, state: State, corpus: str, goes: Bools) -> None:
        settings, path = state.results.settings, state.results.path
        self.rows[state.commit, corpus] = np.flatnonzero(goes)
        owners = [(table, corpus) for table in ("texts", "columns", "cleaned")]
        owners += [("encodings", name) for name, encoding in settings.encodings.items() if encoding.corpus == corpus]
        for table, owner in owners:
            stored = if_stored(path, table, owner)
            if stored and (stored.is_dir() or table == "encodings"):
                keys = read_table(stored, ["key"])["key"].to_numpy()
                if len(keys) == len(goes):  # The folder's tables may be from different runs.
                    self._erased_keys[table].update(keys[goes].tolist())
                    self._kept_keys[table].update(keys[~goes].tolist())
        if not goes.any():
            return
        self._tokenizers.add(read_vocabulary(path("vocabulary", corpus)).tokenizer)
        if state.is_version:  # In one that a teammate made, only `assignments` may still have the text.
            runs = [name for name, run in settings.runs.items() if run.corpus == corpus]
            others = [if_stored(path, "cleaned", corpus), *(if_stored(path, "assignments", name) for name in runs)]
            for other in filter(None, others):
                self.texts.update(filter(None, read_table(other, ["text"])["text"].filter(goes).to_pylist()))
