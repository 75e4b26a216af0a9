"""Record an erasure, and delete the files that it names. Every step can be done again, so a kill loses nothing."""

import json
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from shoal.atomic import md5_of, remove, replacing
from shoal.errors import ShoalError
from shoal.git import commit_files, git, list_refs
from shoal.progress import progress, say
from shoal.project.pins import CONFIG, lasting_config
from shoal.project.retention import remove_from_cache
from shoal.project.versions import known_versions, locked_outputs, needed_by
from shoal.project.workspace import taking_turns
from shoal.run.erasures import (
    ERASURE_FORMAT,
    ERASURE_TAG,
    RECORD,
    Erasure,
    Record,
    list_erasures,
    list_fingerprints,
    write_fingerprints,
)
from shoal.run.objects import Objects
from shoal.run.storage import Storage
from shoal.run.versions import TAGS, Version, list_versions
from shoal.settings.params import dump_yaml, load_settings
from shoal.store.layout import CODED, EDITS, LATEST_PAGE, LOCK, PRIVATE, RAW, STAGE_FOLDERS, Layout

# Refs that note the erasures whose files this clone has seen gone: from itself, and from the DVC remotes too.
HERE, EVERYWHERE = "refs/shoal/erased-here", "refs/shoal/erased-everywhere"
WORKSPACES = ("refresh", "sweep", "readers", "review", "scratch", "word2vec", "attempt")  # under .shoal


def record_erasure(root: Path, record: Record) -> None:
    """Creating the tag is the one step that commits the project to it."""
    files = {
        RECORD: json.dumps({"format": ERASURE_FORMAT, **asdict(record)}, indent=1),
        str(CONFIG): lasting_config(root),
    }
    if outs := [
        {"md5": md5, "hash": "md5", "path": md5} for md5 in sorted(set(filter(None, record.replaced.values())))
    ]:
        files["replacements.dvc"] = dump_yaml({"outs": outs})
    commit = commit_files(root, None, files, [], ["Erase texts"])
    git(root, "update-ref", f"{TAGS}/{ERASURE_TAG}{commit[:12]}", commit)


def pending(root: Path, refs: str) -> list[Erasure]:
    done = list_refs(root, refs)
    return [erasure for erasure in list_erasures(root) if erasure.name not in done]


def is_unfinished(root: Path) -> bool:
    return bool(pending(root, EVERYWHERE))


def unchecked_versions(root: Path) -> list[Version]:
    """Those that were made without knowing of some erasure, and have not been searched for its texts."""
    erasures, versions = list_erasures(root), known_versions(root)
    unknown = {version.commit: set[str]() for version in versions}
    for erasure in (erasure for erasure in erasures if erasure.record.fingerprints):
        later = git(root, "for-each-ref", "--format=%(objectname)", f"--contains={erasure.commit}").split()
        for commit in unknown.keys() - later:
            unknown[commit].add(erasure.name)

    def is_checked(commit: str) -> bool:
        return any(
            commit in one.record.checked and unknown[commit] <= {one.name, *one.record.follows} for one in erasures
        )

    return [version for version in versions if unknown[version.commit] and not is_checked(version.commit)]


def erase_here(root: Path) -> None:
    """Carry out in this clone the erasures of other clones, and any that was cut short."""
    if not list_erasures(root):
        return
    waiting, versions = pending(root, HERE), unchecked_versions(root)
    if waiting or versions:
        from shoal.project.erasure.plan import Plan
        from shoal.project.erasure.search import Search, open_states

        say("Texts have been erased from this project. Checking that this clone has none of them.")
        storage, search = Storage(root), Search(list_fingerprints(root))
        search.read_originals(root, waiting, versions)
        search.read(states := open_states(storage, versions))
        record = Plan(storage, search).record(states, [])
        if versions or record.replaced or record.strays:
            record_erasure(root, record)
        clear_clone(root)
        for path in record.copies:
            if md5_of(root / path) == record.copies[path]:
                say(f"Warning: {path} holds an erased text, and Shoal does not change it. Take the text out of it.")
    write_fingerprints(root, root)


