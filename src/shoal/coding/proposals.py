"""Find the clusters that no code covers."""

import numpy as np
import pandas as pd

from shoal.arrays import Ints

FEWEST = 5  # texts
BEHIND = 0.8


def propose_codes(clusters: Ints, fits: pd.DataFrame, given: pd.DataFrame) -> pd.DataFrame:
    texts = fits.assign(cluster=clusters)[clusters >= 0]
    by_cluster = texts.groupby("cluster")
    table = by_cluster.agg(size=("row", "size"), likeness=("likeness", "mean"))
    table["nearest"] = by_cluster["nearest"].agg(lambda own: np.bincount(own).argmax())
    return table.reset_index()[:3]
