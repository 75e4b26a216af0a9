"""The table `counts`, which has every count overall, by slice and by period, and the shorter tables drawn from it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shoal.arrays import Ints
from shoal.counting.counts import ALL, FIGURES, MAIN, MEASURES, MENTIONS, Tabulator
from shoal.counting.mix import Categories
from shoal.counting.people import Cells
from shoal.topics.settings import TONES

COLUMNS = ["kind", "id", "measure", "column", "value", "period", *FIGURES, "mean", "smallest", "largest"]


def tabulate(
    tabulator: Tabulator,
    categories: Categories | None = None,
    means: Mapping[str, pd.DataFrame] | None = None,
    periods: Ints | None = None,
    axis: Sequence[str] = (),
) -> pd.DataFrame:
    """Build the table `counts`: overall, by each column's values, and by period.

    `means` has a table for each column of numbers, whose rows get no `value`. `periods` has each text's index on the
    `axis`.
    """
    people = tabulator.facts.people
    tables = [tabulator.count(measures=MEASURES)]
    for column, (category_of, values) in (categories or {}).items():
        for layer in np.atleast_2d(category_of):
            table = tabulator.count(Cells.of(people, layer, max(len(values), 1)), (MENTIONS, MAIN))
            table = table[table["cell"].isin(np.unique(layer))]
            tables.append(table.assign(column=column, value=np.array(values, object)[table["cell"]]))
    tables += [table.assign(column=column) for column, table in (means or {}).items()]
    if axis:
        table = tabulator.count(Cells.of(people, periods, len(axis)))
        tables.append(table.assign(period=np.array(axis, "M8[s]")[table["cell"]]))
    counts = pd.concat(tables, ignore_index=True).reindex(columns=COLUMNS)
    return counts.astype({"column": object, "value": object, "period": "M8[s]"}).assign(
        id=counts["id"].mask(counts["kind"] == ALL)
    )


def overall(counts: pd.DataFrame) -> pd.DataFrame:
    """The rows of `counts` that are for all people, and not for a slice or a period."""
    return counts[counts["column"].isna() & counts["period"].isna()]


def slices(counts: pd.DataFrame) -> pd.DataFrame:
    """The table `slices`. Themes and clusters go by their main texts here, as their `size` does everywhere."""
    has_main = counts["kind"].isin(["theme", "cluster"])
    rows = counts[counts["column"].notna() & ((counts["measure"] == MAIN) == has_main) & (counts["count"] > 0)]
    return rows.assign(size=rows["count"], low=rows["smallest"], high=rows["largest"])


def tallies(counts: pd.DataFrame) -> pd.DataFrame:
    """The table `tallies`, without its quotations: each group's people who mention it, in all and in each tone."""
    rows = overall(counts[~counts["kind"].isin([ALL, "point"])])
    table = rows.pivot_table("count", ["kind", "id"], "measure", "sum", sort=False)
    return table.reindex(columns=[MENTIONS, *TONES]).fillna(0).reset_index()


def points(counts: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """The table `points`: each `found` point that anybody makes, with its `count`, the commonest first."""
    people = overall(counts[counts["kind"] == "point"]).set_index("id")["count"]
    counted = found.assign(count=found["point"].map(people)).dropna(subset="count")
    return counted.sort_values("count", ascending=False, kind="stable")


def code_counts(tabulator: Tabulator, counts: pd.DataFrame, codes: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """The table `code_counts`: each code's overall count and accuracy. `codes` has each one's `name` and `theme`."""
    rows = overall(counts[(counts["kind"] == "code") & (counts["measure"] == MENTIONS)])
    rows = rows.set_index("id").reindex(range(len(codes)))
    count, given = (rows[column].fillna(0).to_numpy(int) for column in ("count", "listed"))
    return pd.DataFrame(
        {
            "code": [code["name"] for code in codes],
            "count": count,
            **{end: rows[end].to_numpy() for end in ("low", "high")},
            **tabulator.accuracy().to_dict("series"),
            "given": given,
            "id": range(len(codes)),
            "theme": [code["theme"] for code in codes],
            "share": rows["share"].to_numpy(),
        }
    )


def code_timeline(counts: pd.DataFrame) -> pd.DataFrame:
    """The table `code_timeline`: each code's count in each period that has any."""
    rows = counts[counts["period"].notna() & (counts["kind"] == "code") & (counts["count"] > 0)]
    return rows.assign(size=rows["count"])
