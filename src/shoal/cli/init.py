"""`shoal init`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from shoal.cli import options
from shoal.cli.choices import plan, takes_choices


@takes_choices
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    inputs: Annotated[list[Path] | None, typer.Argument(metavar="INPUT", help="Files or folders to copy in.")] = None,
    **choices: Any,
) -> None:
    """Make a git and DVC project for texts that keep arriving."""
    from shoal.artefacts.layout import Layout
    from shoal.corpora.files.columns import find_slicing_columns
    from shoal.corpora.notes import Notes
    from shoal.corpora.read import read_corpus
    from shoal.project.create import create_project
    from shoal.settings.plan import OWN

    notes = Notes()
    if inputs:
        options.refuse_output_among_inputs(folder, inputs)
        # Settle the text column now, so that a later file cannot change it.
        next(read_corpus(options.source_from(choices), inputs, notes))
        choices["text"] = notes.text_columns
        notes.tell()
    settings = plan(folder.resolve().name, choices)
    find_slicing_columns(settings.describe.by, vars(notes))
    create_project(folder, inputs or [], settings)
    print(f"Made {folder}. Put new files in {Layout(folder).raw(OWN)}, and run `shoal run` in the project.")