def clear_clone(root: Path) -> None:
    """Its inputs, edits, outputs, workspaces and cache."""
    from shoal.pipeline.folder import redraw
    from shoal.project.erasure.decisions import without_quotations
    from shoal.run.result import open_results

    storage, erasures = Storage(root), list_erasures(root)
    write_fingerprints(root, root)
    inputs_left(root)
    quotations = {one for erasure in erasures for one in erasure.record.quotations}
    for file in filter(Path.is_file, (root / EDITS, root / CODED)):
        content = without_quotations(file.name, file.read_bytes(), quotations)
        if content != file.read_bytes() and file.resolve().is_relative_to(storage.root):
            with replacing(file.resolve()) as draft:
                draft.write_bytes(content)
                shutil.copymode(file, draft)
    replacements, doomed = storage.replacements(), _doomed(storage)
    for file in list(folder_outputs(root)):
        if (md5 := str(md5_of(file))) in doomed or file.suffix == ".draft":  # A killed stage leaves drafts.
            file.unlink()
            with suppress(ShoalError):  # Its stage will make it again.
                if md5 in replacements and (new := replacements.current(file.relative_to(root), md5)):
                    storage.copy(*new, file)
    remove_from_cache(storage, [*doomed, *(f"{md5}.damaged" for md5 in doomed)])
    with taking_turns(root, "sweep"):
        for entry in (root / PRIVATE).iterdir():
            if entry.name.startswith(WORKSPACES) and entry.suffix != ".lock":
                remove(entry)
    (root / PRIVATE / "refresh").mkdir()
    if (root / LATEST_PAGE).exists():
        (root / LATEST_PAGE).unlink()
        with suppress(ShoalError):  # The next refresh draws it.
            redraw(root, latest := open_results(root), latest.settings)
    _note_done(root, HERE)


def inputs_left(root: Path) -> list[Path]:
    """Take the erased rows out of the folder's inputs. Returns the files from which they cannot be taken."""
    from shoal.project.erasure.inputs import take_out

    settings, erased, root = load_settings(root), list_fingerprints(root), root.resolve()
    folders = [(Layout(root).raw(corpus), settings.corpora[corpus].source) for corpus in settings.own_corpora]
    return [file for folder in folders for file in take_out(*folder, erased, root, Storage(root).scratch)]


def folder_outputs(root: Path) -> Iterator[Path]:
    """The files that stages have written in the project's own folder."""
    paths = Layout(root)
    tops = {*(root / "data" / name for name in STAGE_FOLDERS), paths.page, paths.tables}
    tops.update(
        root / path for path in locked_outputs(root / LOCK) if path.parts[0] != PRIVATE and not path.is_relative_to(RAW)
    )
    files = {file for top in tops for file in (top, *top.rglob("*")) if file.is_file()}
    return (file for file in sorted(files) if file.parent.resolve().is_relative_to(root.resolve()))


def erase_on_remotes(storage: Storage) -> None:
    """Delete the files by their hashes, and check that they are gone. The git remote must have the erasures by now.

    It is done at every push, in case somebody has sent the files again with plain DVC, or a drive was not mounted.
    """
    if not list_erasures(storage.root):
        return
    doomed = _doomed(storage)
    for name in list_refs(storage.root, EVERYWHERE):
        git(storage.root, "update-ref", "-d", f"{EVERYWHERE}/{name}")
    for name in storage.config["remote"]:
        with storage.reaching_remote("delete the erased files", name):
            _purge(storage, storage.open_remote(name), name, doomed)
    _note_done(storage.root, EVERYWHERE)


def _purge(storage: Storage, remote: Objects, name: str, doomed: set[str]) -> None:
    left = []
    with progress(f"Checking that {name} has no erased file", len(doomed)) as advance:
        for md5 in sorted(doomed):
            if remote.info(md5):
                remote.remove(remote.place(md5))
                left += [remote.place(md5)] if remote.info(md5) else []
            advance(1)
    if left:
        (listing := storage.root / PRIVATE / "to-delete.txt").write_text("".join(f"{place}\n" for place in left))
        raise ShoalError(f'The DVC remote "{name}" did not delete {len(left):,} files. Delete those in {listing}.')
    # A remote that is out of reach can look as if it had none of them.
    witnesses = [md5 for one in list_versions(storage.root)[-1:] for md5 in needed_by(storage, one.commit)[0]]
    if name == storage.remote_name and witnesses and not any(map(remote.info, witnesses)):
        raise ShoalError(f'The DVC remote "{name}" has none of the project\'s files. Is it mounted?')


def _doomed(storage: Storage) -> set[str]:
    """A later version may have a file with the very same content for other texts, as of labels. That one stays."""
    doomed = set(storage.replacements().deleted)
    for version in known_versions(storage.root):
        with suppress(ShoalError):
            doomed -= needed_by(storage, version.commit)[0].keys()
    return doomed


def _note_done(root: Path, refs: str) -> None:
    for erasure in pending(root, refs):
        git(root, "update-ref", f"{refs}/{erasure.name}", erasure.commit)
