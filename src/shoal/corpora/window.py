"""Keep the texts of the last so many days."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.corpora.notes import Notes
from shoal.errors import ShoalError

FEW, FEW_SHARE = 10, 0.02  # So many of the newest texts, or this share of all, may stand apart and not move the window.


def window_start(batches: Iterable[pa.RecordBatch], days: int, notes: Notes) -> np.datetime64:
    """The first day. The window ends with the newest text, and not with the clock, so that a version can be redone.

    A mistyped date must not push the other texts out. So dates in the future do not count, and nor do a few texts
    beyond a gap that is twice as long as any usual one. Those stay in the corpus, and move the window once more follow.
    """
    dates = np.sort(np.concatenate([batch["time"].drop_null().to_numpy().astype("M8[D]") for batch in batches]))
    dated, dates = len(dates), dates[dates <= np.datetime64("today") + 1]
    if not len(dates):
        raise ShoalError("--window needs dates, and no text has one up to today. Name their column with --time.")
    few = min(max(FEW, int(FEW_SHARE * len(dates))), len(dates) // 3)
    gaps, settled = np.diff(dates).astype(int), len(dates) - 1 - few  # The dates up to this place are trusted.
    usual = gaps[:settled][dates[:settled] > dates[settled] - days].max(initial=1)
    apart = np.flatnonzero(gaps[settled:] > min(2 * usual, days - 1 or 1))
    end = settled + apart[0] if len(apart) else len(dates) - 1
    if ahead := dated - 1 - end:
        notes.remarks.append(f"Texts dated long after {dates[end]}, which are too few to move the window: {ahead:,}.")
    return np.datetime64(dates[end] - (days - 1), "D")


def within(batches: Iterable[pa.RecordBatch], start: np.datetime64, notes: Notes) -> Iterator[pa.RecordBatch]:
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
    return pc.greater_equal(times, pa.scalar(start.astype("M8[s]"))).fill_null(True)
