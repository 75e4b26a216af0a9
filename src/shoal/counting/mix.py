"""Tell when a share moved because the mix of people did, as when one service sends more of the responses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shoal.arrays import Ints
from shoal.counting.counts import ALL, MIN_FOR_SHARE, Group, Tabulator
from shoal.counting.people import Cells
from shoal.counting.ranges import effective_size, ratio

Categories = Mapping[str, tuple[Ints, list[str]]]  # for each column, as `Column.categories` gives them

MAJORITY = 0.5  # A mix is reported if it explains more than this share of a change.
MIN_EXPLAINED = 0.25  # This share is enough if chance explains the rest.
MAX_CHANCE_Z = 2.5  # standard errors. What is left of a change is put down to chance up to this size.


@dataclass(frozen=True)
class Mix:
    """The value of a column whose share of the people explains most of a change."""

    mix_column: str | None = None
    mix_value: str | None = None
    mix_before: float | None = None  # the share of the people who have that value
    mix_after: float | None = None
    mix_is_all: bool = False  # Within each value, the change is no more than chance explains.
    mix_people: int | None = None  # the people with the value, before or after: the smaller number that is not 0


def explain(tabulator: Tabulator, group: Group, sides: Ints, categories: Categories) -> Mix:
    """Find the column whose mix best explains a change in a group's share. The `Mix` is empty if none does.

    `sides` has 0 for a text of the baseline, 1 for one of the time that stands out, and -1 for any other. This is
    direct standardisation: the share that the new mix would have had at each value's earlier share.
    """
    candidates = [(MIN_EXPLAINED, Mix())]
    for column, (category_of, values) in categories.items():
        if category_of.ndim > 1:  # Overlapping categories do not divide the people into a mix.
            continue
        width = len(values)
        cells = Cells.of(tabulator.facts.people, np.where(sides >= 0, sides * width + category_of, -1), 2 * width)
        weights, squares = (cells.total(each).reshape(2, width) for each in (cells.weights, cells.weights**2))
        table = tabulator.count(cells, only=group)
        table = table[table["kind"] != ALL]
        shares = np.zeros(2 * width)
        shares[table["cell"]] = table["share"].fillna(0)
        before, after = shares.reshape(2, width)  # the group's share within each value
        sizes = effective_size(weights, squares)
        old_mix, new_mix = ratio(weights, weights.sum(axis=1, keepdims=True), 0)
        is_new = sizes[0] < MIN_FOR_SHARE
        if new_mix[is_new].sum() > MAJORITY:  # The column follows time, as a wave or a version does.
            continue
        baseline_share = old_mix @ before
        change = new_mix @ after - baseline_share
        within = new_mix @ np.where(is_new, 0, after - before)
        # A new value may bring the change, but nothing shows that its people would have said so before.
        unexplained = new_mix @ (after - np.where(is_new, baseline_share, before))
        pooled = ratio(sizes[0] * before + sizes[1] * after, sizes.sum(axis=0), 0)
        error = np.sqrt(np.sum(new_mix**2 * pooled * (1 - pooled) * ratio(np.ones((2, 1)), sizes, 0).sum(axis=0)))
        contributions = (new_mix - old_mix) * (np.where(is_new, after, before) - baseline_share)
        value = int(np.argmax(contributions * np.sign(change)))
        is_all = bool(unexplained * np.sign(change) <= MAX_CHANCE_Z * error)
        fewest = int(min((count for count in cells.total()[value::width] if count), default=0))
        mix = Mix(column, values[value], float(old_mix[value]), float(new_mix[value]), is_all, fewest)
        explained = 1 - within / change if change else 0
        if explained > MAJORITY or is_all:
            candidates.append((explained, mix))
    return max(candidates, key=lambda pair: pair[0])[1]
