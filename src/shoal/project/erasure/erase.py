"""Carry out an erasure. A journal holds what is known so far, and every step can be done again after a kill."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from shoal.errors import ShoalError
from shoal.formats import read_json, write_json
from shoal.git import ancestry, git
from shoal.progress import progress
from shoal.project.erasure.history import History, drop_unreachable, push_rewritten
from shoal.project.erasure.inputs import keep_out
from shoal.project.erasure.records import ERASURES, JOURNAL, Marks, Record, home, mark, publish
from shoal.project.erasure.search import find, typed_by_people
from shoal.project.erasure.states import PAGE, Eraser
from shoal.project.erasure.tables import holds_any, part_keys
from shoal.project.erasure.wordings import Wordings
from shoal.project.inputs import remove
from shoal.project.packing import Plan
from shoal.project.remotes import SHARED, fetch_refs, git_remote, push_data
from shoal.project.versions import ends
from shoal.project.workspace import taking_turns
from shoal.run.shelf import LARGEST, Shelf
from shoal.run.storage import FOLDER, Storage
from shoal.run.versions import Version, list_versions
from shoal.settings.params import load_settings
from shoal.store.layout import LATEST_PAGE, PRIVATE

WORKSPACES = ("refresh", "sweep", "readers", "review", "scratch", "word2vec", "attempt")  # under .shoal


def begin(root: Path, marks: Marks, theirs: Mapping[str, Record]) -> None:
    """Write the journal: for `marks`, or for other clones' records. From then on, any command finishes the work."""
    if theirs:
        fetch_refs(root)
    found = find(root, marks, _suspects(root, theirs))
    quoted = {one for record in theirs.values() for one in record["wordings"]}
    own = sorted((found.texts - found.shared.keys()) | {text for text in typed_by_people(root) if mark(text) in quoted})
    is_in_git = any(record["is_in_git"] for record in theirs.values()) or History(root, Wordings(own)).holds_any()
    if is_in_git and git(root, "stash", "list"):
        raise ShoalError("Git's history holds an erased text, and its rewriting would lose your stashes. Drop them.")
    journal = {
        "ids": sorted(marks.ids),
        "texts": sorted(marks.texts),
        "wordings": own,
        "is_in_git": is_in_git,
        "theirs": theirs,
        "replaced": {old: new for record in theirs.values() for old, new in record["replaced"].items()},
        "gone": [one for record in theirs.values() for one in record["gone"]],
    }
    write_json(journal, home(root) / JOURNAL)


def finish(root: Path) -> list[Path]:
    """The caller holds the refresh's lock. Returns the files under the project that still hold one of the texts."""
    journal, storage, settings = read_json(home(root) / JOURNAL), Storage(root), load_settings(root)
    marks, wordings = Marks.of([journal]), Wordings(journal["wordings"])
    eraser, history = Eraser(storage, marks, wordings, part_keys(journal["wordings"])), History(root, wordings)
    _clear_private(root)
    for corpus in settings.own_corpora:
        keep_out(root, corpus, settings.corpora[corpus].source, marks)
    eraser.folder()

    files, gone, versions = {}, set(journal["gone"]), _suspects(root, journal["theirs"])
    with progress("Erasing from the versions", len(versions)) as advance:
        for version in reversed(versions):
            files[version.commit], replaced = eraser.version(version)
            gone |= replaced
            advance(1)
    journal |= {"gone": sorted(gone), "replaced": journal["replaced"] | history.rewrite(files, journal["replaced"])}
    write_json(journal, home(root) / JOURNAL)
    history.move_refs(journal["replaced"])
    record = {key: value for key, value in journal.items() if key != "theirs"} | {
        "wordings": list(map(mark, journal["wordings"]))
    }
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:16]
    for name, each in (journal["theirs"] or {f"{digest}.json": record}).items():
        write_json(each, home(root) / ERASURES / name)

    (root / LATEST_PAGE).unlink(missing_ok=True)
    for version in ends(root)[:1]:
        storage.copy(PAGE, storage.outputs(version.commit)[PAGE], root / LATEST_PAGE)
    _purge(storage.shelf, eraser, gone, settings.refresh.pack_above)
    if journal["is_in_git"]:
        drop_unreachable(root)
    with storage.reaching_remote("let the texts be erased. The next refresh or push will try again"):
        publish(storage)
        push_data(root)
        for shelf in storage.shelves()[1:]:
            _purge(shelf, eraser, gone, settings.refresh.pack_above)
    if remote := git_remote(root):
        push_rewritten(root, remote, journal["replaced"], purge=journal["is_in_git"])
    _purge(storage.shelf, eraser, gone, settings.refresh.pack_above)  # The remote's turn has unpacked some files.
    _clear_private(root)
    (home(root) / JOURNAL).unlink()
    return list(_still_holding(root, wordings))


def _suspects(root: Path, theirs: Mapping[str, Record]) -> Sequence[Version]:
    """Not those that another clone has rewritten, if they have been fetched, nor any that was made after that."""
    fetched = ancestry(root, git(root, "for-each-ref", "--format=%(objectname)", SHARED).split())

    def is_settled(version: Version, replaced: Mapping[str, str]) -> bool:
        return replaced.get(version.commit) in fetched or not ancestry(root, [version.commit]).isdisjoint(
            replaced.values()
        )

    versions = list_versions(root, side=True)
    return [
        one for one in versions if not theirs or not all(is_settled(one, its["replaced"]) for its in theirs.values())
    ]


def _clear_private(root: Path) -> None:
    """All of it is made again when it is needed."""
    with taking_turns(root, "sweep"):
        for entry in (root / PRIVATE).iterdir():
            if entry.name.startswith(WORKSPACES) and entry.suffix != ".lock":
                remove(entry)
    for name in ("scratch", "refresh"):
        (root / PRIVATE / name).mkdir()


def _purge(shelf: Shelf, eraser: Eraser, gone: set[str], pack_above: float | None) -> None:
    """Remove what was replaced, and whatever else holds a text and is in no version, such as a failed refresh's."""
    plan = Plan(Storage(eraser.storage.root), pack_above)
    vars(shelf).pop("bases", None)
    plan.others -= gone

    def is_spoilt(one: str) -> bool:
        content = None if shelf.bases[one] & gone else eraser.storage.unpacked(one, [shelf])
        return content is None or holds_any(content, eraser.wordings, eraser.keys)

    # A packed file that no version here needs may be that of a version which this clone has yet to fetch.
    strays = [one for one, bases in shelf.bases.items() if bases and one not in plan.needed]
    plan.carry_out(shelf, gone | set(filter(is_spoilt, strays)))
    for name in shelf.wholes().keys() - plan.needed.keys():
        if not name.endswith(FOLDER) and holds_any(shelf.read(shelf.whole(name)) or b"", eraser.wordings, eraser.keys):
            shelf.remove(shelf.whole(name))


def _still_holding(root: Path, wordings: Wordings) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [
            name for name in folders if name not in (".git", ".dvc") and not Path(folder, name, "pyvenv.cfg").exists()
        ]
        for file in (Path(folder, name) for name in names):
            if file.is_file() and file.stat().st_size < LARGEST and wordings.are_in(file.read_bytes()):
                yield file.relative_to(root)
