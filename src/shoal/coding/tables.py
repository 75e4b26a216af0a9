"""Codes as tables: what the model says of each text, and what people say in its place."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from shoal.coding.coder import Coded
from shoal.coding.people import CodedRows

MIN_STORED_PROBABILITY = 0.005
# How a coded text was chosen: at random, some other way, or some other way after the random draw.
DRAWN, PICKED, LATE = "random", "picked", "picked later"


def model_codes(first: int, coded: Coded) -> pd.DataFrame:
    """The raw codes of a batch that starts at row `first`, as if nobody had coded any text.

    `source` is null where a code has some probability, but is not given.
    """
    cells = np.nonzero(coded.given | (coded.chances >= MIN_STORED_PROBABILITY))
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
    """Apply people's decisions to the raw codes, in place of any earlier decisions.

    `decided` is true where a person has said whether the text has the code. A code that was not on offer when a text
    was coded stays the model's, and gets a row here even if the model gives it no probability.
    """
    pairs = [(row, code, True) for row, coded_row in coded.items() for code in coded_row.codes]
    for row, coded_row in coded.items():
        if coded_row.offered is not None and len(coded_row.offered) < codes:
            pairs += [(row, code, False) for code in range(codes) if code not in coded_row.offered]
    by_people = pd.DataFrame(pairs, columns=["row", "id", "given"]).astype({"row": int, "id": int})
    table = raw.merge(by_people, "outer", ["row", "id"])
    predicted = table["predicted"].eq(True)
    decided = table["row"].isin(list(coded)) & table["given"].ne(False)
    source = np.where(predicted & ~decided, np.where(table["source"] == "rule", "rule", "model"), np.array(None))
    source[table["given"].eq(True)] = "person"
    probabilities = table["probability"].fillna(0).astype(np.float32)
    return table.drop(columns="given").assign(
        probability=probabilities, predicted=predicted, source=source, decided=decided
    )


def code_fits(first: int, coded: Coded) -> pd.DataFrame:
    """Each text's nearest code and its similarity to that code, for a batch that starts at row `first`."""
    rows = np.arange(first, first + len(coded.given))
    return pd.DataFrame({"row": rows, "nearest": coded.likeness.argmax(axis=1), "likeness": coded.likeness.max(axis=1)})


def how_coded(rows: Sequence[int], coded: CodedRows) -> pd.Series:
    """How each row was chosen for coding: DRAWN, PICKED or LATE, or null if nobody coded it."""
    ways = {row: DRAWN if one.is_drawn else LATE if one.is_late else PICKED for row, one in coded.items()}
    return pd.Series([ways.get(row) for row in rows], dtype=object)


def batch_tables(first: int, found: Coded, coded: CodedRows) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `raw_codes` and `code_fits` tables of a batch that starts at row `first`."""
    rows = range(first, first + len(found.given))
    coded_in_batch = {row: coded[row] for row in rows if row in coded}
    raw = with_people(model_codes(first, found), coded_in_batch, found.given.shape[1])
    return raw, code_fits(first, found).assign(coded=how_coded(rows, coded_in_batch))


def given_codes(raw: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """A row for each code that a text gets, the likeliest first."""
    codes = raw[raw["source"].notna()]
    codes = codes.assign(
        code=np.array(names, object)[codes["id"]], probability=codes["probability"].mask(codes["source"] == "person", 1)
    )
    return codes.sort_values(["row", "probability"], ascending=[True, False], kind="stable")
