"""Send versions to the team and fetch theirs, for `shoal push` and `shoal pull`."""

from pathlib import Path

from shoal.atomic import remove
from shoal.errors import ShoalError, choose
from shoal.pipeline.folder import redraw
from shoal.progress import progress, say
from shoal.project.git_remote import GitRemote
from shoal.project.merging import Inputs
from shoal.project.refresh import refresh
from shoal.project.remotes import catch_up, publish
from shoal.project.team_changes import missing_changes
from shoal.project.workspace import locked_workspace
from shoal.run.result import open_results
from shoal.run.storage import Hashes, Storage
from shoal.run.versions import Version, list_versions
from shoal.settings.params import load_settings
from shoal.store.layout import LATEST_PACK, LATEST_PAGE, Layout


def push(root: Path) -> str:
    """Make both remotes hold every version, after joining it to the team's if need be. Returns the latest's name."""
    if not list_versions(root):
        raise ShoalError("There is no version to push. Make one with `shoal run`.")
    while True:
        with locked_workspace(root, "refresh"):
            host = GitRemote(root, load_settings(root).refresh.git_timeout)
            if publish(host, with_versions=True, needs_every=True):
                return list_versions(root)[-1].name
        say(refresh(root, scheduled=False).outcome + ", which joins yours and theirs.")


def pull(root: Path) -> str:
    """Fetch the team's versions, and return the latest's name.

    The folder then has its inputs and its report, and the cache all its data.
    """
    with locked_workspace(root, "refresh"):
        settings = load_settings(root)
        host = GitRemote(root, settings.refresh.git_timeout)
        catch_up(host, with_versions=True)
        if host.fault:
            raise host.fault
        storage = Storage(root)
        followed = Inputs(storage, settings.own_corpora).bring_up_to_date(put_back=True)
        if not followed:
            raise ShoalError("There is no version, here or on the git remote. Make one with `shoal run`.")
        if len(followed) == 1:
            for sentence in missing_changes(root, root, followed, settings):
                say(sentence)
            files = _fetch_whole(storage, followed[0])
            if (page := Layout(Path()).page) in files:
                storage.copy(page, files[page], root / LATEST_PAGE)
            else:  # The page held a text that has been erased.
                latest = open_results(root)
                redraw(root, latest, latest.settings)
            remove(root / LATEST_PACK)
            for path in (path for path in files if path.parent == Layout(Path()).pack):
                storage.copy(path, files[path], root / LATEST_PACK / path.name)
            return followed[0].name
    return refresh(root, scheduled=False).latest


def pull_version(root: Path, name: str) -> None:
    """Make the cache hold one version, so that `dvc checkout` needs no remote."""
    with locked_workspace(root, "refresh"):
        catch_up(GitRemote(root, load_settings(root).refresh.git_timeout), with_versions=True)
        versions = {version.name: version for version in list_versions(root, side=True)}
        _fetch_whole(Storage(root), versions[choose(name, versions, "version")])


def _fetch_whole(storage: Storage, version: Version) -> Hashes:
    """Fetch all of a version's files into the cache, and return their hashes."""
    files = storage.files_under(Path(), version.commit, only_shared=True)
    with progress(f"Fetching {version.name}", len(files)) as advance:
        for file in files.items():
            storage.fetch(*file)
            advance(1)
    return files
