"""Find the columns that `describe.by` names, among those that ingest kept."""

from collections.abc import Mapping, Sequence
from typing import Any

from shoal.corpora.files.columns import find_column
from shoal.errors import ShoalError


def find_slicing_columns(by: Sequence[str], notes: Mapping[str, Any]) -> list[str]:
    """None for a corpus that is not the user's own files, and so has no header."""
    names = list(dict.fromkeys([*notes["header"], *notes["columns"]]))
    found = [find_column(given, "--by", names, "The input") for given in by if names]
    for name in found:
        if name not in notes["columns"]:
            others = ", ".join(notes["columns"]) or "none"
            raise ShoalError(f'--by cannot take "{name}", which holds the texts or the ids. Other columns: {others}.')
    return list(dict.fromkeys(found))
