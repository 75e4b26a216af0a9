"""The Stack Overflow titles of Xu et al. 2015: a file of titles and a file of labels, line for line."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from shoal.corpora.lines import IF_CUT_SHORT, read_lines
from shoal.corpora.notes import Notes
from shoal.corpora.row import Row
from shoal.errors import ShoalError


def read_stackoverflow(files: Sequence[Path], notes: Notes) -> Iterator[Row]:
    titles, labels = _only(files, "title"), _only(files, "label")
    for number, (title, label) in enumerate(zip_longest(read_lines(titles), read_lines(labels)), start=1):
        if title is not None and label is not None:
            yield Row(str(number), title.rstrip("\r\n"), label.strip() or None)
        elif (title or label).strip():
            longer, shorter = (titles, labels) if label is None else (labels, titles)
            raise ShoalError(
                f"{shorter} ends at line {number - 1}, but {longer} goes on. "
                f"Each title needs its label on the same line. {IF_CUT_SHORT}"
            )
        else:
            notes.skipped["blank line"] += 1


def _only(files: Sequence[Path], prefix: str) -> Path:
    matches = [path for path in files if path.name.startswith(prefix)]
    if len(matches) != 1:
        raise ShoalError(
            f'The stackoverflow reader needs exactly one file whose name starts with "{prefix}", such as '
            f"{prefix}_StackOverflow.txt. It was given: {', '.join(map(str, files))}."
        )
    return matches[0]
