"""CrisisLexT26 (Olteanu, Vieweg and Castillo 2015): one CSV of tweets for each event."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shoal.corpora.delimited import read_delimited
from shoal.corpora.lines import read_lines
from shoal.corpora.notes import Notes
from shoal.corpora.row import Row

_COLUMNS = ("Tweet ID", "Tweet Text", "Informativeness")


def read_crisislex(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    """The tweets marked as related to their event, labelled by that event."""
    for path in files:
        event = path.stem.removesuffix("-tweets_labeled")
        for _, record in read_delimited(read_lines(path), str(path), _COLUMNS, notes):
            if record["Informativeness"].strip().startswith("Related"):
                yield Row(record["Tweet ID"], record["Tweet Text"], event)
            else:
                notes.skipped["not marked as related to the event"] += 1
