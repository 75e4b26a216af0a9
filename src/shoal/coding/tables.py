"""Codes as tables: what is stored for each text, and the counts that follow from it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Floats
from shoal.coding.coder import Coded
from shoal.coding.counts import Uncoded, estimate_counts
from shoal.coding.people import Given

SLIGHT = 0.005  # A smaller chance is not stored.
DRAWN, PICKED = "random", "picked"


def raw_codes(first: int, coded: Coded, given: Given) -> dict[str, Any]:
    """For texts from row `first`. `source` is null where a text lacks the code."""
    theirs, is_coded = np.zeros(coded.given.shape, bool), np.zeros(len(coded.given), bool)
    for place in (place for place in range(len(theirs)) if first + place in given):
        theirs[place, given[first + place]] = is_coded[place] = True
    cells = np.nonzero(theirs | coded.given | (coded.chances >= SLIGHT))
    kinds = np.where(is_coded[:, None], 3 * theirs, coded.given * (1 + coded.by_rule))[cells]
    return {
        "row": first + cells[0],
        "id": cells[1],
        "probability": coded.chances[cells],
        "predicted": coded.given[cells],
        "source": np.array([None, "model", "rule", "person"])[kinds],
    }


def code_fits(first: int, coded: Coded, given: Given, drawn: Collection[int]) -> dict[str, Any]:
    rows = np.arange(first, first + len(coded.given))
    how = [None if row not in given else DRAWN if row in drawn else PICKED for row in rows.tolist()]
    return {"row": rows, "nearest": coded.likeness.argmax(axis=1), "likeness": coded.likeness.max(axis=1), "coded": how}


def given_codes(raw: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """A row for each code that a text gets, the likeliest first."""
    codes = raw[raw["source"].notna()]
    codes = codes.assign(
        code=np.array(names, object)[codes["id"]], probability=codes["probability"].mask(codes["source"] == "person", 1)
    )
    return codes.sort_values(["row", "probability"], ascending=[True, False], kind="stable")


def with_people(
    raw: pd.DataFrame, how: pd.Series, given: Given, drawn: Collection[int], taken_back: Collection[int]
) -> tuple[pd.DataFrame, pd.Series]:
    """Both tables with these codes in place of those of the rows `taken_back`, and the model as it was."""
    rows, how = [*given, *taken_back], how.astype(object)
    how[rows] = None
    how[list(given)] = [DRAWN if row in drawn else PICKED for row in given]
    theirs = pd.DataFrame(
        [(row, code) for row, codes in given.items() for code in codes], columns=["row", "id"], dtype=int
    )
    is_changed = raw["row"].isin(rows)
    changed = raw[is_changed].drop(columns="source").merge(theirs.assign(source="person"), "outer")
    changed = changed.assign(probability=changed["probability"].fillna(0), predicted=changed["predicted"].eq(True))
    return pd.concat([raw[~is_changed], changed], ignore_index=True), how


def count_codes(
    raw: pd.DataFrame, how: pd.Series, counted: Bools, codes: Sequence[Mapping[str, Any]], unused: Bools
) -> pd.DataFrame:
    """`how` says how each text came to be coded, if it did. `raw` has only the texts that count."""
    names = [code["name"] for code in codes]
    rows, ids, chances = (raw[column].to_numpy() for column in ("row", "id", "probability"))
    is_theirs, is_coded = (raw["source"] == "person").to_numpy(bool), how.notna().to_numpy()
    drawn = np.flatnonzero((how == DRAWN).to_numpy(bool) & counted)

    def total(wanted: Bools, weights: Floats | None = None) -> Floats:
        return np.bincount(ids[wanted], None if weights is None else weights[wanted], len(names)).astype(float)

    def of_drawn(values: Any) -> Any:
        table, wanted = np.zeros((len(drawn), len(names)), values.dtype), np.isin(rows, drawn)
        table[drawn.searchsorted(rows[wanted]), ids[wanted]] = values[wanted]
        return table

    is_open, predicted = ~is_coded[rows], raw["predicted"].to_numpy(bool)
    sums = (total(is_open, weights) for weights in (predicted, chances, chances * (1 - chances)))
    rest = Uncoded(int(np.sum(counted & ~is_coded)), *sums)
    truth, unseen, guessed = map(of_drawn, (is_theirs, chances, predicted))
    estimate = estimate_counts(total(is_theirs), rest, truth, unseen, guessed, unused)
    given = (total(is_theirs) + rest.given).astype(int)
    return pd.DataFrame(
        {
            "code": names,
            **vars(estimate),
            "given": given,
            "id": range(len(names)),
            "theme": [code["theme"] for code in codes],
        }
    ).astype({"count": int})
