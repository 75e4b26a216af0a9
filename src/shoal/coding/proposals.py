"""Find the clusters that no code covers."""

import numpy as np
import pandas as pd

from shoal.arrays import Ints

MIN_PROPOSAL_TEXTS = 5  # texts
COVERED = 0.7
SURE = 0.6  # the mean chance of the likeliest code of a cluster's texts
VOUCHING, AGREED = 3, 0.75  # so many of its texts that people coded, and the share of those that have one code


def propose_codes(clusters: Ints, fits: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    """`cluster`, `size` and the `nearest` code, the largest first. `clusters` has -1 for a text that does not count.

    Every cluster is nearest to some code. One that the codebook lacks is less like that code than texts usually are,
    and less like it than the code's own best cluster is.
    """
    texts = fits.assign(cluster=clusters, chance=given.groupby("row")["probability"].max()).fillna({"chance": 0})
    texts = texts[clusters >= 0]
    table = texts.groupby("cluster").agg(
        size=("row", "size"),
        likeness=("likeness", "mean"),
        chance=("chance", "mean"),
        coded=("coded", "count"),
        nearest=("nearest", lambda own: np.bincount(own).argmax()),
    )
    likeness = table["likeness"].clip(1e-3)
    cover = likeness**2 / likeness.groupby(table["nearest"]).transform("max") / max(texts["likeness"].median(), 1e-3)
    theirs = given[given["source"] == "person"]
    agreed = theirs.groupby([clusters[theirs["row"]], "id"]).size().groupby(level=0).max().reindex(table.index)
    is_vouched = (table["coded"] >= VOUCHING) & (agreed >= AGREED * table["coded"])
    table = table[(cover < COVERED) & (table["chance"] < SURE) & ~is_vouched & (table["size"] >= MIN_PROPOSAL_TEXTS)]
    return table.reset_index().sort_values("size", ascending=False, kind="stable")[["cluster", "size", "nearest"]]
