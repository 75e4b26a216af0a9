"""The stages one after another in one folder, without DVC: what `shoal cluster` runs."""

from collections.abc import Sequence
from pathlib import Path

from shoal.artefacts.files import read_json
from shoal.artefacts.folders import replacing_folder
from shoal.artefacts.layout import ResultLayout
from shoal.artefacts.previous import ENCODINGS, ensure_previous
from shoal.artefacts.spreadsheet import write_spreadsheet
from shoal.project.params import write_settings
from shoal.project.plan import OWN
from shoal.project.result import Result, is_result, open_results
from shoal.project.settings import Settings
from shoal.stages import cluster, describe, encode, evaluate, ingest, preprocess, pretrain, report, retrieve


def cluster_files(inputs: Sequence[Path], out: Path, settings: Settings, previous: Result | None) -> Path:
    """Returns the report's path."""
    with replacing_folder(out, "result", is_result) as draft:
        paths = ResultLayout(draft)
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
        report.main(settings, paths)
        columns, names = read_json(paths("notes"))["columns"], open_results(draft).run().names()
        write_spreadsheet(paths("assignments"), paths("columns"), columns, names, paths.spreadsheet)
    return ResultLayout(out).page
