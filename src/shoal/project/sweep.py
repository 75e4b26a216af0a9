"""Try several values of one setting, and compare the scores."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import pandas as pd

from shoal.errors import ShoalError, did_you_mean
from shoal.formats import read_json, write_text
from shoal.pipeline.processes import Processes
from shoal.pipeline.runner import upstream
from shoal.project.gate import score_rows
from shoal.project.workspace import Show, Workspace, locked_workspace, print_stage, read_definition
from shoal.settings.checks import check_settings
from shoal.settings.params import PARAMS, dump_yaml, parse_settings, parse_yaml
from shoal.store.layout import Layout
from shoal.workers import count_workers, scheduler

TABLE = Path("reports/sweep.csv")
MAX_PARALLEL_VALUES = 8  # Each value that is being tried holds its corpus in this machine's memory.


def sweep(
    root: Path, setting: str, values: Sequence[Any], jobs: int, *, scheduled: bool, show: Show = print_stage
) -> pd.DataFrame:
    """Fit each value of a setting afresh, and write and return a row of scores for each value and run.

    No version is recorded.
    """
    if not values:
        raise ShoalError(f"The sweep of {setting} has no values. Give at least one.")
    definition = read_definition(root, "HEAD" if scheduled else None)
    variants = [with_setting(definition.files[PARAMS], setting, value) for value in values]
    with locked_workspace(root, "sweep") as workspace:
        workspace.fill(definition)
        if scheduler():
            scores = _side_by_side(workspace, variants, jobs, show)
        else:
            with workspace.processes() as processes:
                scores = [_score(workspace, processes, params, jobs, show) for params in variants]
    table = pd.DataFrame(
        {setting: value, **row} for value, runs in zip(values, scores, strict=True) for row in score_rows(runs)
    )
    write_text(table.to_csv(index=False), root / TABLE)
    return table


def _score(workspace: Workspace, processes: Processes, params: str, jobs: int, show: Show) -> Any:
    """The metrics of each run under these settings. Stages that the user added after the report do not run."""
    write_text(params, workspace.root / PARAMS)
    workspace.run(processes, jobs, show, partial(upstream, of="report", itself=True))
    return read_json(Layout(workspace.root).metrics)["runs"]


def _side_by_side(workspace: Workspace, variants: Sequence[str], jobs: int, show: Show) -> list[Any]:
    """Score the variants in parallel. Each runs here, in a copy of the workspace, and sends its fits to the workers.

    The stages before the fit run once beforehand, as most settings leave them alone.
    """
    at_once = min(count_workers(), MAX_PARALLEL_VALUES)
    write_text(variants[0], workspace.root / PARAMS)
    with workspace.processes() as processes:
        workspace.run(processes, jobs, show, partial(upstream, of="cluster", itself=False))
    context = copy_context()  # A flow's tasks find their flow there.

    def score_in_copy(index: int) -> tuple[int, Any]:
        copy = replace(workspace, root=workspace.root.with_suffix(f".{index}"))
        shutil.rmtree(copy.root, ignore_errors=True)
        cleanup.callback(shutil.rmtree, copy.root, ignore_errors=True)
        shutil.copytree(workspace.root, copy.root, symlinks=True)
        with cleanup.enter_context(copy.processes()) as processes:
            runs = context.copy().run(_score, copy, processes, variants[index], jobs, show)
        shutil.rmtree(copy.root)
        return index, runs

    with ExitStack() as cleanup, ThreadPool(at_once) as pool:
        scores = dict(pool.imap_unordered(score_in_copy, range(len(variants))))  # The first failure ends the sweep.
    return [scores[index] for index in range(len(variants))]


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
