"""One table, in the form from which the page, CSV, Markdown and LaTeX are all made."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

DECIMALS = 3

Note = tuple[str, str]  # a term, and what it means


@dataclass(frozen=True)
class Cell:
    text: str
    raw: Mapping[str, Any] = field(default_factory=dict)  # its record in the CSV; without one it is left out
    aside: str = ""  # small print beside the text
    below: str = ""  # and under it
    best: bool = False
    mark: str = ""  # the outcome of a test
    hint: str = ""  # its details, on hovering


@dataclass(frozen=True)
class Published:
    """The paper's figures for one row."""

    corpus: str  # as the paper names it
    comparable: bool
    values: Mapping[str, str]  # by column, as printed

    @property
    def caveat(self) -> str:
        return "same corpus" if self.comparable else f"{self.corpus}, not comparable"


@dataclass(frozen=True)
class Row:
    corpus: str
    name: str  # of the run, or what stands for it
    title: str  # the same on every corpus, and unique on each
    cells: Mapping[str, Cell]  # by column
    published: Published | None = None


@dataclass(frozen=True)
class Table:
    caption: str
    stub: str  # the heading of the rows' names
    columns: Mapping[str, str]  # key -> heading
    rows: Sequence[Row]
    notes: Sequence[Note] = ()
    shared: Sequence[str] = ()  # columns that have one value for a whole corpus
    prose: bool = False  # whether the cells hold words


def highest(values: Iterable[float]) -> float | None:
    """The highest value as printed, so that a visible tie is a tie. None without a rival."""
    printed = [round(value, DECIMALS) for value in values]
    return max(printed) if len(printed) > 1 else None
