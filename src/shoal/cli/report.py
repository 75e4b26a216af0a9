"""`shoal report`"""

from pathlib import Path
from typing import Annotated

import typer

from shoal.cli import options


def report(
    context: typer.Context,
    folder: options.ResultFolder,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .html, .xlsx or .pptx file of its own.")
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COL=VALUE", help="Report on such rows alone. May be repeated.")
    ] = None,
    template: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .pptx or .potx file whose design the slides take.")
    ] = None,
    run: options.RunName = None,
    period: options.Period = None,
    by: options.By = None,
    rating: options.Rating = None,
    scale: options.Scale = None,
    weight: options.Weight = None,
    respondent: options.Respondent = None,
    missing: options.Missing = None,
    mask: options.Mask = None,
    quotes: options.Quotes = None,
    title: options.Title = None,
    codebook: options.Codebook = None,
    random: options.Random = None,
) -> None:
    """Redraw the report under DIR/edits.yaml and the codes, or write a file to send. No cluster is refitted."""
    from shoal.errors import ShoalError
    from shoal.pipeline.folder import open_packer, present_settings, redraw
    from shoal.pipeline.sending import check_destination, file_stem, recount_and_send
    from shoal.progress import say
    from shoal.run.result import is_result, open_results

    finished, changes = open_results(folder), options.briefing_changes(context.params)
    if codebook and not is_result(folder):
        raise ShoalError("In a project, name the codebook as codes.codebook in params.yaml, and run `shoal run`.")
    if where or out or template:
        out = out or folder / ("" if is_result(folder) else "reports") / f"{file_stem(where or ())}.html"
        check_destination(out, template)
        settings = present_settings(
            folder, finished, changes | ({"report.template": str(template.resolve())} if template else {})
        )
        if is_result(folder) and (
            lasting := {key: one for key, one in changes.items() if not key.startswith("report.")}
        ):
            redraw(folder, finished, present_settings(folder, finished, lasting))
            finished = open_results(folder)
        with open_packer(folder, finished, settings, run) as packer:
            recount_and_send(packer, where or (), [out])
        print(f"Wrote {out}")
        return
    settings = present_settings(folder, finished, changes)
    print(f"The report is {redraw(folder, finished, settings)}")
    if not is_result(folder):
        say("The project's tables are as they were. `shoal run` puts the edits in them, and records a version.")
        if settings != present_settings(folder, finished, {}):
            say("The next refresh draws this page as params.yaml says. Set these choices there.")
