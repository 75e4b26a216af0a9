"""`shoal versions`"""

from pathlib import Path


def versions() -> None:
    """List the project's versions, oldest first."""
    from shoal.progress import say
    from shoal.results.versions import list_versions
    from shoal.settings.params import find_project

    found = list_versions(find_project(Path.cwd()))
    for version in found:
        print(version.name, version.time, version.summary, sep="\t")
    if not found:
        say("There is no version yet. Make one with `shoal run`.")
