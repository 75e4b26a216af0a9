"""`shoal init`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from shoal.cli import options
from shoal.cli.choices import plan, takes_choices


@takes_choices
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    inputs: Annotated[list[str] | None, options.INPUT] = None,
    **choices: Any,
) -> None:
    """Make a git and DVC project for texts that keep arriving."""
    from shoal.corpora.files.columns import find_extra_columns
    from shoal.corpora.notes import Notes
    from shoal.corpora.origins.fetch import fetched
    from shoal.corpora.origins.origin import Origin
    from shoal.corpora.read import read_corpus
    from shoal.errors import ShoalError
    from shoal.project.create import create_project
    from shoal.settings.plan import OWN
    from shoal.store.layout import Layout

    notes, parsed = Notes(), options.parse_inputs(inputs or [], choices["query"])
    options.refuse_output_among_inputs(folder, parsed)
    if choices["query"] and not choices["id"]:
        raise ShoalError("A database needs --id, the column by which a refresh tells which rows are new.")
    choices["origins"] = [one.model_dump() for one in parsed if isinstance(one, Origin)]
    with fetched(parsed, folder) as files:
        if files:  # Settle the text column now, so that a later file cannot change it.
            next(read_corpus(options.source_from(choices), files, notes))
            choices["text"] = notes.text_columns
            notes.tell()
        settings = plan(folder.resolve().name, choices)
        find_extra_columns(settings.describe.by, vars(notes))
        for flag, column in {"--weight": settings.describe.weight, "--rating": settings.describe.rating}.items():
            find_extra_columns([column] if column else [], vars(notes), flag)
        create_project(folder, files, settings)
    more = "" if choices["origins"] else f" Put new files in {Layout(folder).raw(OWN)}."
    print(f"Made {folder}.{more} Run `shoal run` in the project.")
