"""Try several values of one setting, and compare the scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from shoal.artefacts.files import read_json, write_text
from shoal.artefacts.layout import Layout
from shoal.errors import ShoalError, did_you_mean
from shoal.project.checks import check_settings
from shoal.project.gate import SCORES
from shoal.project.params import PARAMS, dump_yaml, parse_settings, parse_yaml
from shoal.project.refresh import read_definition
from shoal.project.workspace import Runner, open_workspace

TABLE = Path("reports/sweep.csv")


def sweep(root: Path, setting: str, values: Sequence[Any], runner: Runner, *, scheduled: bool) -> pd.DataFrame:
    """One row for each value and run. Every fit is fresh, and no version is recorded."""
    definition = read_definition(root, "HEAD" if scheduled else None)
    variants = [with_setting(definition[PARAMS], setting, value) for value in values]
    rows = []
    with open_workspace(root, "sweep") as workspace:
        workspace.fill(definition, parse_settings(definition[PARAMS].encode(), PARAMS))
        for value, params in zip(values, variants, strict=True):
            write_text(params, workspace.root / PARAMS)
            for stages in workspace.stale_stages():
                runner(workspace, list(stages))
            for run, metrics in read_json(Layout(workspace.root).metrics)["runs"].items():
                rows.append(
                    {setting: value, "run": run} | {k: metrics[k] for k in ("clusters", *SCORES) if k in metrics}
                )
    table = pd.DataFrame(rows)
    write_text(table.to_csv(index=False), root / TABLE)
    return table


def with_setting(params: str, setting: str, value: Any) -> str:
    """The text of params.yaml with one dotted key changed, and checked."""
    document = section = parse_yaml(params.encode(), PARAMS)
    *parents, key = setting.split(".")
    for parent in parents:
        if not isinstance(section.get(parent), dict):
            raise ShoalError(f'{setting}: {PARAMS} has no section "{parent}".{did_you_mean(parent, section)}')
        section = section[parent]
    section[key] = value
    changed = dump_yaml(document)
    check_settings(parse_settings(changed.encode(), PARAMS))
    return changed
