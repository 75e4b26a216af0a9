"""Turn what an earlier release kept beside DVC and git into plain DVC files and erasure tags.

Each step adds before it removes, so it can be killed, and the next command finishes it.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shoal.atomic import remove
from shoal.corpora.fingerprints import Fingerprint
from shoal.errors import ShoalError
from shoal.formats import check_format
from shoal.git import git
from shoal.project.erasure.records import record_erasure
from shoal.run.erasures import Record, list_fingerprints
from shoal.run.objects import Objects
from shoal.run.packed import Packed, side_files
from shoal.run.storage import Storage
from shoal.settings.params import load_settings


def migrate_cache(root: Path) -> None:
    """Migrate what an earlier release kept in this clone's .git folder and in DVC's cache."""
    if (in_git := root / git(root, "rev-parse", "--git-common-dir") / "shoal").exists():
        _take_erasures(root, map(Path.read_bytes, sorted(in_git.rglob("*.json"))))
        remove(in_git)  # The journal of an unfinished erasure has the texts themselves.
    storage = Storage(root)
    if any(file.is_file() for file in Path(storage.config["cache"]["dir"], "shoal").rglob("*")):
        _migrate(storage, storage.cache)


def migrate_remote(root: Path) -> None:
    """Migrate what an earlier release kept on the default DVC remote, if that can be reached."""
    storage = Storage(root)
    if storage.remote_name:
        with suppress(ShoalError), storage.reaching_remote("answer"):  # The next push reports a failure.
            _migrate(storage, storage.remote)


def _migrate(storage: Storage, objects: Objects) -> None:
    """Adopt one store's erasures and unpack its files.

    The old records of erasures are deleted only from the project's own cache. Elsewhere, a clone that has not been
    upgraded may look for them.
    """
    records = side_files(objects, "erasures").values()
    _take_erasures(storage.root, filter(None, map(objects.read, records)))
    Packed(list(dict.fromkeys([objects, storage.cache]))).unpack_into(objects, storage.scratch)
    if objects is storage.cache and storage.has_own_cache:
        for place in records:
            objects.remove(place)


def _take_erasures(root: Path, contents: Iterable[bytes]) -> None:
    """Record each erasure of format 1 as a tag, unless it is known already.

    Such a record has the hashes of either the ids or the texts, and of the files that were to be deleted.
    """
    for record in map(json.loads, contents):
        check_format(record.get("format"), "An erasure")
        known = {value for one in list_fingerprints(root) for value in (*one.texts, one.id)}
        if {*record["ids"], *record["texts"]} <= known:
            continue
        settings = load_settings(root)
        column = next(filter(None, (settings.corpora[one].source.id for one in settings.own_corpora)), None)
        # The texts may be of one row, or each of its own.
        rows = {*((text,) for text in record["texts"]), tuple(sorted(record["texts"]))} - {()}
        fingerprints = [Fingerprint((), one, column) for one in record["ids"]]
        fingerprints += [Fingerprint(texts, None, None) for texts in sorted(rows)]
        record_erasure(root, Record(fingerprints, strays=record["gone"]))
