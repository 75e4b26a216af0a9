"""`shoal report`"""

import typer

from shoal.cli import options


def report(
    context: typer.Context,
    folder: options.ResultFolder,
    by: options.By = None,
    weight: options.Weight = None,
    respondent: options.Respondent = None,
    missing: options.Missing = None,
    mask: options.Mask = None,
    quotes: options.Quotes = None,
    title: options.Title = None,
    codebook: options.Codebook = None,
    random: options.Random = None,
) -> None:
    """Apply DIR/edits.yaml and any change of codes, and redraw the report. No cluster is refitted."""
    from shoal.errors import ShoalError
    from shoal.pipeline.folder import REDRAWN, redraw
    from shoal.progress import say
    from shoal.run.result import is_result, open_results
    from shoal.settings.params import load_settings

    finished = open_results(folder)
    wanted = finished.settings if is_result(folder) else load_settings(folder)
    if codebook and not is_result(folder):
        raise ShoalError("In a project, name the codebook as codes.codebook in params.yaml, and run `shoal run`.")
    sections = wanted.model_dump(include=REDRAWN)
    for key, value in options.briefing_changes(context.params).items():
        section, _, name = key.partition(".")
        sections[section][name] = value
    settings = finished.settings.parse(finished.settings.model_dump() | sections)
    print(f"The report is {redraw(folder, finished, settings)}")
    if not is_result(folder):
        say("The project's tables are as they were. `shoal run` puts the edits in them, and records a version.")
        if settings.model_dump(include=REDRAWN) != wanted.model_dump(include=REDRAWN):
            say("The next refresh draws this page as params.yaml says. Set these choices there.")
