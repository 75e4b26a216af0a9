"""`shoal init`"""

from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options
from shoal.methods.registry import DEFAULT_METHOD


def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="[INPUT]...", help="Files or folders to copy in.")
    ] = None,
    text: options.Text = None,
    id: options.Id = None,
    label: options.Label = None,
    time: options.Time = None,
    where: options.Where = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    header: options.Header = None,
    k: options.Clusters = "auto",
    method: options.MethodName = DEFAULT_METHOD,
    changes: options.Changes = None,
    vectors: options.Vectors = None,
    language: options.Language = "auto",
    seed: options.Seed = 0,
    by: options.By = None,
    mask: options.Mask = None,
    quotes: options.Quotes = None,
) -> None:
    """Make a git and DVC project for texts that keep arriving."""
    from shoal.artefacts.layout import Layout
    from shoal.corpora.notes import Notes
    from shoal.corpora.read import read_corpus
    from shoal.project.create import create_project
    from shoal.project.plan import OWN, plan_own_texts
    from shoal.project.slicing import find_slicing_columns

    source, notes = options.source_from(context.params), Notes()
    options.check_method(method, label)
    if inputs:
        options.refuse_output_among_inputs(folder, inputs)
        # Settle the text column now, so that a later file cannot change it.
        next(read_corpus(source, inputs, notes))
        source = source.model_copy(update={"text": tuple(notes.text_columns)})
        notes.tell()
    changes_by_key = options.parse_changes(context.params)
    settings = plan_own_texts(folder.resolve().name, source, method, k, language, seed, changes_by_key)
    find_slicing_columns(settings.describe.by, vars(notes))
    create_project(folder, inputs or [], settings)
    print(f"Made {folder}. Put new files in {Layout(folder).raw(OWN)}, and run `shoal run` in the project.")
