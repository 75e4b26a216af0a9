"""A finished run, whether in a result folder or in a project."""

from dataclasses import dataclass
from pathlib import Path

from shoal.artefacts.layout import Layout, ResultLayout, belongs_to_corpus
from shoal.artefacts.tables import read_table
from shoal.errors import ShoalError, choose
from shoal.project.params import PARAMS, parse_settings
from shoal.project.settings import Settings


@dataclass(frozen=True)
class Result:
    settings: Settings
    paths: Layout
    run: str

    @property
    def corpus(self) -> str:
        return self.settings.runs[self.run].corpus

    def path(self, artefact: str) -> Path:
        return self.paths(artefact, self.corpus if belongs_to_corpus(artefact) else self.run)

    def names(self) -> dict[int, str]:
        return {row["cluster"]: row["name"] for row in read_table(self.path("clusters")).to_pylist()}


def is_result(folder: Path) -> bool:
    return ResultLayout(folder).params.is_file()


def open_result(folder: Path, run: str | None = None) -> Result:
    paths = ResultLayout(folder) if is_result(folder) else Layout(folder)
    params = paths.params if isinstance(paths, ResultLayout) else folder / PARAMS
    if not params.is_file():
        raise ShoalError(f"{folder} is neither a folder that `shoal cluster` wrote nor a Shoal project.")
    settings = parse_settings(params.read_bytes(), params)
    return Result(settings, paths, choose(run, settings.runs, "run"))
