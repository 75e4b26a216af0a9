"""A run's codes under the user's edits: their counts, the passage that each stands on, and what they leave out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shoal.coding.proposals import propose_codes
from shoal.coding.tables import DRAWN, count_codes, given_codes
from shoal.topics.corrections import Placed

PASSAGE = ["tone", "lean", "cleaned_start", "cleaned_end"]


@dataclass(frozen=True)
class Codes:
    given: pd.DataFrame  # row, id, code, probability, source, and the columns of `PASSAGE`
    counts: pd.DataFrame
    proposed: pd.DataFrame
    about: dict[str, Any]


def edit_codes(
    raw: pd.DataFrame, fits: pd.DataFrame, about: Mapping[str, Any], placed: Placed, mentions: pd.DataFrame
) -> Codes:
    """A text that is set aside has no code, unless it is a non-answer that a person has coded all the same."""
    is_coded, names = fits["coded"].notna().to_numpy(), [code["name"] for code in about["codes"]]
    raw = raw[(~placed.is_aside | (placed.is_non_answer & is_coded))[raw["row"]]]
    counts = count_codes(raw, fits["coded"], ~placed.is_aside, about["codes"], np.array(about["unused"]))
    given, how = given_codes(raw, names), fits["coded"][~placed.is_aside]
    has_code = np.isin(np.arange(len(fits)), given["row"])
    numbers = {
        "drawn": int((how == DRAWN).sum()),
        "picked": int((how.notna() & (how != DRAWN)).sum()),
        "is_whole": bool(how.notna().all()),
        "uncoded": int(np.sum(~has_code & (placed.counted >= 0))),
    }
    proposed = propose_codes(placed.counted, fits, given)
    return Codes(_with_passages(given, mentions), counts, proposed, {**about, **numbers})


def _with_passages(given: pd.DataFrame, mentions: pd.DataFrame) -> pd.DataFrame:
    """Of a text's mentions, a code stands on the one whose cluster most often goes with it."""
    pairs = given.merge(mentions[["row", "cluster", *PASSAGE]], on="row")
    together = pairs.groupby(["id", "cluster"])["row"].transform("size")
    pairs["share"] = together / (pairs["cluster"].map(mentions["cluster"].value_counts()) + 1)
    best = pairs.sort_values("share", ascending=False, kind="stable").drop_duplicates(["row", "id"])
    return given.merge(best[["row", "id", *PASSAGE]], on=["row", "id"], how="left")
