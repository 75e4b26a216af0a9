"""Give up old versions, and free what only they needed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from shoal.errors import ShoalError
from shoal.git import git
from shoal.progress import say
from shoal.project.packing import UNNEEDED, Plan, note_unneeded, read_unneeded, stored_hashes
from shoal.project.versions import ends
from shoal.run.storage import Storage
from shoal.run.versions import TAGS, Version, list_versions

THINNED = "refs/shoal/thinned"  # They travel with the tags, so that no clone brings a version back.


def to_thin(versions: Sequence[Version], keep: int) -> list[Version]:
    """All but the last `keep`, and the first of each month. A side version goes by its number."""
    line = [version for version in versions if "-" not in version.name]
    firsts = {version.time[:7]: version for version in reversed(line)}.values()
    return [one for one in versions if len(line) > keep and one.number < line[-keep].number and one not in firsts]


def mark_of(version: Version) -> str:
    """Two clones may each have made a version of one name, and an erasure changes its commit."""
    return f"{THINNED}/{version.name}-{re.sub(r'[^0-9]', '', version.time)}"


def thinned(root: Path) -> set[str]:
    return set(git(root, "for-each-ref", "--format=%(refname)", THINNED).split())


def thin_out(root: Path, keep: int | None) -> None:
    """Remove the tags that `keep` has no room for, and those that another clone has given up."""
    versions, marks = list_versions(root, side=True), thinned(root)
    going = [
        version for version in versions if mark_of(version) in marks or (keep and version in to_thin(versions, keep))
    ]
    if not (going := going and [version for version in going if version not in ends(root)]):
        return
    storage = Storage(root)
    for version in going:
        with suppress(ShoalError):
            outputs = storage.outputs(version.commit, only_shared=True)
            for output in outputs.items():  # A clone may not have the folders' lists yet.
                with suppress(ShoalError):
                    storage.files(*output)
            note_unneeded(root, stored_hashes(storage, [outputs]))
        git(root, "update-ref", mark_of(version), _empty_commit(root))
        git(root, "update-ref", "-d", f"{TAGS}/{version.name}")
    say(f"Thinned out: {', '.join(version.name for version in going)}.")


def _empty_commit(root: Path) -> str:
    """The same one in every clone."""
    who = {"NAME": "Shoal", "EMAIL": "shoal@localhost", "DATE": "2000-01-01T00:00:00Z"}
    env = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in who.items()}
    return git(root, "commit-tree", "--no-gpg-sign", "-m", "Thinned out", git(root, "mktree"), **env)


def tidy_cache(root: Path, pack_above: float | None) -> None:
    """Without a remote, nothing is then left to do."""
    if pack_above is None and not (root / UNNEEDED).exists():
        return
    plan, unneeded = Plan(storage := Storage(root), pack_above), read_unneeded(root)
    plan.carry_out(storage.shelf, unneeded)
    for entry in Path(storage.config["cache"]["dir"], "runs").glob("*/*/*") if unneeded else ():
        if not (unneeded - plan.needed.keys()).isdisjoint(re.findall(r"md5: (\S+)", entry.read_text(errors="replace"))):
            entry.unlink()  # DVC's note of a stage that it could now not restore
            with suppress(OSError):
                entry.parent.rmdir()
    if not storage.remote_name:
        (root / UNNEEDED).unlink(missing_ok=True)


def tidy_remote(root: Path, pack_above: float | None) -> None:
    """The remote must already hold every version."""
    storage = Storage(root)
    if storage.remote_name and (pack_above is not None or (root / UNNEEDED).exists()):
        with storage.reaching_remote("let older versions be packed or removed"):
            (plan := Plan(storage, pack_above)).carry_out(storage.remote_shelf, read_unneeded(root))
        plan.carry_out(storage.shelf, read_unneeded(root))  # That may have unpacked some files here.
        (root / UNNEEDED).unlink(missing_ok=True)
