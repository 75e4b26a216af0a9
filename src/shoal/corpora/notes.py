"""What a reader has to tell besides the texts."""

import re
from collections import Counter
from dataclasses import dataclass, field

from shoal.progress import say


@dataclass
class Notes:
    """Filled as the batches are read. Every row that is not taken is counted in `skipped`, by reason."""

    skipped: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)  # Of the user's own files: where the texts came from.
    header: list[str] = field(default_factory=list)  # All of those files' columns, in the order first seen.
    columns: list[str] = field(default_factory=list)  # Every key of `extra`, in the order first seen.
    aliases: dict[str, list[str]] = field(default_factory=dict)  # What else some of those columns may be called.

    def tell(self) -> None:
        for reason, count in self.skipped.items():
            say(f"Rows skipped: {count:,} ({reason}).")
        for remark in self.remarks:
            say(remark)


def printable(text: str) -> str:
    """On one line, and without the control characters that could drive the terminal."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)
