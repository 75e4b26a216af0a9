"""Keep `dvc gc --all-tags` from deleting a version whose own .dvc/config does not lead to the DVC remote.

DVC reads each tag's folders through the remote that the tag names, and takes what it cannot read for unused.
That fails for a version from before the remote was added, and for a remote with a relative path.
Such a version gets a pin: a second tag with the same files, and a config that works.
"""

import hashlib
import re
from pathlib import Path

from shoal.git import FIXED_AUTHOR_ENV, commit_files, git, list_refs, read_files
from shoal.run.versions import TAGS, list_versions

PIN_TAG = "shoal-data-"  # the prefix of a pin's tag
CONFIG = Path(".dvc/config")
_LEADS_TO_REMOTE = re.compile(r"(?m)^\s*((?:url|remote|endpointurl)\s*=.*?)\s*$")


def lasting_config(root: Path) -> str:
    """The committed .dvc/config, with the path of each remote in full. What is not committed may be a secret."""
    text = _config_at(root, "HEAD")
    relative = r"""(?m)^(\s*url\s*=\s*["']?)(?![/~"'\s]|.*://)(.*?)(["']?\s*)$"""
    return re.sub(relative, lambda url: f"{url[1]}{(root / CONFIG.parent / url[2]).resolve()}{url[3]}", text)


def pin_versions(root: Path) -> None:
    """Give a pin to each version whose own config does not lead to the present remotes."""
    config, pinned = lasting_config(root), list_refs(root, f"{TAGS}/{PIN_TAG}*")
    needed = sorted(_LEADS_TO_REMOTE.findall(config))
    for version in list_versions(root, side=True):
        digest = hashlib.sha256("\n".join([version.commit, config]).encode()).hexdigest()[:7]
        if (name := f"{PIN_TAG}{version.name}-{digest}") in pinned:
            continue
        version_config = _config_at(root, version.commit)
        if not set(needed) <= set(_LEADS_TO_REMOTE.findall(version_config)):
            message = [f"{version.name}, with the DVC remote in its config"]
            pin = commit_files(root, version.commit, {str(CONFIG): config}, [version.commit], message, FIXED_AUTHOR_ENV)
            git(root, "update-ref", f"{TAGS}/{name}", pin)


def _config_at(root: Path, commit: str) -> str:
    return read_files(root, commit, CONFIG).get(CONFIG, b"").decode(errors="replace")


def list_pins(root: Path, refs: str = TAGS) -> dict[str, dict[str, str]]:
    """The pins of each version that has any, as {the version's commit: {the pin's name: its commit}}."""
    pins = dict[str, dict[str, str]]()
    fields = "--format=%(parent) %(refname:strip=-1) %(objectname)"
    for version, name, commit in map(str.split, git(root, "for-each-ref", fields, f"{refs}/{PIN_TAG}*").splitlines()):
        pins.setdefault(version, {})[name] = commit
    return pins
