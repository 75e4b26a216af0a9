"""`shoal versions`"""

from pathlib import Path


def versions() -> None:
    """List the project's versions, oldest first."""
    from shoal.progress import say
    from shoal.results.versions import how_to_get_a_version, list_versions
    from shoal.settings.params import find_project

    found = list_versions(root := find_project(Path.cwd()))
    for version in found:
        print(version.name, version.time, version.summary, sep="\t")
    if not found:
        say(f"There is no version here yet. {how_to_get_a_version(root)}")
