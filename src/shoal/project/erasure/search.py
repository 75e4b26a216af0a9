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
from shoal.store.layout import RAW, path_if_stored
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
        """Guard a block that reads this state. An error is raised for a version, and ignored for any other state.

        A version must be read whole. The outputs of the folder, or of the user's own commit, need not be there.
        """
        return self._advising_on_loss() if self.is_version else suppress(ShoalError)

    @contextmanager
    def _advising_on_loss(self) -> Iterator[None]:
        try:
            yield
        except LostError as error:
            raise ShoalError(
                f"{error} An erasure must read every version. Mount the remote or restore the file, or else give the "
                f"version up by `git tag --delete {self.results.name}`, and on the git remote too."
            ) from None

    def responses(self, corpus: str) -> tuple[Responses, list[str]] | None:
        """The response and the id of each text in a corpus's tables. None if the corpus has not been ingested."""
        path, setting = self.results.path, self.results.settings.corpora[corpus].source.id
        if not path_if_stored(path, "notes", corpus):
            return None
        table = read_table(path("texts", corpus), ["id", "text"])
        table = table.append_column("extra", read_table(path("columns", corpus), ["extra"])["extra"])
        return Responses.of_corpus(table, setting, read_json(path("notes", corpus))), table["id"].to_pylist()

    def inputs(self, corpus: str, seen: set[str | None]) -> Iterator[tuple[Path, Responses]]:
        """The responses in a corpus's input files, with each file's path. `seen` has the hashes of files to skip."""
        settings, raw = self.results.settings, self.results.paths.raw(corpus)
        if folder := path_if_stored(lambda *_: self.results.fetch(raw), "", ""):
            for file in read_inputs(folder, settings.corpora[corpus].source, lambda file: md5_of(file) not in seen):
                seen.add(md5_of(file.path))
                yield from ((RAW / corpus / file.path.relative_to(folder), one) for one in file.responses())


def open_states(storage: Storage, versions: Sequence[Version]) -> list[State]:
    """Open every state to search: these versions in order, then the user's own commits, and then the folder."""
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
    """Find the responses that have these ids. Returns each one's fingerprint, with an (id, text) pair for each text.

    An id is looked up in the column that `source.id` names now. Without one, it is a row's number in the last version.
    """
    matches: dict[Fingerprint, list[tuple[str, str]]] = {}
    seen: set[str | None] = set()
    settings = load_settings(root)
    by_number = list[tuple[str, Response]]()
    latest = next((version.commit for version in reversed(list_versions(root))), None)

    def collect_matches(rows: Sequence[Response], row_ids: Sequence[str | None], column: str | None) -> None:
        for row, row_id in zip(rows, row_ids, strict=True):
            if row_id is not None and row_id in ids and (column or row.texts):
                fingerprint = Fingerprint(row.hashes(), digest(row_id), column)
                matches[fingerprint] = [(row_id, text) for text in row.texts or [""]]
                if not column:
                    by_number.append((row_id, row))

    for state, corpus in _each_corpus(states, "Looking the ids up"):
        column = settings.corpora[corpus].source.id if corpus in settings.corpora else None
        with state.reading():
            for _, responses in state.inputs(corpus, seen) if column else ():
                collect_matches(responses.rows, responses.ids(column), column)
        with state.reading():
            if (column or state.commit == latest) and (stored := state.responses(corpus)):
                responses, stored_ids = stored
                collect_matches(responses.rows, responses.ids(column) if column else stored_ids, column)
    for state, corpus in _each_corpus(states, "Looking for the same rows") if by_number else ():
        with state.reading():
            rows = stored[0].rows if (stored := state.responses(corpus)) else []
            for row_id, wanted in by_number:
                for row in filter(wanted.is_same_row, rows):
                    matches.setdefault(Fingerprint(row.hashes(), digest(row_id), None), [(row_id, row.texts[0])])
    return matches


def previous_rows(folder: Path, erased: Collection[Fingerprint]) -> Bools:
    """Which rows of a run's previous state are erased. They have no other columns, so they are matched by text."""
    texts = read_table(
        folder / ("texts.parquet" if (folder / "texts.parquet").exists() else "raw_assignments.parquet"), ["id", "text"]
    )
    responses = Responses.of_corpus(texts.append_column("extra", pa.nulls(len(texts))), None, {"header": []})
    return np.asarray(responses.matching(erased) | (texts["id"].to_numpy() == ERASED))


