"""Keep the texts of the last so many days."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.corpora.notes import Notes
from shoal.errors import ShoalError

STRAYS = 0.005  # of the texts may be dated beyond a gap as long as the window, without moving it


def window_start(batches: Iterable[pa.RecordBatch], days: int) -> np.datetime64:
    """The first day. The window ends with the newest text, and not with the clock, so that a version can be redone.

    A mistyped year must not push every other text out, so dates in the future and lone ones far ahead do not count.
    """
    dates = np.sort(np.concatenate([batch["time"].drop_null().to_numpy().astype("M8[D]") for batch in batches]))
    if not len(dates := dates[dates <= np.datetime64("today") + 1]):
        raise ShoalError("--window needs dates, and no text has one up to today. Name their column with --time.")
    newest = dates[-1 - int(STRAYS * len(dates)) :]
    gaps = np.flatnonzero(np.diff(newest).astype(int) >= days)
    return np.datetime64(newest[gaps[0] if len(gaps) else -1] - (days - 1), "D")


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
