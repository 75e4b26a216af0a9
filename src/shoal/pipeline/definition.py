"""dvc.yaml: which scripts its stages call, in what order, and how an earlier release's copy is brought up to date."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shoal.formats import check_format
from shoal.progress import say
from shoal.settings.models import Settings
from shoal.settings.params import PIPELINE, parse_values

FORMAT = 2
TEMPLATE = Path(__file__).with_name("stages.yaml")  # In a checkout, a link to its dvc.yaml.
CALL = re.compile(r"python -m shoal\.stages ([\w,]+)(?: ([\w-]+))?")  # the scripts, and the entry of params.yaml
FORMAT_1_STAGES = "b8f76c01b30342944d6fbe15c0bcb5e914ff2ed9e8fba7cb8d40e0ad185afee5"  # their SHA-256


@dataclass(frozen=True)
class Stage:
    name: str  # such as cluster@texts
    commands: tuple[str, ...]
    folder: Path = Path()  # where they run, below the project

    @property
    def kind(self) -> str:
        return self.name.partition("@")[0]

    @property
    def is_shoals(self) -> bool:
        return all(map(CALL.fullmatch, self.commands)) and self.folder == Path()

    @property
    def entry(self) -> str:
        """The corpus, run or other entry of params.yaml that it is for."""
        return self.name.partition("@")[2]


def planned_stages(settings: Settings, after: str, reading: str | None = None) -> Iterator[Stage]:
    """Shoal's stages that follow `after`, in the file's order. With `reading`, from the first that depends on it."""
    stages = shoals_stages(parse_values(TEMPLATE.read_bytes(), TEMPLATE))
    names = list(stages)[list(stages).index(after) + 1 :]
    while reading and reading not in stages[names[0]].get("deps", ()):
        del names[0]
    for name in names:
        if "foreach" not in (stage := stages[name]):
            yield Stage(name, (stage["cmd"],))
            continue
        for entry in getattr(settings, stage["foreach"].strip("${}")):
            yield Stage(f"{name}@{entry}", (re.sub(r"\$\{\w+}", entry, stage["do"]["cmd"]),))


def shoals_stages(pipeline: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that the user added."""
    stages = pipeline["stages"].items()
    return {name: stage for name, stage in stages if CALL.match(str(stage.get("do", stage).get("cmd")))}


def read_pipeline(text: str) -> Any:
    pipeline = parse_values(text.encode(), PIPELINE)
    check_format(_format(pipeline), PIPELINE, FORMAT)
    return pipeline


def upgraded(text: str) -> str:
    """A project's dvc.yaml with today's stages in place of its release's. All that the user added stays as typed."""
    if _format(pipeline := read_pipeline(text)) == FORMAT:
        return text
    old, template = shoals_stages(pipeline), TEMPLATE.read_text(encoding="utf-8")
    new = shoals_stages(read_pipeline(template))
    own = {name: stage for name, stage in pipeline["stages"].items() if name not in old}
    is_as_released = hashlib.sha256(json.dumps(old, sort_keys=True).encode()).hexdigest() == FORMAT_1_STAGES
    if is_as_released and own.keys().isdisjoint(new):
        blocks = "".join(_blocks(new).findall(template))
        draft = re.sub(r"(?m)^stages:.*\n", lambda heading: heading[0] + blocks, _blocks(old).sub("", text), count=1)
        draft = re.sub(r"pipeline_format: \d+", f"pipeline_format: {FORMAT}", draft)
        if re.search(r"(?m)^  check:", text) and read_pipeline(draft)["stages"] == new | own:
            return draft
    say(
        f"Shoal's stages in {PIPELINE} have been edited, so it stays at format 1, which is slower. "
        f"To upgrade it, replace them with those of {TEMPLATE}, and set pipeline_format to {FORMAT}."
    )
    return text


def _format(pipeline: Any) -> object:
    entries = pipeline.get("vars", []) if isinstance(pipeline, dict) else []
    return next((one["pipeline_format"] for one in entries if isinstance(one, dict) and "pipeline_format" in one), None)


def _blocks(stages: Mapping[str, Any]) -> re.Pattern[str]:
    """The lines of each of these stages, with the blank ones that follow."""
    return re.compile(rf"^  (?:{'|'.join(stages)}):.*\n(?:(?:    .*)?\n)*", re.MULTILINE)
