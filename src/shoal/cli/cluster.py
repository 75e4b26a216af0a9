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
    from shoal.corpora.origins.fetch import fetched
    from shoal.pipeline.folder import cluster_files
    from shoal.progress import say
    from shoal.run.result import open_results

    options.refuse_output_among_inputs(out, parsed := options.parse_inputs(inputs, choices["query"]))
    names = [one.resolve().name if isinstance(one, Path) else one.url for one in parsed]
    earlier = open_results(previous).run() if previous else None
    given = frozenset(name for name in choices if getattr(context.get_parameter_source(name), "name", "") != "DEFAULT")
    settings = plan(", ".join(names[:3]) + (", ..." if names[3:] else ""), choices, earlier, given)
    with fetched(parsed, out) as files:
        report = cluster_files(files, out, settings, earlier)
    (found,) = open_results(out).metrics()["runs"].values()
    say(f"Clusters found: {found['clusters']:,}. Themes: {found['themes']:,}.")
    print(f"The report is {report}")
