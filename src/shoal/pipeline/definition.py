"""dvc.yaml: which scripts its stages call, and in what order."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shoal.formats import check_format
from shoal.settings.models import Settings
from shoal.settings.params import PIPELINE, parse_values

FORMAT = 3
TEMPLATE = Path(__file__).with_name("stages.yaml")  # In a checkout, a link to its dvc.yaml.
CALL = re.compile(r"python -m shoal\.stages ([\w,]+)(?: ([\w-]+))?")  # the scripts, and the entry of params.yaml


@dataclass(frozen=True)
class Stage:
    """One stage of dvc.yaml, with any `foreach` expanded."""

    name: str  # such as cluster@texts
    commands: tuple[str, ...]
    folder: Path = Path()  # where they run, below the project

    @property
    def kind(self) -> str:
        """The stage's name without its entry, such as "cluster"."""
        return self.name.partition("@")[0]

    @property
    def is_shoals(self) -> bool:
        """Whether the stage only calls Shoal's scripts, unlike one that the user added."""
        return all(map(CALL.fullmatch, self.commands)) and self.folder == Path()

    @property
    def entry(self) -> str:
        """The corpus, run or other entry of params.yaml that the stage is for."""
        return self.name.partition("@")[2]


def planned_stages(settings: Settings, after: str, reading: str | None = None) -> Iterator[Stage]:
    """Shoal's stages in order, from the one that follows `after` up to the report.

    With `reading`, they start at the first stage that depends on that file.
    """
    stages = shoals_stages(parse_values(TEMPLATE.read_bytes(), TEMPLATE))
    names = list(stages)[list(stages).index(after) + 1 : list(stages).index("report") + 1]
    while reading and reading not in stages[names[0]].get("deps", ()):
        del names[0]
    for name in names:
        if "foreach" not in (stage := stages[name]):
            yield Stage(name, (stage["cmd"],))
            continue
        for entry in getattr(settings, stage["foreach"].strip("${}")):
            yield Stage(f"{name}@{entry}", (re.sub(r"\$\{\w+}", entry, stage["do"]["cmd"]),))


def shoals_stages(pipeline: Mapping[str, Any]) -> dict[str, Any]:
    """The stages of a parsed dvc.yaml that call Shoal's scripts, by name."""
    stages = pipeline["stages"].items()
    return {name: stage for name, stage in stages if CALL.match(str(stage.get("do", stage).get("cmd")))}


def read_pipeline(text: str) -> Any:
    """Parse a dvc.yaml, and check that this release can read its format."""
    pipeline = parse_values(text.encode(), PIPELINE)
    check_format(format_of(pipeline), PIPELINE, FORMAT)
    return pipeline


def format_of(pipeline: Any) -> object:
    """The `pipeline_format` among a parsed dvc.yaml's `vars`, or None."""
    entries = pipeline.get("vars", []) if isinstance(pipeline, dict) else []
    return next((var["pipeline_format"] for var in entries if isinstance(var, dict) and "pipeline_format" in var), None)
