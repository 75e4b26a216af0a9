"""`shoal cluster`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from shoal.cli import options
from shoal.cli.choices import plan, takes_choices


@takes_choices
def cluster(
    context: typer.Context,
    inputs: options.Inputs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or an earlier result to replace.")],
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="An earlier result to start from. Its options hold, and its clusters keep their ids."
        ),
    ] = None,
    scheduler: options.Scheduler = None,
    **choices: Any,
) -> None:
    """Cluster the texts in some files, and write a report, the assignments and a model."""
    from shoal.pipeline.folder import cluster_files
    from shoal.results.result import open_results

    options.refuse_output_among_inputs(out, inputs)
    title = ", ".join(path.resolve().name for path in inputs[:3]) + (", ..." if inputs[3:] else "")
    earlier = open_results(previous).run() if previous else None
    given = frozenset(name for name in choices if getattr(context.get_parameter_source(name), "name", "") != "DEFAULT")
    print(f"The report is {cluster_files(inputs, out, plan(title, choices, earlier, given), earlier)}")
