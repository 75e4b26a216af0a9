"""Find the clusters that no code covers."""

import numpy as np
import pandas as pd

from shoal.arrays import Ints

MIN_PROPOSAL_TEXTS = 5
# A cluster that reaches either of these is covered by the codebook.
MIN_COVERAGE = 0.7  # its relative similarity to its nearest code
MIN_MEAN_PROBABILITY = 0.6  # the mean, over its texts, of the probability of the likeliest code
# So is a cluster in which people coded this many texts, and gave the same code to this share of those.
MIN_CODED_TEXTS = 3
MIN_AGREEMENT = 0.75


def propose_codes(clusters: Ints, fits: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    """The clusters that could be new codes, largest first, each with its `size` and its `nearest` code.

    Every cluster is nearest to some code. One that the codebook lacks is less like that code than texts usually are,
    and less like it than the code's own best cluster is. `clusters` has -1 for a text that does not count.
    """
    texts = fits.assign(cluster=clusters, chance=given.groupby("row")["probability"].max()).fillna({"chance": 0})
    texts = texts[clusters >= 0]
    table = texts.groupby("cluster").agg(
        size=("row", "size"),
        likeness=("likeness", "mean"),
        chance=("chance", "mean"),
        coded=("coded", "count"),
        nearest=("nearest", lambda codes: np.bincount(codes).argmax()),
    )
    similarity = table["likeness"].clip(1e-3)
    best_for_code = similarity.groupby(table["nearest"]).transform("max")
    coverage = similarity**2 / best_for_code / max(texts["likeness"].median(), 1e-3)
    by_people = given[given["source"] == "person"]
    agreed = by_people.groupby([clusters[by_people["row"]], "id"]).size().groupby(level=0).max().reindex(table.index)
    is_confirmed = (table["coded"] >= MIN_CODED_TEXTS) & (agreed >= MIN_AGREEMENT * table["coded"])
    is_uncovered = (coverage < MIN_COVERAGE) & (table["chance"] < MIN_MEAN_PROBABILITY) & ~is_confirmed
    table = table[is_uncovered & (table["size"] >= MIN_PROPOSAL_TEXTS)]
    return table.reset_index().sort_values("size", ascending=False, kind="stable")[["cluster", "size", "nearest"]]
