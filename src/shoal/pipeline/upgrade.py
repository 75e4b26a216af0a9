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

RELEASED_STAGE_DIGESTS = (  # the SHA-256 of Shoal's stages, as released in formats 1 and 2
    "b8f76c01b30342944d6fbe15c0bcb5e914ff2ed9e8fba7cb8d40e0ad185afee5",
    "1acf98725c219962fd19a10bffe61410c18c2fe5042169fe6f687ebd60384627",
)


def upgraded(files: Mapping[str, str]) -> dict[str, str]:
    """Upgrade params.yaml and dvc.yaml in a mapping of names to contents. Any other file is passed through."""
    params = files[PARAMS]
    if isinstance(settings := parse_values(params.encode(), PARAMS), dict) and "codes" not in settings:
        params = f"{params.rstrip()}\ncodes: {{}}\n"  # DVC refuses to depend on a setting that is missing.
    if isinstance(settings, dict) and settings.get("format") == 1:
        params = re.sub(r"(?m)^format: *1\b", "format: 2", re.sub(r"(?i)\bmask: *(false|no)\b", "mask: true", params))
    return {**files, PARAMS: params, PIPELINE: _with_todays_stages(files[PIPELINE])}


def upgrade_folder(root: Path) -> list[str]:
    """Upgrade a project's params.yaml and dvc.yaml in place. Returns the names of the files that changed."""
    files = {name: (root / name).read_text(encoding="utf-8") for name in (PARAMS, PIPELINE)}
    changed = {name: text for name, text in upgraded(files).items() if text != files[name]}
    for name, text in changed.items():
        write_text(text, root / name)
        say(f"{name} has been upgraded to this release. Commit it.")
    return list(changed)


def _with_todays_stages(text: str) -> str:
    """The text of a dvc.yaml, with Shoal's stages replaced by this release's. It fails if the user has edited them."""
    if format_of(pipeline := read_pipeline(text)) == FORMAT:
        return text
    old_stages = {name: stage for name, stage in shoals_stages(pipeline).items() if name != "fetch"}
    user_stages = {name: stage for name, stage in pipeline["stages"].items() if name not in old_stages}
    template = TEMPLATE.read_text(encoding="utf-8")
    new_stages = read_pipeline(template)["stages"]
    first_block = _blocks(old_stages).search(text)
    if first_block and _digest(old_stages) in RELEASED_STAGE_DIGESTS and user_stages.keys().isdisjoint(new_stages):
        draft = (
            text[: first_block.start()]
            + "".join(_blocks(new_stages).findall(template))
            + _blocks(old_stages).sub("", text[first_block.start() :])
        )
        draft = re.sub(r"pipeline_format: \d+", f"pipeline_format: {FORMAT}", draft)
        if read_pipeline(draft)["stages"] == new_stages | user_stages:
            return draft
    raise ShoalError(
        f"{PIPELINE} is from an earlier release, and Shoal's stages in it have been edited, so it cannot be upgraded "
        f"for you. Replace those stages with the ones in {TEMPLATE}, make your edits again, set pipeline_format to "
        f"{FORMAT}, and commit it."
    )


def _digest(stages: Mapping[str, Any]) -> str:
    """Hash some stages, ignoring their descriptions."""
    plain = {name: {key: value for key, value in stage.items() if key != "desc"} for name, stage in stages.items()}
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def _blocks(stages: Mapping[str, Any]) -> re.Pattern[str]:
    """A pattern that matches the lines of any one of these stages, with the blank lines that follow."""
    return re.compile(rf"^  (?:{'|'.join(stages)}):.*\n(?:(?:    .*)?\n)*", re.MULTILINE)
