"""Find the passage of a text that supports each of its codes."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from shoal.text.keywords import keyword_rule

PASSAGE_COLUMNS = ["tone", "lean", "cleaned_start", "cleaned_end"]


def with_passages(
    given: pd.DataFrame, mentions: pd.DataFrame, keywords: Sequence[Sequence[str]], cleaned: pa.ChunkedArray
) -> pd.DataFrame:
    """Add a passage and its tone to each code that a text was `given`, from one of the text's mentions.

    A mention with one of the code's keywords is preferred, and then the one whose cluster most often has the code.
    """
    pairs = given.merge(mentions[["row", "cluster", *PASSAGE_COLUMNS]], on="row")
    together = pairs.groupby(["id", "cluster"])["row"].transform("size")
    pairs["share"] = together / (pairs["cluster"].map(mentions["cluster"].value_counts()) + 1)
    choices = pairs[pairs.duplicated(["row", "id"], keep=False) & pairs["id"].map(lambda code: bool(keywords[code]))]
    spans = choices[["id", "cleaned_start", "cleaned_end"]].to_numpy(int).tolist()
    pairs.loc[choices.index, "share"] += [
        float(keyword_rule(tuple(keywords[code]))(text[start:end]))
        for text, (code, start, end) in zip(cleaned.take(choices["row"].to_numpy(int)).to_pylist(), spans, strict=True)
    ]
    best = pairs.sort_values("share", ascending=False, kind="stable").drop_duplicates(["row", "id"])
    return given.merge(best[["row", "id", *PASSAGE_COLUMNS]], on=["row", "id"], how="left")
