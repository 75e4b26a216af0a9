"""What a reader reports besides the texts: skipped rows, remarks for the user, and the columns that it saw."""

import re
from collections import Counter
from dataclasses import dataclass, field

from shoal.progress import say


@dataclass
class Notes:
    """A reader's report, filled in as its batches are read. `skipped` counts every row left out, by reason."""

    skipped: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)  # The columns of the user's files that hold the texts.
    header: list[str] = field(default_factory=list)  # All of those files' columns, in the order first seen.
    columns: list[str] = field(default_factory=list)  # Every key of `extra`, in the order first seen.
    aliases: dict[str, list[str]] = field(default_factory=dict)  # Other names that a column can be given by.

    def tell(self) -> None:
        """Print the counts of skipped rows, and then the remarks."""
        for reason, count in self.skipped.items():
            say(f"Rows skipped: {count:,} ({reason}).")
        for remark in self.remarks:
            say(remark)


def printable(text: str) -> str:
    """The text on one line, without the control characters that could drive the terminal."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)
