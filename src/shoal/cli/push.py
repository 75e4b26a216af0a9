"""`shoal push`"""

from pathlib import Path


def push() -> None:
    """Send every version to the project's git and DVC remotes, and repair what they have lost."""
    from shoal.git import has_uncommitted_edits
    from shoal.progress import say
    from shoal.project import sharing
    from shoal.settings.params import PARAMS, find_project
    from shoal.store.layout import CLOSED, CODED, EDITS

    root = find_project(Path.cwd())
    print(f"The remotes hold every version, up to {sharing.push(root)}.")
    for name in (PARAMS, EDITS, CODED, CLOSED):
        if has_uncommitted_edits(root, name):
            say(f"{name} has uncommitted edits. Commit and push them, or the others' versions will not use them.")
