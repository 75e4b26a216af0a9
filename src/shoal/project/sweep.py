"""Try several values of one setting, and compare the scores."""

import shutil
from collections.abc import Sequence
from contextvars import copy_context
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import pandas as pd

from shoal.artefacts.files import read_json, write_text
from shoal.artefacts.layout import Layout
from shoal.errors import ShoalError, did_you_mean
from shoal.project.gate import score_rows
from shoal.project.tools import kill_children_in
from shoal.project.workspace import Runner, Workspace, open_workspace, read_definition
from shoal.settings.checks import check_settings
from shoal.settings.params import PARAMS, dump_yaml, parse_settings, parse_yaml
from shoal.workers import count_workers, scheduler

TABLE = Path("reports/sweep.csv")
BEFORE_THE_FIT = ("check", "download", "ingest", "preprocess", "pretrain", "encode")
MOST_AT_ONCE = 8  # values, each of which holds its corpus in this machine's memory


def sweep(root: Path, setting: str, values: Sequence[Any], runner: Runner, *, scheduled: bool) -> pd.DataFrame:
    """One row for each value and run. Every fit is fresh, and no version is recorded."""
    if not values:
        raise ShoalError(f"The sweep of {setting} has no values. Give at least one.")
    definition = read_definition(root, "HEAD" if scheduled else None)
    variants = [with_setting(definition[PARAMS], setting, value) for value in values]
    with open_workspace(root, "sweep") as workspace:
        workspace.fill(definition, parse_settings(definition[PARAMS].encode(), PARAMS))
        if scheduler():
            scores = _side_by_side(workspace, variants, runner)
        else:
            scores = [_score_variant(workspace, params, runner) for params in variants]
    table = pd.DataFrame(
        {setting: value, **row} for value, runs in zip(values, scores, strict=True) for row in score_rows(runs)
    )
    write_text(table.to_csv(index=False), root / TABLE)
    return table


def _score_variant(workspace: Workspace, params: str, runner: Runner) -> Any:
    """The metrics of each run under these settings."""
    write_text(params, workspace.root / PARAMS)
    for stages in workspace.stale_stages():
        runner(workspace, list(stages))
    return read_json(Layout(workspace.root).metrics)["runs"]


def _side_by_side(workspace: Workspace, variants: Sequence[str], runner: Runner) -> list[Any]:
    """Each value's stages run here, in a copy of the workspace, and send their fits to the workers.

    The stages before the fit run first, as most settings leave them alone.
    """
    at_once = min(count_workers(), MOST_AT_ONCE)
    write_text(variants[0], workspace.root / PARAMS)
    for stages in workspace.stale_stages():
        if not (early := [stage for stage in stages if stage.partition("@")[0] in BEFORE_THE_FIT]):
            break
        runner(workspace, early)

    copies = [workspace.root.with_suffix(f".{place}") for place in range(len(variants))]
    context = copy_context()  # A flow's runner finds its flow there.

    def score_in_copy(place: int) -> tuple[int, Any]:
        shutil.rmtree(copies[place], ignore_errors=True)
        shutil.copytree(workspace.root, copies[place], symlinks=True)
        runs = context.copy().run(_score_variant, replace(workspace, root=copies[place]), variants[place], runner)
        shutil.rmtree(copies[place])
        return place, runs

    try:
        with ThreadPool(at_once) as pool:
            found = dict(pool.imap_unordered(score_in_copy, range(len(variants))))  # The first failure ends the sweep.
    finally:
        for copy in copies:
            kill_children_in(copy)
            shutil.rmtree(copy, ignore_errors=True)
    return [found[place] for place in range(len(variants))]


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
