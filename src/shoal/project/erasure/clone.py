"""Carry out the recorded erasures in this clone. Every step can be done again, so a kill loses nothing."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shoal.atomic import md5_of, remove, replacing
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.project.erasure.records import (
    ERASED_HERE,
    files_to_delete,
    note_done,
    pending,
    record_erasure,
    unchecked_versions,
)
from shoal.project.retention import remove_from_cache
from shoal.project.versions import locked_outputs
from shoal.project.workspace import locked_workspace
from shoal.run.erasures import list_erasures, list_fingerprints, write_fingerprints
from shoal.run.storage import Storage
from shoal.settings.params import load_settings
from shoal.store.layout import CODED, EDITS, LATEST_PACK, LATEST_PAGE, LOCK, PRIVATE, RAW, STAGE_FOLDERS, Layout

# The prefixes of the entries under .shoal/ that may hold texts, and that an erasure deletes.
WORKSPACES = ("refresh", "sweep", "readers", "review", "scratch", "word2vec", "attempt")


def erase_here(root: Path) -> None:
    """Carry out in this clone the erasures of other clones, and any that was cut short."""
    if not list_erasures(root):
        return
    unfinished, versions = pending(root, ERASED_HERE), unchecked_versions(root)
    if unfinished or versions:
        from shoal.project.erasure.leftovers import find_copies
        from shoal.project.erasure.plan import Plan
        from shoal.project.erasure.search import Search, open_states
        from shoal.project.erasure.traces import QuoteFinder

        say("Texts have been erased from this project. Checking that this clone has none of them.")
        storage, search = Storage(root), Search(list_fingerprints(root))
        search.read_originals(root, unfinished, versions)
        states = open_states(storage, versions)
        search.read(states)
        record = Plan(storage, search).record(states, [])
        if versions or record.replaced or record.strays:
            record_erasure(root, record)
        clear_clone(root)
        for file in find_copies(root, QuoteFinder(Storage(root).replacements().signatures)):
            say(f"Warning: {file.relative_to(root)} holds an erased text, and Shoal does not change it. Take it out.")
    write_fingerprints(root, root)


def clear_clone(root: Path) -> None:
    """Remove the erased texts from this clone's inputs, edits, outputs, workspaces and cache."""
    from shoal.pipeline.folder import redraw
    from shoal.project.erasure.decisions import without_quotations
    from shoal.run.result import open_results

    storage, erasures = Storage(root), list_erasures(root)
    write_fingerprints(root, root)
    erase_from_inputs(root)
    quotations = {digest for erasure in erasures for digest in erasure.record.quotations}
    for file in filter(Path.is_file, (root / EDITS, root / CODED)):
        content = without_quotations(file.name, file.read_bytes(), quotations)
        if content != file.read_bytes() and file.resolve().is_relative_to(storage.root):
            with replacing(file.resolve()) as draft:
                draft.write_bytes(content)
                shutil.copymode(file, draft)
    replacements, to_delete = storage.replacements(), files_to_delete(storage)
    for file in list(folder_outputs(root)):
        if (md5 := str(md5_of(file))) in to_delete or file.suffix == ".draft":  # A killed stage leaves drafts.
            file.unlink()
            with suppress(ShoalError):  # Its stage will make it again.
                if md5 in replacements and (replacement := replacements.current(file.relative_to(root), md5)):
                    storage.copy(*replacement, file)
    remove_from_cache(storage, [*to_delete, *(f"{md5}.damaged" for md5 in to_delete)])
    with locked_workspace(root, "sweep"):
        for entry in (root / PRIVATE).iterdir():
            if entry.name.startswith(WORKSPACES) and entry.suffix != ".lock":
                remove(entry)
    (root / PRIVATE / "refresh").mkdir()
    remove(root / LATEST_PACK)  # The next refresh writes it again.
    if (root / LATEST_PAGE).exists():
        (root / LATEST_PAGE).unlink()
        with suppress(ShoalError):  # The next refresh draws it.
            latest = open_results(root)
            redraw(root, latest, latest.settings)
    note_done(root, ERASED_HERE)


def erase_from_inputs(root: Path) -> list[Path]:
    """Take the erased rows out of the folder's inputs. Returns the files from which they cannot be taken."""
    from shoal.project.erasure.inputs import remove_erased_rows

    settings, erased, root = load_settings(root), list_fingerprints(root), root.resolve()
    folders = [(Layout(root).raw(corpus), settings.corpora[corpus].source) for corpus in settings.own_corpora]
    return [file for folder in folders for file in remove_erased_rows(*folder, erased, root, Storage(root).scratch)]


def folder_outputs(root: Path) -> Iterator[Path]:
    """The files that stages have written in the project's own folder."""
    paths = Layout(root)
    tops = {*(root / "data" / name for name in STAGE_FOLDERS), paths.page, paths.pack, paths.tables}
    tops.update(
        root / path for path in locked_outputs(root / LOCK) if path.parts[0] != PRIVATE and not path.is_relative_to(RAW)
    )
    files = {file for top in tops for file in (top, *top.rglob("*")) if file.is_file()}
    return (file for file in sorted(files) if file.parent.resolve().is_relative_to(root.resolve()))
