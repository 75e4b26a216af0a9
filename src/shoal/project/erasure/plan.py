"""Store a replacement for each file of a version that holds an erased text, and make the erasure's record."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from shoal.arrays import Ints
from shoal.corpora.fingerprints import Fingerprint
from shoal.progress import progress
from shoal.project.erasure.inputs import read_inputs
from shoal.project.erasure.leftovers import find_strays
from shoal.project.erasure.search import Search, State, previous_rows
from shoal.project.erasure.tables import json_without, table_without
from shoal.project.versions import locked_outputs
from shoal.run.erasures import Record, list_erasures
from shoal.run.storage import Hashes, Storage
from shoal.settings.models import Settings
from shoal.store.layout import LOCK, PREVIOUS, RAW, Layout, is_stage_output
from shoal.store.schemas import SCHEMAS
from shoal.store.shards import INDEX

PAGE = Layout(Path()).page
PACK = Layout(Path()).pack


class Plan:
    """The files that an erasure deletes, and their replacements, which are made from the results of a `Search`."""

    def __init__(self, storage: Storage, search: Search) -> None:
        self._storage, self._search, self._traces = storage, search, search.traces
        self._keys = {name: search.keys(name) for name in ("texts", "columns", "cleaned", "encodings", "parts")}
        self._replaced: dict[str, str | None] = {}  # as in `Record`
        self._stand_ins: list[str] = []
        self._seen: set[str] = set()  # the hashes of the files that have been judged

    def record(self, states: Sequence[State], fingerprints: Sequence[Fingerprint]) -> Record:
        """Store the replacements for these states in the cache, and return the erasure's record. Nothing is deleted."""
        committed = [state for state in states if state.commit]
        with progress("Replacing the files that hold them", len(committed)) as advance:
            for state in committed:
                with state.reading():
                    self._replace_in(state)
                advance(1)
        strays, spared = find_strays(self._storage, self._search, {*self._seen, *filter(None, self._replaced.values())})
        return Record(
            fingerprints=fingerprints,
            quotations=self._search.quotations,
            replaced=self._replaced,
            stand_ins=self._stand_ins,
            strays=strays,
            spared=spared,
            marks=self._traces.signatures,
            checked=[str(state.commit) for state in committed],
            follows=[erasure.name for erasure in list_erasures(self._storage.root)],
        )

    def _replace_in(self, state: State) -> None:
        """Replace the files of one state. A file that several states share is judged once, in the first."""
        files, settings = self._storage.files_under(Path(), str(state.commit)), state.results.settings
        for corpus in settings.own_corpora:
            self._replace_inputs(state, corpus, files)
        reports = {path for path in files if path == PAGE or path.is_relative_to(PACK)}
        for path in sorted(files, key=lambda path: path.is_relative_to(PREVIOUS)):
            if files[path] not in self._seen and path not in reports and not path.is_relative_to(RAW):
                self._replace_output(state, path, files[path])
                self._seen.add(files[path])
        # The page and the pack may have a text masked or cut short, so they are deleted whenever a table changes.
        tables = [md5 for path, md5 in files.items() if is_stage_output(path) and not path.is_relative_to(PREVIOUS)]
        if any(md5 in self._replaced for md5 in tables):
            self._replaced |= {files[path]: None for path in reports}
        self._seen.update(files.values())

    def _replace_inputs(self, state: State, corpus: str, files: Hashes) -> None:
        """Replace each input that has an erased row by a copy without it, or by a stand-in."""
        raw = state.results.paths.raw(corpus)
        unseen = {path: md5 for path, md5 in files.items() if path.is_relative_to(raw) and md5 not in self._seen}
        if not unseen:
            return
        folder, source = state.results.fetch(raw), state.results.settings.corpora[corpus].source
        hashes = {folder / path.relative_to(raw): md5 for path, md5 in unseen.items()}
        quoting = {file for file in hashes if self._traces.quoted.are_in(file.read_bytes())}
        self._replaced |= {hashes[file]: None for file in quoting}
        for file in read_inputs(folder, source, hashes.__contains__):
            is_erased = file.matching(self._search.erased)
            if is_erased.any() or (file.path in quoting and file.chunks):
                content = file.without(is_erased, self._storage.scratch)
                if content is None or self._traces.quoted.are_in(content):
                    md5 = self._store(file.stand_in(is_erased))
                    self._stand_ins.append(md5)
                else:
                    md5 = self._store(content)
                self._replaced[hashes[file.path]] = md5

    def _replace_output(self, state: State, path: Path, md5: str) -> None:
        """Handle an output that has a trace: Shoal's tables and JSON get a replacement, and any other file has none."""
        if not is_stage_output(path):  # Such as a table for the paper, or what one of the user's stages wrote.
            can_be_remade = any(map(path.is_relative_to, locked_outputs(state.results.fetch(LOCK))))
            holds = self._traces.are_in_file if can_be_remade else self._traces.quoted.are_in
            if self._traces and holds(self._storage.fetch(path, md5).read_bytes()):
                self._replaced[md5] = None
            return
        table = path.parent if path.parent.suffix == ".parquet" else path  # It may be a shard.
        corpus = _own_corpus_of(path, state.results.settings)
        if not corpus or path.name == INDEX or table.suffix not in (".json", ".parquet"):
            return
        self._storage.scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self._storage.scratch) as scratch:
            file, draft = self._storage.fetch(path, md5), Path(scratch, "draft")
            if table.suffix == ".json":
                json_without(file, self._traces, draft)
            elif table.stem in SCHEMAS:
                rows, keys = self._rows(state, path, corpus), self._keys.get(table.stem, np.zeros(0, np.int64))
                table_without(file, table.stem, rows, keys, self._traces, draft)
            if draft.exists():
                self._replaced[md5] = self._store(draft.read_bytes())

    def _rows(self, state: State, path: Path, corpus: str) -> Ints:
        """The rows of the erased texts in a table. A previous state numbers its rows differently, and is searched."""
        if not path.is_relative_to(PREVIOUS):
            return self._search.rows.get((state.commit, corpus), np.zeros(0, int))
        return np.flatnonzero(previous_rows(state.results.fetch(Path(*path.parts[:3])), self._search.erased))

    def _store(self, content: bytes) -> str:
        return self._storage.cache.write(content, self._storage.scratch)


def _own_corpus_of(path: Path, settings: Settings) -> str | None:
    """The corpus of a file under data/<stage>/<owner>/, if it is one of the user's own."""
    stage, owner = path.parts[1:3] if len(path.parts) > 3 else ("", "")
    if stage == PREVIOUS.name and owner not in settings.runs:  # The run has been removed since.
        return next(iter(settings.own_corpora), None)
    owners: Mapping[str, object] = settings.encodings if stage == "encodings" else settings.runs
    corpus = owner if stage in ("corpus", "tokens", "codes") else getattr(owners.get(owner), "corpus", None)
    return corpus if corpus in settings.own_corpora else None
