"""Find the rows that an erasure is about, in every version and in the folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow.compute as pc

from shoal.coding.codebook_file import read_codebook
from shoal.coding.coded import read_coded
from shoal.corpora.files.columns import RoleFinder
from shoal.corpora.files.folders import visible_files
from shoal.corpora.notes import Notes
from shoal.edits.file import read_edits
from shoal.errors import ShoalError
from shoal.progress import progress
from shoal.project.erasure.inputs import rows_to_erase, texts_of
from shoal.project.erasure.records import Marks, mark
from shoal.project.erasure.tables import marked_rows
from shoal.run.result import WORKSPACE, Results, open_results
from shoal.run.versions import Version, list_versions
from shoal.settings.params import load_settings
from shoal.store.cleaned import read_cleaned
from shoal.store.layout import CODED, EDITS, Layout
from shoal.store.tables import read_table


@dataclass
class Found:
    texts: set[str] = field(default_factory=set)  # as typed, and as cleaned
    typed: dict[str, set[str]] = field(default_factory=dict)  # by id
    versions: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    shared: dict[str, str] = field(default_factory=dict)  # for a text that another row has too, that row's id

    def add(self, its_id: str, text: str) -> None:
        self.typed.setdefault(its_id, set()).add(text)
        self.texts.add(text)


def marks_for(root: Path, ids: Sequence[str]) -> Marks:
    """Without a column of ids, an id is a row's number in the latest version."""
    settings = load_settings(root)
    if all(settings.corpora[corpus].source.id for corpus in settings.own_corpora):
        return Marks(ids=frozenset(map(mark, ids)))
    texts = [
        row["text"]
        for corpus, state in _corpora(root, list_versions(root)[-1:], with_folder=not list_versions(root))
        for row in read_table(state.path("texts", corpus)).filter(pc.field("id").isin(ids)).to_pylist()
    ]
    return Marks(texts=frozenset(mark(text) for text in texts if text.strip()))


def find(root: Path, marks: Marks, versions: Sequence[Version]) -> Found:
    found, settings = Found(), load_settings(root)
    for corpus in settings.own_corpora:
        source = settings.corpora[corpus].source
        for file in visible_files(Layout(root).raw(corpus)):
            finder = RoleFinder(source, Notes())
            for chunk, goes in (rows := rows_to_erase(file, source, marks)):
                ids = chunk.trimmed(finder.roles(chunk).id or "").filter(goes).to_pylist()
                for cells in texts_of(chunk, finder):
                    for its_id, text in zip(
                        ids, (cell for cell, gone in zip(cells, goes, strict=True) if gone), strict=True
                    ):
                        if its_id or marks.has_text(text):
                            found.add(its_id, text)
            found.files += [file.relative_to(root)] * bool(rows)
    for corpus, state in _corpora(root, versions):
        if len(marked := marked_rows(state.path("texts", corpus), marks)):
            texts = read_table(state.path("texts", corpus))
            for row in texts.take(marked).to_pylist():
                found.add(row["id"], row["text"])
            found.texts |= set(read_cleaned(state.path, corpus, texts["text"]).take(marked).to_pylist())
            found.versions += [state.name] * (state.name != WORKSPACE)
    found.texts = {text for text in found.texts if text.strip()}
    for corpus, state in _corpora(root, versions) if found.texts else ():
        texts = read_table(state.path("texts", corpus))
        others = texts.filter(~pc.field("row").isin(marked_rows(state.path("texts", corpus), marks)))
        for text in found.texts - found.shared.keys():
            if len(same := others.filter(pc.match_substring(others["text"], text.strip()))):
                found.shared[text] = same["id"][0].as_py()
    return found


def typed_by_people(root: Path) -> Iterator[str]:
    """The texts that the folder's edits and codes name."""
    edits = read_edits(root / EDITS)
    yield from edits.set_aside_texts
    yield from (moved.text for moved in edits.move_texts)
    yield from (coded.text for coded in read_coded(root / CODED).coded)
    for name in load_settings(root).codes.own_files:
        yield from (example for code in read_codebook(root / name).codes for example in code.examples)


def _corpora(root: Path, versions: Sequence[Version], with_folder: bool = True) -> Iterator[tuple[str, Results]]:
    """The newest first, since an older one may be packed against it."""
    with progress("Searching the versions", len(versions)) as advance:
        for name in [WORKSPACE] * with_folder + [version.name for version in reversed(versions)]:
            state = open_results(root, name)
            for corpus in state.settings.own_corpora:
                try:
                    if state.path("texts", corpus).exists():
                        yield corpus, state
                except ShoalError as error:
                    raise ShoalError(f"{error} Restore it, or give it up by `git tag --delete {name}`.") from None
            advance(1)
