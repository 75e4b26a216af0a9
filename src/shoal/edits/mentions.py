"""Mentions under the user's edits."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.edits.apply import Corrections, Placed


def edit_mentions(
    raw: pd.DataFrame, texts: pa.Table, corrections: Corrections, placed: Placed, theme_of: Mapping[int, int]
) -> pd.DataFrame:
    """Without the texts that do not count and the clusters with no theme. Merged clusters are mentioned once.

    `texts` has each `text`, `cleaned`, and its `cluster` before any edit. The mention of that one goes where it goes.
    """
    own = np.asarray(texts["cluster"])
    if len(unplaced := np.flatnonzero((own < 0) & (placed.counted >= 0))):  # The user has given these a cluster.
        whole = whole_mentions(texts.take(unplaced))
        raw = pd.concat([raw, whole] if len(raw) else [whole]).sort_values("row", kind="stable", ignore_index=True)
    rows, before, starts, ends = (raw[key].to_numpy(int) for key in ("row", "cluster", "cleaned_start", "cleaned_end"))
    passages = corrections.place_passages(before, lambda at: texts["cleaned"][rows[at]].as_py()[starts[at] : ends[at]])
    mentions = raw.assign(cluster=np.where(before == own[rows], placed.clusters[rows], passages))
    mentions["theme"] = mentions["cluster"].map(theme_of)
    mentions = mentions[mentions["theme"].notna() & (placed.counted[rows] >= 0)]
    return mentions.drop_duplicates(["row", "cluster"]).astype({"theme": int})


def whole_mentions(texts: pa.Table) -> pd.DataFrame:
    """Each text as one mention of its own cluster."""
    ends = {"end": pc.utf8_length(texts["text"]), "cleaned_end": pc.utf8_length(texts["cleaned"])}
    whole: pd.DataFrame = pa.table({"row": texts["row"], "cluster": texts["cluster"], **ends}).to_pandas()
    return whole.assign(start=0, cleaned_start=0, tone=None, likeness=0.0, lean=0.0)
