"""Exchange versions and erasures with the git remote and the DVC remote, in the order that keeps both whole."""

from shoal.errors import ShoalError
from shoal.progress import say
from shoal.project.dvc_remote import push_data
from shoal.project.erasure.clone import erase_here
from shoal.project.erasure.records import is_unfinished
from shoal.project.erasure.remotes import erase_on_remotes
from shoal.project.git_remote import GitRemote
from shoal.project.migration import migrate_cache, migrate_remote
from shoal.project.pins import pin_versions
from shoal.project.retention import free_remote, thin_out
from shoal.project.versions import abbreviate_names, mend_refs, tip_versions
from shoal.run.storage import Storage
from shoal.run.versions import list_versions


def catch_up(host: GitRemote, with_versions: bool) -> None:
    """Fetch the team's erasures, and optionally its versions, and carry the erasures out here.

    This must come before anything is read or sent. The caller holds the refresh's lock.
    """
    mend_refs(host.root)
    if with_versions or (host.name and Storage(host.root).is_shared):
        host.fetch()
    if with_versions:
        host.take_versions()
    thin_out(host.root, None)  # An erasure must read every version, and a thinned one's data may be gone.
    migrate_cache(host.root)
    erase_here(host.root)


def publish(host: GitRemote, with_versions: bool, force: bool = False, needs_every: bool = False) -> bool:
    """Send the data, then the tags, and only then delete what has been erased or given up.

    Returns False if somebody else's version has to be joined to ours first. With `needs_every`, an old version that
    is lost is an error too.
    """
    if with_versions:
        _check_remotes(host)
    if (lost := send(host, with_versions, force)) is None:
        return False
    if with_versions:
        host.thin_out()
    try:
        erase_on_remotes(Storage(host.root))
    except ShoalError as error:
        say(f"Warning: an erasure is unfinished, and each refresh will try again. {error}")
    if not host.fault:
        free_remote(Storage(host.root))
    _tell_lost(host, lost, needs_every)
    return True


def send(host: GitRemote, with_versions: bool, force: bool = False) -> dict[str, str] | None:
    """Push the data and then the tags, again if somebody else pushed first.

    Returns the versions that are not whole anywhere, each with the cause; or None if two have to be joined first.
    An empty DVC remote may be a drive that is not mounted. While an erasure is unfinished, only `force` fills it.
    """
    root = host.root
    migrate_remote(root)
    while True:
        catch_up(host, with_versions)
        if with_versions and len(tip_versions(root)) > 1:
            return None
        storage = Storage(root)
        lost = push_data(storage, may_fill=force or not is_unfinished(root), may_repair=not host.fault)
        if storage.remote_name:
            pin_versions(root)
        if with_versions and host.fault:
            raise host.fault
        if _push_tags(host, with_versions, lost):
            return lost


def _check_remotes(host: GitRemote) -> None:
    if not host.name:
        raise ShoalError("Sharing versions needs a git remote. Add one with `git remote add origin URL`.")
    if not Storage(host.root).is_shared:
        raise ShoalError("Sharing versions needs a DVC remote. Add one with `dvc remote add --default NAME URL`.")


def _push_tags(host: GitRemote, with_versions: bool, lost: dict[str, str]) -> bool:
    """Push the erasures and the whole versions. Returns False if somebody else pushed first, so a retry may work."""
    if not host.name or not Storage(host.root).is_shared:
        return True
    before = host.known()
    try:
        host.push([one for one in list_versions(host.root, side=True) if with_versions and one.name not in lost])
    except ShoalError:
        host.fetch()
        if host.known() == before:
            raise
        return False
    return True


def _tell_lost(host: GitRemote, lost: dict[str, str], needs_every: bool) -> None:
    """Report the versions that are not whole. Without `needs_every`, only the latest version's loss is an error.

    An old version that is gone for good must not fail each night's refresh.
    """
    if lost:
        name, cause = list(lost.items())[-1]
        message = (
            f"The DVC remote does not hold all of {abbreviate_names(list(lost))}: {cause} "
            "Run `shoal push` in a clone that has it. If none has, give the version up in every clone, by "
            f"`git tag --delete {name}`, and on the git remote."
        )
        if needs_every or tip_versions(host.root)[0].name in lost:
            raise ShoalError(message)
        say(f"Warning: {message}")
