"""Apply the user's edits to mentions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.edits.apply import Corrections, Placed


def edit_mentions(
    raw: pd.DataFrame, texts: pa.Table, corrections: Corrections, placed: Placed, theme_of: Mapping[int, int]
) -> pd.DataFrame:
    """The mentions after the edits, without those in texts that do not count or of clusters with no theme.

    `texts` has each `text`, `cleaned`, and its `cluster` before any edit. The mention of that cluster follows the text
    wherever it is moved. A text mentions merged clusters once.
    """
    text_clusters = np.asarray(texts["cluster"])
    unplaced = np.flatnonzero((text_clusters < 0) & (placed.counted >= 0))  # Only an edit gave these a cluster.
    if len(unplaced):
        whole = whole_mentions(texts.take(unplaced))
        raw = pd.concat([raw, whole] if len(raw) else [whole]).sort_values("row", kind="stable", ignore_index=True)
    rows, before, starts, ends = (raw[key].to_numpy(int) for key in ("row", "cluster", "cleaned_start", "cleaned_end"))
    passage_clusters = corrections.place_passages(
        before, lambda at: texts["cleaned"][rows[at]].as_py()[starts[at] : ends[at]]
    )
    mentions = raw.assign(cluster=np.where(before == text_clusters[rows], placed.clusters[rows], passage_clusters))
    mentions["theme"] = mentions["cluster"].map(theme_of)
    mentions = mentions[mentions["theme"].notna() & (placed.counted[rows] >= 0)]
    return mentions.drop_duplicates(["row", "cluster"]).astype({"theme": int})


def whole_mentions(texts: pa.Table) -> pd.DataFrame:
    """Each text as one mention of its own cluster."""
    ends = {"end": pc.utf8_length(texts["text"]), "cleaned_end": pc.utf8_length(texts["cleaned"])}
    whole: pd.DataFrame = pa.table({"row": texts["row"], "cluster": texts["cluster"], **ends}).to_pandas()
    return whole.assign(start=0, cleaned_start=0, tone=None, likeness=0.0, lean=0.0)
