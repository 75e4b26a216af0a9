"""`shoal versions`"""

import json
from pathlib import Path

from shoal.cli import options


def versions(as_json: options.Json = False) -> None:
    """List the project's versions, oldest first, and the last refresh if it failed."""
    from shoal.corpora.notes import printable
    from shoal.formats import FORMAT
    from shoal.progress import say
    from shoal.project.alerts import last_failure
    from shoal.run.versions import how_to_get_a_version, list_versions
    from shoal.settings.params import find_project

    found, failure = list_versions(root := find_project(Path.cwd())), last_failure(root)
    if as_json:
        print(json.dumps({"format": FORMAT, "versions": list(map(vars, found)), "last_failure": failure}, indent=2))
        return
    for version in found:
        print(version.name, version.time, version.summary, sep="\t")
    if not found:
        say(f"There is no version here yet. {how_to_get_a_version(root)}")
    if failure:
        say(f"The last refresh, at {failure['time']}, did not end well. {printable(failure['message'])}")
