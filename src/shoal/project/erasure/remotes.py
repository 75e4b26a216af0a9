"""Carry out the recorded erasures on the DVC remotes."""

from itertools import compress
from multiprocessing.pool import ThreadPool
from pathlib import Path

from shoal.errors import ShoalError
from shoal.progress import progress
from shoal.project.dvc_remote import PARALLEL_TRANSFERS
from shoal.project.erasure.records import ERASED_EVERYWHERE, files_to_delete, note_done, pending
from shoal.project.versions import files_needed_by
from shoal.run.erasures import Replacements, list_erasures
from shoal.run.objects import Objects
from shoal.run.storage import Storage
from shoal.run.versions import list_versions
from shoal.store.layout import PRIVATE


def erase_on_remotes(storage: Storage) -> list[str]:
    """Delete the erased files on each DVC remote, and check that they are gone.

    The git remote must have the erasures already. Every later push looks for the files again, in case plain DVC has
    sent them back or a drive was not mounted.
    Returns the names of the remotes, other than the default, that list no files and so cannot be checked.
    """
    if not list_erasures(storage.root):
        return []
    empty = []
    to_delete, unchecked = files_to_delete(storage), Replacements(pending(storage.root, ERASED_EVERYWHERE)).deleted
    for name in storage.config["remote"]:
        with storage.reaching_remote("delete the erased files", name):
            remote = storage.open_remote(name)
            if not (listed := set(remote.hashes())) and name != storage.remote_name:
                empty.append(name)
            for replacement in (storage.replacements().current(Path(old), old) for old in sorted(to_delete & listed)):
                if replacement and replacement[1] not in listed | to_delete and storage.place(replacement[1]).exists():
                    remote.put(replacement[1], storage.place(replacement[1]))  # A backup must stay whole.
            _purge(storage, remote, name, sorted(to_delete & (unchecked | listed)))
    note_done(storage.root, ERASED_EVERYWHERE)
    return empty


def _purge(storage: Storage, remote: Objects, name: str, hashes: list[str]) -> None:
    """Delete files from one remote. Raise if any stays, or if the remote seems not to be mounted."""

    def survives_deletion(md5: str) -> bool:
        if remote.info(md5):
            remote.remove(remote.place(md5))
        advance(1)
        return bool(remote.info(md5))

    with (
        ThreadPool(PARALLEL_TRANSFERS) as pool,
        progress(f"Deleting the erased files on {name}", len(hashes)) as advance,
    ):
        left = [remote.place(md5) for md5 in compress(hashes, pool.map(survives_deletion, hashes))]
    if left:
        listing = storage.root / PRIVATE / "to-delete.txt"
        listing.write_text("".join(f"{place}\n" for place in left))
        raise ShoalError(f'The DVC remote "{name}" did not delete {len(left):,} files. Delete those in {listing}.')
    # A remote that is out of reach can look as if it had none of them.
    expected = [
        md5 for version in list_versions(storage.root)[-1:] for md5 in files_needed_by(storage, version.commit)[0]
    ]
    if name == storage.remote_name and expected and not any(map(remote.info, expected)):
        raise ShoalError(f'The DVC remote "{name}" has none of the project\'s files. Is it mounted?')
