"""The passage of a text that each of its codes stands on."""

import pandas as pd

PASSAGE = ["tone", "lean", "cleaned_start", "cleaned_end"]


def with_passages(given: pd.DataFrame, mentions: pd.DataFrame) -> pd.DataFrame:
    """Of a text's mentions, a code stands on the one whose cluster most often goes with it."""
    pairs = given.merge(mentions[["row", "cluster", *PASSAGE]], on="row")
    together = pairs.groupby(["id", "cluster"])["row"].transform("size")
    pairs["share"] = together / (pairs["cluster"].map(mentions["cluster"].value_counts()) + 1)
    best = pairs.sort_values("share", ascending=False, kind="stable").drop_duplicates(["row", "id"])
    return given.merge(best[["row", "id", *PASSAGE]], on=["row", "id"], how="left")
