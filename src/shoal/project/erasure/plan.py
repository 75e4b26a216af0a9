"""Work out an erasure's record: store a replacement for each file that holds a text, and list what else holds one."""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from shoal.arrays import Ints
from shoal.atomic import md5_of
from shoal.corpora.erased import Responses
from shoal.corpora.fingerprints import Fingerprint, digest
from shoal.corpora.schema import ERASED
from shoal.errors import ShoalError
from shoal.git import git
from shoal.progress import progress
from shoal.project.erasure.decisions import without_quotations
from shoal.project.erasure.inputs import read_inputs
from shoal.project.erasure.purge import folder_outputs
from shoal.project.erasure.search import Search, State
from shoal.project.erasure.tables import json_without, table_without
from shoal.project.versions import known_versions, needed_by
from shoal.run.erasures import Record, list_erasures
from shoal.run.objects import FOLDER, Objects, md5_of_bytes
from shoal.run.storage import Hashes, Storage
from shoal.settings.models import Settings
from shoal.store.layout import LATEST_PAGE, PREVIOUS, PRIVATE, RAW, Layout, is_stage_output
from shoal.store.schemas import SCHEMAS
from shoal.store.shards import INDEX
from shoal.store.tables import read_table

PAGE, LARGEST = Layout(Path()).page, 2**30  # bytes, of a file of the user's that is searched


