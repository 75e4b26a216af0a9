"""The stages one after another in one folder, without DVC: what `shoal cluster` runs."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from shoal.artefacts.edits import ensure_edits, is_untouched, read_edits
from shoal.artefacts.files import read_json
from shoal.artefacts.folders import replacing_folder
from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.layout import Layout, ResultLayout
from shoal.artefacts.previous import ENCODINGS, ensure_previous
from shoal.artefacts.spreadsheet import write_spreadsheet
from shoal.artefacts.tables import read_names
from shoal.progress import say
from shoal.results.edits import check_replacement
from shoal.results.result import Result, is_result, open_results
from shoal.settings.models import Settings
from shoal.settings.params import write_settings
from shoal.settings.plan import OWN
from shoal.stages import brief, cluster, describe, encode, evaluate, ingest, preprocess, pretrain, report, retrieve


def cluster_files(inputs: Sequence[Path], out: Path, settings: Settings, previous: Result | None) -> Path:
    """Returns the report's path."""
    with replacing_folder(out, "result", is_result) as draft:
        paths = ResultLayout(draft)
        kept = [ResultLayout(out).edits, *([previous.of.edits] if previous else [])]
        for path in kept:
            read_edits(path)  # A mistake there must not wait for the fit.
        if is_result(out):
            check_replacement(open_results(out), settings, previous)
        write_settings(settings, paths.params)
        ensure_previous(paths.previous())
        if previous:
            previous.hand_on(settings.runs[OWN], paths.previous())
        ingest.main(settings, paths, OWN, inputs)
        preprocess.main(settings, paths, OWN)
        if settings.vectors:
            pretrain.main(settings, paths, OWN)
        if settings.encodings:
            encode.main(settings, paths, OWN, paths.previous() / ENCODINGS)
        for stage in (cluster, evaluate, retrieve, describe):
            stage.main(settings, paths, OWN)
        _keep_edits(kept, paths)
        brief.main(settings, paths, OWN)
        report.main(settings, paths)
        write_result_spreadsheet(paths, paths.spreadsheet)
    return ResultLayout(out).page


def write_result_spreadsheet(paths: Layout, out: Path) -> None:
    columns = read_json(paths("notes", OWN))["columns"]
    names, theme_names = read_names(paths("clusters", OWN)), read_names(paths("themes", OWN))
    write_spreadsheet(paths("assignments", OWN), paths("columns", OWN), columns, names, theme_names, out)


def _keep_edits(kept: Sequence[Path], paths: ResultLayout) -> None:
    """Take the first file that the user has written in, or else start one."""
    if edited := [path for path in kept if not is_untouched(path)]:
        shutil.copyfile(edited[0], paths.edits)
        if read_edits(edited[-1]) != read_edits(edited[0]):
            say(f"{edited[0]} is kept, so the edits in {edited[-1]} are not used. Copy over those that you want.")
    ensure_edits(paths.edits, read_grouping(paths("grouping")).ids)
