"""The rolling window, which keeps only the texts of the most recent days."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.corpora.notes import Notes
from shoal.errors import ShoalError

# The newest texts may be outliers, which do not move the window: up to this count or this share, whichever is more.
MAX_OUTLIERS = 10
MAX_OUTLIER_SHARE = 0.02


def window_start(batches: Iterable[pa.RecordBatch], days: int, notes: Notes) -> np.datetime64:
    """The first day of the window, which ends with the newest text and not today, so a version can be reproduced.

    A mistyped date must not push the other texts out. So dates in the future do not count, and nor do a few texts
    beyond a gap that is twice as long as any usual one. Those stay in the corpus, and move the window once more follow.
    """
    dates = np.sort(np.concatenate([batch["time"].drop_null().to_numpy().astype("M8[D]") for batch in batches]))
    dated_count = len(dates)
    dates = dates[dates <= np.datetime64("today") + 1]
    if not len(dates):
        raise ShoalError("--window needs dates, and no text has one up to today. Name their column with --time.")
    max_outliers = min(max(MAX_OUTLIERS, int(MAX_OUTLIER_SHARE * len(dates))), len(dates) // 3)
    gaps = np.diff(dates).astype(int)
    last_trusted = len(dates) - 1 - max_outliers
    usual_gap = gaps[:last_trusted][dates[:last_trusted] > dates[last_trusted] - days].max(initial=1)
    long_gaps = np.flatnonzero(gaps[last_trusted:] > min(2 * usual_gap, days - 1 or 1))
    end = last_trusted + long_gaps[0] if len(long_gaps) else len(dates) - 1
    if outliers := dated_count - 1 - end:
        notes.remarks.append(
            f"Texts dated long after {dates[end]}, which are too few to move the window: {outliers:,}."
        )
    return np.datetime64(dates[end] - (days - 1), "D")


def within(batches: Iterable[pa.RecordBatch], start: np.datetime64, notes: Notes) -> Iterator[pa.RecordBatch]:
    """Drop the texts dated before `start` from the batches, and count them in the notes."""
    undated = 0
    for batch in batches:
        kept = batch.filter(is_within(batch["time"], start))
        undated += kept["time"].null_count
        if len(kept) < len(batch):
            notes.skipped[f"dated before {start}, where the window starts"] += len(batch) - len(kept)
        if len(kept):
            yield kept
    if undated:
        notes.remarks.append(f"Texts with no date, which never leave the window: {undated:,}.")


def is_within(times: pa.Array | pa.ChunkedArray, start: np.datetime64) -> pa.Array | pa.ChunkedArray:
    """Which times are in the window. A missing time always is."""
    return pc.greater_equal(times, pa.scalar(start.astype("M8[s]"))).fill_null(True)
