"""Codes as tables: what the model says of each text, and what people say in its place."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shoal.coding.coder import Coded
from shoal.coding.people import CodedRows

SLIGHT = 0.005  # A smaller chance is not stored.
DRAWN, PICKED, LATE = "random", "picked", "picked later"


def model_codes(first: int, coded: Coded) -> pd.DataFrame:
    """The raw codes of the texts from row `first`, as if nobody had coded any. `source` is null for a mere chance."""
    cells = np.nonzero(coded.given | (coded.chances >= SLIGHT))
    return pd.DataFrame(
        {
            "row": first + cells[0],
            "id": cells[1],
            "probability": coded.chances[cells],
            "predicted": coded.given[cells],
            "source": np.array([None, "model", "rule"])[(coded.given * (1 + coded.by_rule))[cells]],
        }
    )


def with_people(raw: pd.DataFrame, coded: CodedRows, codes: int) -> pd.DataFrame:
    """Raw codes under these people's decisions, in place of any earlier ones.

    `decided` is true where a person has said whether the text has the code. A code that was not on offer when a text
    was coded stays the model's, and gets a row here even if the model gives it no chance.
    """
    pairs = [(row, code, True) for row, one in coded.items() for code in one.codes]
    for row, one in coded.items():
        if one.offered is not None and len(one.offered) < codes:
            pairs += [(row, code, False) for code in range(codes) if code not in one.offered]
    theirs = pd.DataFrame(pairs, columns=["row", "id", "given"]).astype({"row": int, "id": int})
    table = raw.merge(theirs, "outer", ["row", "id"])
    predicted, decided = table["predicted"].eq(True), table["row"].isin(list(coded)) & table["given"].ne(False)
    source = np.where(predicted & ~decided, np.where(table["source"] == "rule", "rule", "model"), np.array(None))
    source[table["given"].eq(True)] = "person"
    chances = table["probability"].fillna(0).astype(np.float32)
    return table.drop(columns="given").assign(probability=chances, predicted=predicted, source=source, decided=decided)


def code_fits(first: int, coded: Coded) -> pd.DataFrame:
    rows = np.arange(first, first + len(coded.given))
    return pd.DataFrame({"row": rows, "nearest": coded.likeness.argmax(axis=1), "likeness": coded.likeness.max(axis=1)})


def how_coded(rows: Sequence[int], coded: CodedRows) -> pd.Series:
    """For each row: drawn at random, picked some other way before or after that draw, or null."""
    ways = {row: DRAWN if one.is_drawn else LATE if one.is_late else PICKED for row, one in coded.items()}
    return pd.Series([ways.get(row) for row in rows], dtype=object)


def block_tables(first: int, found: Coded, coded: CodedRows) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The raw codes and the fits of the texts from row `first`."""
    rows = range(first, first + len(found.given))
    own = {row: coded[row] for row in rows if row in coded}
    raw = with_people(model_codes(first, found), own, found.given.shape[1])
    return raw, code_fits(first, found).assign(coded=how_coded(rows, own))


def given_codes(raw: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """A row for each code that a text gets, the likeliest first."""
    codes = raw[raw["source"].notna()]
    codes = codes.assign(
        code=np.array(names, object)[codes["id"]], probability=codes["probability"].mask(codes["source"] == "person", 1)
    )
    return codes.sort_values(["row", "probability"], ascending=[True, False], kind="stable")
