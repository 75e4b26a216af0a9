"""Tell when a share moved because the mix of people did, as when one service sends more of the responses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shoal.arrays import Ints
from shoal.counting.counts import ALL, MIN_FOR_SHARE, Group, Tabulator
from shoal.counting.people import Cells
from shoal.counting.ranges import effective_size, ratio

Categories = Mapping[str, tuple[Ints, list[str]]]  # for each column, as `Column.categories` gives them

MOSTLY, PARTLY = 0.5, 0.25  # of a change. The second is enough if chance explains the rest.
SURELY = 2.5  # standard errors


@dataclass(frozen=True)
class Mix:
    """The value of a column whose share of the people explains most of a change."""

    mix_column: str | None = None
    mix_value: str | None = None
    mix_before: float | None = None
    mix_after: float | None = None
    mix_is_all: bool = False  # Within each value, the change is no more than chance explains.
    mix_people: int | None = None  # the fewer of those with the value before and after, leaving out a time with none


def explain(tabulator: Tabulator, group: Group, sides: Ints, categories: Categories) -> Mix:
    """`sides` has 0 for a text of the time before, 1 for one of the time that stands out, and -1 for any other.

    This is direct standardisation: the share that the new mix would have had at each value's earlier share.
    """
    found = [(PARTLY, Mix())]
    for column, (places, values) in categories.items():
        if places.ndim > 1:  # Overlapping groups are no mix.
            continue
        width = len(values)
        cells = Cells.of(tabulator.facts.people, np.where(sides >= 0, sides * width + places, -1), 2 * width)
        weights, squares = (cells.total(each).reshape(2, width) for each in (cells.weights, cells.weights**2))
        table, shares = tabulator.count(cells, only=group), np.zeros(2 * width)
        table = table[table["kind"] != ALL]
        shares[table["cell"]] = table["share"].fillna(0)
        (before, after), sizes = shares.reshape(2, width), effective_size(weights, squares)
        old, new = ratio(weights, weights.sum(axis=1, keepdims=True), 0)
        is_new = sizes[0] < MIN_FOR_SHARE
        if new[is_new].sum() > MOSTLY:  # The column follows time, as a wave or a version does.
            continue
        usual = old @ before
        change, within = new @ after - usual, new @ np.where(is_new, 0, after - before)
        # A new value may bring the change, but nothing shows that its people would have said so before.
        unexplained = new @ (after - np.where(is_new, usual, before))
        pooled = ratio(sizes[0] * before + sizes[1] * after, sizes.sum(axis=0), 0)
        error = np.sqrt(np.sum(new**2 * pooled * (1 - pooled) * ratio(np.ones((2, 1)), sizes, 0).sum(axis=0)))
        value = int(np.argmax((new - old) * (np.where(is_new, after, before) - usual) * np.sign(change)))
        is_all = bool(unexplained * np.sign(change) <= SURELY * error)
        fewest = int(min((count for count in cells.total()[value::width] if count), default=0))
        mix = Mix(column, values[value], float(old[value]), float(new[value]), is_all, fewest)
        if (explained := 1 - within / change if change else 0) > MOSTLY or is_all:
            found.append((explained, mix))
    return max(found, key=lambda pair: pair[0])[1]
