"""Themes and clusters by a column: how its categories divide among them, or its mean in each."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from shoal.report.budget import shorten

MOST_COLUMNS, MOST_VALUES = 6, 12
LONGEST_COLUMN, LONGEST_VALUE = 100, 130  # characters


@dataclass(frozen=True)
class Category:
    column: str
    values: list[str]  # in the order of the table
    totals: list[int]
    sizes: Mapping[tuple[str, int], list[int]]  # by kind and id; 0 where there is no count
    unlisted: int  # values


@dataclass(frozen=True)
class Number:
    column: str
    overall: float
    means: Mapping[tuple[str, int], float]  # by kind and id


def slices_of(slices: pd.DataFrame) -> tuple[list[Category], list[Number]]:
    categories, numbers = [], []
    for column, rows in list(slices.groupby("column", sort=False))[:MOST_COLUMNS]:
        name, whole = shorten(str(column), LONGEST_COLUMN), rows["kind"] == "all"
        parts = rows[~whole].astype({"id": int})
        if rows["value"].notna().any():
            categories.append(_category(name, rows[whole], parts))
        elif rows["mean"][whole].notna().any():
            means = parts.set_index(["kind", "id"])["mean"].dropna().to_dict()
            numbers.append(Number(name, rows["mean"][whole].iloc[0], means))
    return categories, numbers


def _category(column: str, whole: pd.DataFrame, parts: pd.DataFrame) -> Category:
    # Summed, as masking makes some values equal.
    totals = whole.groupby("value", sort=False)["size"].sum()
    listed = totals[:MOST_VALUES]
    parts = parts[parts["value"].isin(listed.index)]
    table = parts.pivot_table("size", ["kind", "id"], "value", "sum", 0).reindex(columns=listed.index, fill_value=0)
    sizes = dict(zip(table.index, table.to_numpy().tolist(), strict=True))
    values = [shorten(value, LONGEST_VALUE) for value in listed.index]
    return Category(column, values, listed.tolist(), sizes, len(totals) - len(listed))
