"""`shoal assign`"""

from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options


def assign(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result, a project or a saved model.")],
    inputs: options.Inputs,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .xlsx or .parquet file to write.")],
    text: options.Text = None,
    id: options.Id = None,
    query: options.Query = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    vectors: options.Vectors = None,
    mask: Annotated[
        bool | None, typer.Option("--mask/--no-mask", help="Hide contact details. A workbook does, by default.")
    ] = None,
    quotes: Annotated[
        bool | None, typer.Option("--quotes/--no-quotes", help="Whether to write the texts and your own columns.")
    ] = None,
    run: options.RunName = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Put new texts into existing clusters."""
    from shoal.corpora.origins.fetch import fetched
    from shoal.run.assign import assign_files

    parsed = options.parse_inputs(inputs, query)
    options.refuse_output_among_inputs(out, [*parsed, vectors] if vectors else parsed)
    with fetched(parsed, out) as files:
        source = options.source_from(context.params)
        assigned, unplaced = assign_files(folder, run, source, files, out, vectors, mask, quotes)
    print(f"Wrote {assigned:,} texts to {out}. With nothing to go on, in cluster -1: {unplaced:,}.")
