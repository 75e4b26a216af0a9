"""`shoal codebook`"""

from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options


def codebook(
    folder: options.ResultFolder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new .csv or .yaml file to write.")],
    run: options.RunName = None,
    points: Annotated[
        bool, typer.Option("--points", help="Make a code of each point, and not of each cluster.")
    ] = False,
) -> None:
    """Write a result's clusters, with your edits, as a first codebook."""
    from shoal.run.first_codebook import write_first_codebook
    from shoal.run.result import open_results

    print(f"Wrote {write_first_codebook(open_results(folder).run(run), out, points):,} codes to {out}.")
