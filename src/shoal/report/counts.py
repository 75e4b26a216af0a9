"""Look up a run's counts for the page, and write them all as CSV. The counting itself is in `shoal.counting`."""

import math
from collections.abc import Iterator
from dataclasses import fields

import pandas as pd

from shoal.counting.counts import ALL, COUNTED, MENTIONS
from shoal.counting.tables import overall
from shoal.formats import as_text
from shoal.report.content import Count, RunResult

ZERO_COUNT = Count(0, 0, 0, 0, math.nan, 0, math.nan, math.nan, COUNTED)
DECIMALS = 4


def each_count(rows: pd.DataFrame, *keys: str) -> Iterator[tuple[tuple[object, ...], Count]]:
    """Yield each row of the table `counts` as a pair: its values in the `keys` columns, and its `Count`."""
    for row in zip(*(rows[name].tolist() for name in (*keys, *(field.name for field in fields(Count)))), strict=True):
        yield row[: len(keys)], Count(*row[len(keys) :])


class Overall:
    """A lookup of each group's count over all people and periods. A group that has no row counts as 0."""

    def __init__(self, counts: pd.DataFrame) -> None:
        rows = overall(counts)
        self._counts = dict(each_count(rows[rows["kind"] != ALL], "kind", "id", "measure"))

    def __call__(self, kind: str, group: int, measure: str = MENTIONS) -> Count:
        return self._counts.get((kind, group, measure), ZERO_COUNT)


def by_period(run: RunResult, kind: str, figure: str) -> pd.DataFrame:
    """One figure of the counts, with a row for each id and a column for each period. The kind `all` has the id -1."""
    counts = run.findings.counts
    rows = counts[counts["period"].notna() & (counts["kind"] == kind)].fillna({"id": -1}).astype({"id": int})
    table = rows.pivot(index="id", columns="period", values=figure)
    return table.reindex(index=[-1] if kind == ALL else None, columns=pd.DatetimeIndex(run.timeline.axis)).fillna(0)


def counts_csv(run: RunResult) -> str:
    """A run's counts as CSV, with each group's name, and safe to open in a spreadsheet."""
    findings, counts = run.findings, run.findings.counts
    tables = {
        "theme": findings.themes,
        "cluster": run.clusters,
        "point": findings.points.rename(columns={"wording": "name"}),
        "code": findings.codes.rename(columns={"id": "code", "code": "name"}),
    }
    names = {
        (kind, group): name
        for kind, table in tables.items()
        for group, name in zip(table[kind], table["name"], strict=True)
    }
    table = counts.astype(dict.fromkeys(["id", "count", "low", "high", "listed", "base"], "Int64"))
    table = table.round(dict.fromkeys(table.select_dtypes(float), DECIMALS))
    table.insert(2, "name", [names.get(group) for group in zip(counts["kind"], counts["id"], strict=True)])
    for column in ("name", "column", "value"):
        table[column] = table[column].map(as_text, na_action="ignore")
    return f"\ufeff{table.to_csv(index=False)}"  # Excel takes a CSV for UTF-8 only if it has a BOM.
