"""Bring the dvc.yaml and params.yaml of an earlier release up to date. All that the user added stays as typed."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shoal.errors import ShoalError
from shoal.formats import write_text
from shoal.pipeline.definition import FORMAT, TEMPLATE, format_of, read_pipeline, shoals_stages
from shoal.progress import say
from shoal.settings.params import PARAMS, PIPELINE, parse_values

RELEASED_STAGES = (  # by SHA-256, in formats 1 and 2
    "b8f76c01b30342944d6fbe15c0bcb5e914ff2ed9e8fba7cb8d40e0ad185afee5",
    "1acf98725c219962fd19a10bffe61410c18c2fe5042169fe6f687ebd60384627",
)


def upgraded(files: Mapping[str, str]) -> dict[str, str]:
    """The contents of the two files, and of any others, by name."""
    params = files[PARAMS]
    if isinstance(settings := parse_values(params.encode(), PARAMS), dict) and "codes" not in settings:
        params = f"{params.rstrip()}\ncodes: {{}}\n"  # DVC refuses to depend on a setting that is missing.
    if isinstance(settings, dict) and settings.get("format") == 1:
        params = re.sub(r"(?m)^format: *1\b", "format: 2", re.sub(r"(?i)\bmask: *(false|no)\b", "mask: true", params))
    return {**files, PARAMS: params, PIPELINE: _with_todays_stages(files[PIPELINE])}


def upgrade_folder(root: Path) -> list[str]:
    """Returns the names of the files that have changed."""
    files = {name: (root / name).read_text(encoding="utf-8") for name in (PARAMS, PIPELINE)}
    changed = {name: text for name, text in upgraded(files).items() if text != files[name]}
    for name, text in changed.items():
        write_text(text, root / name)
        say(f"{name} has been upgraded to this release. Commit it.")
    return list(changed)


def _with_todays_stages(text: str) -> str:
    if format_of(pipeline := read_pipeline(text)) == FORMAT:
        return text
    old = {name: stage for name, stage in shoals_stages(pipeline).items() if name != "fetch"}
    own = {name: stage for name, stage in pipeline["stages"].items() if name not in old}
    template = TEMPLATE.read_text(encoding="utf-8")
    new = read_pipeline(template)["stages"]
    first = _blocks(old).search(text)
    if first and _digest(old) in RELEASED_STAGES and own.keys().isdisjoint(new):
        draft = (
            text[: first.start()]
            + "".join(_blocks(new).findall(template))
            + _blocks(old).sub("", text[first.start() :])
        )
        draft = re.sub(r"pipeline_format: \d+", f"pipeline_format: {FORMAT}", draft)
        if read_pipeline(draft)["stages"] == new | own:
            return draft
    raise ShoalError(
        f"{PIPELINE} is from an earlier release, and Shoal's stages in it have been edited, so it cannot be upgraded "
        f"for you. Replace those stages with the ones in {TEMPLATE}, make your edits again, set pipeline_format to "
        f"{FORMAT}, and commit it."
    )


def _digest(stages: Mapping[str, Any]) -> str:
    plain = {name: {key: value for key, value in stage.items() if key != "desc"} for name, stage in stages.items()}
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def _blocks(stages: Mapping[str, Any]) -> re.Pattern[str]:
    """The lines of each of these stages, with the blank ones that follow."""
    return re.compile(rf"^  (?:{'|'.join(stages)}):.*\n(?:(?:    .*)?\n)*", re.MULTILINE)
