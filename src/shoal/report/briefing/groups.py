"""Themes and clusters, as the briefing refers to them."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from shoal.report.budget import shorten
from shoal.report.content import RunResult
from shoal.report.summaries import found_clusters

LONGEST_NAME = 80  # characters


@dataclass(frozen=True)
class Group:
    kind: str  # theme or cluster
    id: int
    name: str
    size: float
    theme: int


Groups = Mapping[tuple[str, int], Group]  # by kind and id


def themes_of(run: RunResult) -> list[Group]:
    """Largest first."""
    themes = run.findings.themes.sort_values(["size", "theme"], ascending=[False, True])
    return _groups("theme", themes[themes["size"] != 0])


def clusters_of(run: RunResult) -> list[Group]:
    """Largest first, without those that are set aside."""
    clusters = found_clusters(run)
    return _groups("cluster", clusters[~clusters["aside"]])


def _groups(kind: str, table: pd.DataFrame) -> list[Group]:
    rows = zip(*(table[column].tolist() for column in (kind, "name", "size", "theme")), strict=True)
    return [
        Group(kind, number, shorten(name, LONGEST_NAME) or f"{kind.title()} {number}", size, int(theme))
        for number, name, size, theme in rows
    ]
