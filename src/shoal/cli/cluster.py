"""`shoal cluster`"""

from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options
from shoal.methods.registry import DEFAULT_METHOD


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
) -> None:
    """Cluster the texts in some files, and write a report, the assignments and a model."""
    from shoal.project.plan import plan_own_texts
    from shoal.stages.in_folder import cluster_files

    options.refuse_output_among_inputs(out, inputs)
    title = ", ".join(path.resolve().name for path in inputs[:3]) + (", ..." if inputs[3:] else "")
    source = options.source_from(context.params)
    settings = plan_own_texts(title, source, method, k, language, seed, options.parse_changes(changes))
    print(f"The report is {cluster_files(inputs, out, settings)}")