class Plan:
    def __init__(self, storage: Storage, search: Search) -> None:
        self._storage, self._search, self._traces = storage, search, search.traces()
        self._keys = {
            name: search.keys(name, self._traces) for name in ("texts", "columns", "cleaned", "encodings", "parts")
        }
        self._quotations = sorted({digest(text) for text in search.texts if self._traces.is_private(text)})
        self._replaced, self._stand_ins, self._seen = dict[str, str | None](), list[str](), set[str]()

    def record(self, states: Sequence[State], fingerprints: Sequence[Fingerprint]) -> Record:
        commits = [state for state in states if state.commit]
        with progress("Replacing the files that hold them", len(commits)) as advance:
            for state in commits:
                with state.reading():
                    self._replace_in(state)
                advance(1)
        strays, copies = self._strays() if self._traces else ([], {})
        return Record(
            fingerprints=fingerprints,
            quotations=self._quotations,
            replaced=self._replaced,
            stand_ins=self._stand_ins,
            strays=strays,
            copies=copies | dict(self._copies() if self._traces else ()),
            in_git=dict(self._in_git()) if self._search.texts else {},
            checked=[str(state.commit) for state in commits],
            follows=[erasure.name for erasure in list_erasures(self._storage.root)],
        )

    def _replace_in(self, state: State) -> None:
        """A file that several states share is judged once, in the first."""
        files, settings = self._storage.files_under(Path(), str(state.commit)), state.results.settings
        for corpus in settings.own_corpora:
            self._replace_inputs(state, corpus, files)
        for path in sorted(files, key=lambda path: path.is_relative_to(PREVIOUS)):
            if files[path] not in self._seen and path != PAGE and not path.is_relative_to(RAW):
                self._replace_output(state, path, files[path])
                self._seen.add(files[path])
        # The page is drawn from the tables, and may have a text masked or cut short.
        tables = [md5 for path, md5 in files.items() if is_stage_output(path) and not path.is_relative_to(PREVIOUS)]
        if PAGE in files and any(md5 in self._replaced for md5 in tables):
            self._replaced[files[PAGE]] = None
        self._seen.update(files.values())

    def _replace_inputs(self, state: State, corpus: str, files: Hashes) -> None:
        raw = state.results.paths.raw(corpus)
        if not (
            new := {path: md5 for path, md5 in files.items() if path.is_relative_to(raw) and md5 not in self._seen}
        ):
            return
        folder, source = state.results.fetch(raw), state.results.settings.corpora[corpus].source
        hashes = {folder / path.relative_to(raw): md5 for path, md5 in new.items()}
        quoting = {file for file in hashes if self._traces.is_quoted_in(file.read_bytes())}
        self._replaced |= {hashes[file]: None for file in quoting}
        for file in read_inputs(folder, source, hashes.__contains__):
            if (goes := file.matching(self._search.erased)).any() or (file.path in quoting and file.chunks):
                content = file.without(goes, self._storage.scratch)
                if content is None or self._traces.is_quoted_in(content):
                    self._stand_ins.append(md5 := self._store(file.stand_in(goes)))
                else:
                    md5 = self._store(content)
                self._replaced[hashes[file.path]] = md5

    def _replace_output(self, state: State, path: Path, md5: str) -> None:
        table = path.parent if path.parent.suffix == ".parquet" else path
        corpus = _corpus_of(path, state.results.settings)
        if not is_stage_output(path):  # Such as a table for the paper, or what one of the user's stages wrote.
            if self._traces and self._traces.are_in_file(self._storage.fetch(path, md5).read_bytes()):
                self._replaced[md5] = None
            return
        if (
            corpus not in state.results.settings.own_corpora
            or path.name == INDEX
            or table.suffix not in (".json", ".parquet")
        ):
            return
        self._storage.scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self._storage.scratch) as scratch:
            file, draft = self._storage.fetch(path, md5), Path(scratch, "draft")
            if table.suffix == ".json":
                json_without(file, self._traces, draft)
            elif table.stem in SCHEMAS:
                rows, keys = self._rows(state, path, str(corpus)), self._keys.get(table.stem, np.zeros(0, np.int64))
                table_without(file, table.stem, rows, keys, self._traces, draft)
            if draft.exists():
                self._replaced[md5] = self._store(draft.read_bytes())

    def _rows(self, state: State, path: Path, corpus: str) -> Ints:
        """Those of the erased texts. What a version started from has rows of its own, and no other columns."""
        if not path.is_relative_to(PREVIOUS):
            return self._search.rows.get((state.commit, corpus), np.zeros(0, int))
        folder = state.results.fetch(Path(*path.parts[:3]))
        name = "texts.parquet" if (folder / "texts.parquet").exists() else "raw_assignments.parquet"
        texts = read_table(folder / name, ["id", "text"])
        responses = Responses.of_corpus(texts.append_column("extra", pa.nulls(len(texts))), None, {"header": []})
        return np.flatnonzero(responses.matching(self._search.erased) | (texts["id"].to_numpy() == ERASED))

    def _store(self, content: bytes) -> str:
        return self._storage.cache.write(content, self._storage.scratch)

    def _strays(self) -> tuple[list[str], dict[str, str]]:
        """What holds a text and is in no version, as from a failed refresh, from `dvc repro`, or from a teammate's.

        In a cache outside the project, that may be somebody's only copy. It is then named, and not deleted.
        """
        storage, strays, copies = self._storage, set[str](), dict[str, str]()
        known = {*self._seen, *filter(None, self._replaced.values()), *storage.replacements().deleted}
        known.update(md5 for one in known_versions(storage.root) for md5 in needed_by(storage, one.commit)[0])
        for file in folder_outputs(storage.root):
            if (md5 := str(md5_of(file))) not in known and self._holds(file.read_bytes()):
                strays.add(md5)
        for md5 in self._strays_in(storage.cache, known):
            strays.add(md5) if storage.has_own_cache else copies.update({str(storage.place(md5)): md5})
        if storage.remote_name:
            with suppress(ShoalError), storage.reaching_remote("answer"):  # The erasure then stays unfinished.
                strays.update(self._strays_in(storage.remote, known))
        return sorted(strays), copies

    def _strays_in(self, objects: Objects, known: set[str]) -> Iterator[str]:
        unknown = [md5 for md5 in objects.hashes() if md5 not in known and not md5.endswith(FOLDER)]
        with progress("Searching the files that are in no version", len(unknown)) as advance:
            for md5 in unknown:
                if self._holds(objects.read(objects.place(md5)) or b""):
                    yield md5
                advance(1)

    def _holds(self, content: bytes) -> bool:
        with suppress(pa.ArrowException, OSError):
            if "vector" in (file := pq.ParquetFile(pa.BufferReader(content))).schema_arrow.names:
                keys = file.read(["key"]).to_pydict().get("key", [])
                return bool(np.isin(keys, [*self._keys["encodings"], *self._keys["parts"]]).any())
        return self._traces.are_in_file(content)

    def _copies(self) -> Iterator[tuple[str, str]]:
        """The user's own files in the project that quote a text. Those that Shoal can edit will have other hashes."""
        root, outputs = self._storage.root, {*folder_outputs(self._storage.root), self._storage.root / LATEST_PAGE}
        for folder, folders, names in os.walk(root):
            ours = (".git", ".dvc", PRIVATE)
            folders[:] = [
                name for name in folders if name not in ours and not Path(folder, name, "pyvenv.cfg").exists()
            ]
            for file in (Path(folder, name) for name in names):
                if file not in outputs and file.is_file() and file.stat().st_size < LARGEST:
                    content = without_quotations(file.name, file.read_bytes(), self._quotations)
                    if self._traces.is_quoted_in(content):
                        yield str(file.relative_to(root)), md5_of_bytes(content)

    def _in_git(self) -> Iterator[tuple[str, str]]:
        """Each blob that quotes a text, with its path."""
        root = self._storage.root
        listed = git(root, "rev-list", "--all", "--objects", "--filter=object:type=blob").splitlines()
        for blob, _, name in (line.partition(" ") for line in listed):
            if name and name != "dvc.lock" and not name.endswith(".dvc") and not name.startswith(PRIVATE):
                content = subprocess.check_output(["git", "cat-file", "-p", blob], cwd=root)
                if (
                    self._traces.is_quoted_in(content)
                    or without_quotations(name, content, self._quotations, by_key=False) != content
                ):
                    yield blob, name


def _corpus_of(path: Path, settings: Settings) -> str | None:
    """That of a file under data/<stage>/<owner>/."""
    stage, owner = path.parts[1:3] if len(path.parts) > 3 else ("", "")
    if stage in ("corpus", "tokens", "codes"):
        return owner
    owners: Mapping[str, object] = settings.encodings if stage == "encodings" else settings.runs
    return getattr(owners.get(owner), "corpus", None)
