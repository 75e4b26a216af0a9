"""`shoal diff`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options

HELP = "A version, any git revision, or a folder from `shoal cluster`."


def diff(
    before: Annotated[str, typer.Argument(metavar="A", help=HELP)],
    after: Annotated[str, typer.Argument(metavar="B", help=HELP)],
    as_json: options.Json = False,
) -> None:
    """Show how the settings, the scores and the clusters changed from A to B."""
    from shoal.formats import FORMAT
    from shoal.run.diff import describe_differences, differences
    from shoal.run.result import Results, is_result, open_results
    from shoal.settings.params import find_project

    def find(name: str) -> Results:
        return open_results(Path(name)) if is_result(Path(name)) else open_results(find_project(Path.cwd()), name)

    if as_json:
        print(json.dumps({"format": FORMAT, **differences(find(before), find(after))}, indent=2, default=vars))
        return
    sections = describe_differences(find(before), find(after))
    print("\n\n".join("\n  ".join([heading, *lines]) for heading, lines in sections.items()) or "No differences.")
