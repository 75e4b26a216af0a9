"""`shoal push` and `shoal pull`."""

from pathlib import Path

from shoal.errors import ShoalError, choose
from shoal.progress import progress, say
from shoal.project.erasure.pending import catch_up
from shoal.project.merging import Inputs
from shoal.project.refresh import refresh
from shoal.project.remotes import fetch_versions, share_versions
from shoal.project.retention import tidy_cache, tidy_remote
from shoal.project.versions import mend_refs
from shoal.project.workspace import taking_turns
from shoal.run.storage import Hashes, Storage
from shoal.run.versions import Version, list_versions
from shoal.settings.params import load_settings
from shoal.store.layout import LATEST_PAGE, Layout


def push(root: Path) -> str:
    """Returns the latest version, which both remotes then hold, with all the others."""
    if not list_versions(root):
        raise ShoalError("There is no version to push. Make one with `shoal run`.")
    while True:
        with taking_turns(root, "refresh"):
            mend_refs(root)
            catch_up(root)
            if share_versions(root, every=True):
                tidy_cache(root, pack_above := load_settings(root).refresh.pack_above)
                tidy_remote(root, pack_above)
                return list_versions(root)[-1].name
        say(refresh(root, scheduled=False).outcome + ", which joins yours and theirs.")


def pull(root: Path) -> str:
    """Returns the latest version. The folder then has its inputs and its report, and the cache all its data."""
    with taking_turns(root, "refresh"):
        mend_refs(root)
        catch_up(root)
        fetch_versions(root)
        storage = Storage(root)
        settings = load_settings(root)
        followed = Inputs(storage, settings.own_corpora, settings.codes.own_files).bring_up_to_date(put_back=True)
        if not followed:
            raise ShoalError("There is no version, here or on the git remote. Make one with `shoal run`.")
        if len(followed) == 1:
            files = _fetch_whole(storage, followed[0])
            if (page := Layout(Path()).page) in files:
                storage.copy(page, files[page], root / LATEST_PAGE)
            return followed[0].name
    return refresh(root, scheduled=False).latest


def unpack(root: Path, name: str) -> None:
    """Make the cache hold a version as plain DVC reads it, until the next refresh packs it again."""
    versions = {version.name: version for version in list_versions(root, side=True)}
    with taking_turns(root, "refresh"):
        _fetch_whole(Storage(root), versions[choose(name, versions, "version")])


def _fetch_whole(storage: Storage, version: Version) -> Hashes:
    outputs = storage.outputs(version.commit, only_shared=True).items()
    files = {path: md5 for output in outputs for path, md5 in storage.files(*output).items()}
    with progress(f"Fetching {version.name}", len(files)) as advance:
        for file in files.items():
            storage.fetch(*file)
            advance(1)
    return files
