"""`shoal forget`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

LIMITS = """\
It cannot reach:
  the source. Delete the texts there too; Shoal will not fetch them again.
  other people's clones. Each erases them itself, at its next refresh, push or pull.
  what a model has learnt: words in its vocabulary and in clusters' names, and its weights. The next refresh refits.
  copies that were sent or backed up, a bucket's earlier object versions, and what a git host keeps of old commits."""


def forget(
    id: Annotated[list[str], typer.Option(metavar="ID", help="A text's id. More may follow.")],
    more: Annotated[list[str] | None, typer.Argument(metavar="ID", hidden=True)] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking.")] = False,
) -> None:
    """Erase texts from every version, cache, report and remote of this project. It first shows what it would do."""
    from shoal.corpora.notes import printable
    from shoal.errors import ShoalError
    from shoal.project.erasure.erase import begin, finish
    from shoal.project.erasure.pending import catch_up
    from shoal.project.erasure.records import read_marks
    from shoal.project.erasure.search import find, marks_for
    from shoal.project.remotes import fetch_everything, git_remote
    from shoal.project.workspace import taking_turns
    from shoal.run.storage import Storage
    from shoal.run.versions import list_versions
    from shoal.settings.params import find_project

    root, ids = find_project(Path.cwd()), [one.strip() for one in (*id, *(more or ()))]
    with taking_turns(root, "refresh"):
        catch_up(root)
        fetch_everything(root)
        if not (ids := [one for one in ids if not read_marks(root).has_id(one)]):
            print("They have been erased already.")
            return
        found = find(root, marks := marks_for(root, ids), list_versions(root, side=True))
        if unknown := [one for one in ids if one not in found.typed]:
            raise ShoalError(
                f"No version and no input has a text with the id {', '.join(unknown)}. Nothing was erased."
            )
        print("To be erased" + ("" if marks.ids else ", with every copy, since the project has no --id") + ":")
        for one in ids:
            print(*(f"  {one}: {printable(text)[:100]}" for text in sorted(found.typed[one])), sep="\n")
        print(f"From these versions, which get new commits: {', '.join(reversed(found.versions)) or 'none'}.")
        print(f"From these inputs: {', '.join(map(str, found.files)) or 'none'}.")
        print("And from the reports, the workspaces, the cache, and any commit that quotes them.")
        for kind, name in (("DVC", Storage(root).remote_name), ("git", git_remote(root))):
            if name:
                print(f'And from the {kind} remote "{name}".')
        for other in sorted(set(found.shared.values())):
            print(f"The text {other} has the same words, and will keep them. Add its id if it should go too.")
        print("An input that is a workbook or an archive becomes Parquet, and loses what Shoal does not read of it.")
        print(LIMITS)
        if not yes and not (sys.stdin.isatty() and typer.confirm("This cannot be undone. Erase them?")):
            print("Nothing was erased. To go ahead, add --yes.")
            return
        begin(root, marks, {})
        left = finish(root)
    print("Erased." + "".join(f"\n{file} still holds one of them. Remove that yourself." for file in left))
