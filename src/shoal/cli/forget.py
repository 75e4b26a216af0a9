"""`shoal forget`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

HELP = "A text's id. More may follow. Without any, earlier erasures are finished and checked."
LIMITS = """\
It cannot reach:
  the source. Delete the texts there too; Shoal will not read them again.
  other people's clones. Each erases them itself, at its next refresh, push or pull.
  what a model has learnt: its weights. The next refresh refits.
  copies that were sent or backed up, and a bucket's earlier object versions."""


def forget(
    id: Annotated[list[str] | None, typer.Option(metavar="ID", help=HELP)] = None,
    more: Annotated[list[str] | None, typer.Argument(metavar="ID", hidden=True)] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking.")] = False,
) -> None:
    """Erase texts from every version, cache, report and remote of this project. It first shows what it would do."""
    from shoal.errors import ShoalError
    from shoal.project.erasure.forget import Request, finish
    from shoal.project.git_remote import GitRemote
    from shoal.project.migration import migrate_remote
    from shoal.project.remotes import catch_up
    from shoal.project.workspace import locked_workspace
    from shoal.run.erasures import list_erasures
    from shoal.settings.params import find_project, load_settings

    root, ids = find_project(Path.cwd()), [one.strip() for one in (*(id or ()), *(more or ()))]
    with locked_workspace(root, "refresh"):
        migrate_remote(root)
        catch_up(host := GitRemote(root, load_settings(root).refresh.git_timeout), with_versions=False)
        if ids and (request := Request(root, ids)):
            print(*request.describe(), LIMITS, sep="\n")
            if not yes and not (sys.stdin.isatty() and typer.confirm("This cannot be undone. Erase them?")):
                print("Nothing was erased. To go ahead, add --yes.")
                return
            request.carry_out()
        elif list_erasures(root):
            print("There is nothing new to erase. Checking every place for the texts of earlier erasures.")
        else:
            raise ShoalError("Say which texts to erase, as in `shoal forget --id 1042`.")
        print(finish(host))