@dataclass
class Search:
    """A search of the project's states for the erased responses: where they are, and which words only they have."""

    erased: Sequence[Fingerprint]
    texts: set[str] = field(default_factory=set)  # as typed, and as cleaned
    inputs: set[Path] = field(default_factory=set)  # the input files that have an erased response
    commits: set[str | None] = field(default_factory=set)  # the commits whose tables have one
    rows: dict[tuple[str | None, str], Ints] = field(default_factory=dict)  # the erased rows, by commit and corpus
    kept: dict[str, str] = field(default_factory=dict)  # every other text, with its id; and every other cell, with ""
    _cells: set[str] = field(default_factory=set)
    _erased_keys: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # by table
    _kept_keys: defaultdict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    _tokenizers: set[Tokenizer] = field(default_factory=set)

    def read(self, states: Sequence[State]) -> None:
        """Search each state's inputs, tables and previous state."""
        seen = set[str | None]()
        for state, corpus in _each_corpus(states, "Searching the versions"):
            with state.reading():
                for path, responses in state.inputs(corpus, seen):
                    if self._partition(responses, [""] * len(responses.rows)).any():
                        self.inputs.add(path)
            with state.reading():
                if stored := state.responses(corpus):
                    is_erased = self._partition(*stored)
                    self._read_tables(state, corpus, is_erased)
                    if any(row_id != ERASED for row_id in compress(stored[1], is_erased)):
                        self.commits.add(state.commit)
            with state.reading():
                self._read_previous(state, corpus)

    def read_originals(self, root: Path, pending: Sequence[Erasure], versions: Sequence[Version]) -> None:
        """Learn the words of another clone's erasure from the files that it replaced, where they still exist."""
        for state in open_states(Storage(root, ignoring=tuple(pending)), versions):
            for corpus in state.results.settings.own_corpora:
                with suppress(ShoalError):
                    if stored := state.responses(corpus):
                        self._read_tables(state, corpus, self._partition(*stored))

    @cached_property
    def quotations(self) -> list[str]:
        """The hashes of the erased texts that no other row has."""
        return sorted({digest(text) for text in self.texts if self.traces.is_unique_to_erased(text)})

    @cached_property
    def traces(self) -> Traces:
        """The words and phrases that only the erased responses have. Ask only after every state has been read."""
        return Traces(self.texts | self._cells, self.kept, self._tokenizers)

    def keys(self, table: str) -> Ints:
        """The keys of the records, in a table's shards, that only the erased texts use."""
        if table == "parts":
            parts = [text[start:end] for text in self.texts for start, end in [(0, len(text)), *split_parts(text)]]
            return text_keys([plain_text(part) for part in parts if self.traces.is_unique_to_erased(part)])
        return np.array(sorted(self._erased_keys[table] - self._kept_keys[table]), np.int64)

    def _partition(self, responses: Responses, ids: Sequence[str]) -> Bools:
        """Sort responses into the erased and the kept, and return which are erased.

        A row that has been emptied counts as erased, as other tables may still have its words.
        """
        is_erased = responses.matching(self.erased) | (np.array(ids, object) == ERASED)
        self.kept |= dict.fromkeys(responses.header, "")
        for row, row_id, row_is_erased in zip(responses.rows, ids, is_erased.tolist(), strict=True):
            if row_is_erased:
                self.texts.update(row.texts)
                self._cells.update(cell for cell in row.cells.values() if cell != ERASED)
            else:
                for cell in row.cells.values():
                    self.kept.setdefault(cell, "")
                self.kept |= {text: row_id or self.kept.get(text, "") for text in row.texts}
        return np.asarray(is_erased)

    def _read_previous(self, state: State, corpus: str) -> None:
        """Collect the erased texts' keys from each run's previous state, which still has texts that left the window."""
        results = state.results
        for name in (name for name, run in results.settings.runs.items() if run.corpus == corpus):
            folder = path_if_stored(lambda _, run: results.fetch(results.paths.previous(run)), "previous", name)
            if folder and (folder / "texts.parquet").is_dir():
                is_erased = previous_rows(folder, self.erased)
                for table in ("texts", "cleaned", "encodings"):
                    for stored in folder.rglob(f"{table}.parquet"):
                        keys = read_table(stored, ["key"])["key"].to_numpy()
                        self._erased_keys[table].update(keys[is_erased].tolist() if len(keys) == len(is_erased) else ())

    def _read_tables(self, state: State, corpus: str, is_erased: Bools) -> None:
        """Collect the keys of a corpus's erased and kept rows, and the erased texts as other tables spell them."""
        settings, path = state.results.settings, state.results.path
        self.rows[state.commit, corpus] = np.flatnonzero(is_erased)
        owners = [(table, corpus) for table in ("texts", "columns", "cleaned")]
        owners += [("encodings", name) for name, encoding in settings.encodings.items() if encoding.corpus == corpus]
        for table, owner in owners:
            stored = path_if_stored(path, table, owner)
            if stored and (stored.is_dir() or table == "encodings"):
                keys = read_table(stored, ["key"])["key"].to_numpy()
                if len(keys) == len(is_erased):  # The folder's tables may be from different runs.
                    self._erased_keys[table].update(keys[is_erased].tolist())
                    self._kept_keys[table].update(keys[~is_erased].tolist())
        if not is_erased.any():
            return
        self._tokenizers.add(read_vocabulary(path("vocabulary", corpus)).tokenizer)
        if state.is_version:  # In one that a teammate made, only `assignments` may still have the text.
            runs = [name for name, run in settings.runs.items() if run.corpus == corpus]
            others = [
                path_if_stored(path, "cleaned", corpus),
                *(path_if_stored(path, "assignments", name) for name in runs),
            ]
            for other in filter(None, others):
                self.texts.update(filter(None, read_table(other, ["text"])["text"].filter(is_erased).to_pylist()))
