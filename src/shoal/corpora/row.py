"""What every reader yields."""

from typing import NamedTuple


class Row(NamedTuple):
    id: str
    text: str
    label: str | None
