"""Themes and clusters by another column: their sizes in each category, or the mean of a number."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from shoal.arrays import Bools, Floats, Ints
from shoal.corpora.files.columns import fold
from shoal.topics.timeline import Memberships

MOST_VALUES = 12  # with "other"
OTHER, BLANK = "other", "(blank)"
# Not 007, which is a code, and not 1,234, which could be either of two numbers.
_NUMBER = r"[+-]?(?:(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+|,[0-9]{1,2})?|\.[0-9]+)"


@dataclass(frozen=True)
class Slice:
    column: str
    value: str | None  # None for a number
    kind: str
    id: int | None
    size: int
    mean: float | None = None
    low: float | None = None
    high: float | None = None


def slice_by(column: str, cells: pa.ChunkedArray, counted: Bools, groups: Memberships) -> Iterator[Slice]:
    """The totals come first."""
    codes, spellings, sizes = _spellings(cells.filter(counted))
    numbers = _as_numbers(spellings, sizes)
    places, values = _as_categories(spellings, sizes, MOST_VALUES) if numbers is None else (codes, [])
    everything, among_counted = (np.flatnonzero(counted), np.zeros(len(codes), int)), np.cumsum(counted) - 1
    for kind, (rows, ids) in {"all": everything, **groups}.items():
        own = codes[among_counted[rows]]
        if numbers is None:
            cell_sizes = pd.DataFrame({"id": ids, "place": places[own]}).value_counts().sort_index()
            found = [(group, values[place], size, ()) for (group, place), size in cell_sizes.items()]
        else:
            means = pd.Series(numbers[own]).groupby(ids).agg(["count", "mean", "min", "max"])
            found = [(group, None, size, figures) for group, size, *figures in means.itertuples() if size]
        for group, value, size, figures in found:
            yield Slice(column, value, kind, None if kind == "all" else int(group), int(size), *figures)


def spell_alike(cells: pa.ChunkedArray) -> pa.Array:
    """Each cell by the commonest spelling of its value."""
    codes, spellings, sizes = _spellings(cells)
    places, values = _as_categories(spellings, sizes, len(spellings))
    return pa.array(values, pa.large_string()).take(places[codes])


def _spellings(cells: pa.ChunkedArray) -> tuple[Ints, pd.Series, Ints]:
    """Each cell's place among them, they themselves, and how many cells have each."""
    encoded = cells.cast(pa.large_string()).fill_null("").combine_chunks().dictionary_encode()
    codes, spellings = np.asarray(encoded.indices), pd.Series(encoded.dictionary.to_pylist(), dtype=str).str.strip()
    return codes, spellings, np.bincount(codes, minlength=len(spellings))


def _as_numbers(spellings: pd.Series, sizes: Ints) -> Floats | None:
    """NaN for cells such as "n/a". None unless most filled cells are numbers, and so is every one with a digit."""
    is_number = spellings.str.fullmatch(_NUMBER).to_numpy(bool)
    if spellings[~is_number].str.contains(r"\d").any() or 2 * sizes[is_number].sum() <= sizes[spellings != ""].sum():
        return None
    return np.asarray(spellings.where(is_number).str.replace(",", ".").astype(float))


def _as_categories(spellings: pd.Series, sizes: Ints, most: int) -> tuple[Ints, list[str]]:
    """Each spelling's place among the values, commonest first. Case and spacing make no new value."""
    table = pd.DataFrame({"key": spellings.map(fold), "spelling": spellings, "size": sizes})
    values = (
        table.sort_values("size", ascending=False, kind="stable")
        .groupby("key", sort=False)
        .agg({"spelling": "first", "size": "sum"})
        .sort_values("size", ascending=False, kind="stable")["spelling"]
    )
    is_capped = len(values) > most
    if is_capped:
        values = values.drop(OTHER, errors="ignore")[: most - 1]
    places = values.index.get_indexer(table["key"])
    return np.where(places < 0, len(values), places), [value or BLANK for value in values] + [OTHER] * is_capped
