"""`shoal cluster`"""

from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options
from shoal.methods.registry import DEFAULT_METHOD, get_method


def cluster(
    context: typer.Context,
    inputs: options.Inputs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or an earlier result to replace.")],
    text: options.Text = None,
    id: options.Id = None,
    label: options.Label = None,
    time: options.Time = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    k: options.Clusters = "auto",
    method: options.MethodName = DEFAULT_METHOD,
    changes: options.Changes = None,
    language: options.Language = "auto",
    seed: options.Seed = 0,
    previous: Annotated[
        Path | None, typer.Option(metavar="DIR", help="An earlier result to start from. Its clusters keep their ids.")
    ] = None,
) -> None:
    """Cluster the texts in some files, and write a report, the assignments and a model."""
    from shoal.progress import say
    from shoal.project.plan import plan_own_texts
    from shoal.project.result import open_results
    from shoal.stages.in_folder import cluster_files

    options.refuse_output_among_inputs(out, inputs)
    title = ", ".join(path.resolve().name for path in inputs[:3]) + (", ..." if inputs[3:] else "")
    source = options.source_from(context.params)
    earlier = open_results(previous).run() if previous else None
    if earlier:
        given = {
            name for name in context.params if getattr(context.get_parameter_source(name), "name", "") != "DEFAULT"
        }
        k = k if "k" in given else str(earlier.settings.k)
        method = method if "method" in given else earlier.settings.method
        seed = seed if "seed" in given else earlier.settings.seed
    settings = plan_own_texts(title, source, method, k, language, seed, options.parse_changes(changes))
    if not get_method(method).assigns:
        say(f"{method} has no model for new texts, so `shoal assign` will not work with this result.")
    print(f"The report is {cluster_files(inputs, out, settings, earlier)}")
