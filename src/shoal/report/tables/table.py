"""A table of results and its layout. The page, CSV, Markdown and LaTeX are all written from these."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

DECIMALS = 3
MAX_ABREAST = 6  # corpora that may stand side by side

K = TypeVar("K")
T = TypeVar("T")
Note = tuple[str, str]  # a term, and what it means


@dataclass(frozen=True)
class Cell:
    """One value of a table, as it is shown and as it is exported."""

    text: str
    raw: Mapping[str, Any] = field(default_factory=dict)  # its record in the CSV; without one it is left out
    aside: str = ""  # small print beside the text
    below: str = ""  # small print under the text
    best: bool = False
    mark: str = ""  # the symbol for a significance test's outcome
    hint: str = ""  # the test's details, shown on hover


BLANK = Cell("")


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
    """The results of one run, or the like, on one corpus."""

    corpus: str
    name: str  # of the run, or what stands for it
    title: str  # the same on every corpus, and unique on each
    cells: Mapping[str, Cell]  # by column
    published: Published | None = None


@dataclass(frozen=True)
class Table:
    """A table's content, before it is laid out."""

    caption: str
    stub: str  # the heading of the rows' names
    columns: Mapping[str, str]  # key -> heading
    rows: Sequence[Row]
    notes: Sequence[Note] = ()
    shared: Sequence[str] = ()  # columns that have one value for a whole corpus
    prose: bool = False  # whether the cells hold words


def group_by(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """Group items by a key, in the order in which the keys first occur."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def highest(values: Iterable[float]) -> float | None:
    """The highest value, rounded as it is printed so that a visible tie is a tie. None with fewer than two values."""
    printed = [round(value, DECIMALS) for value in values]
    return max(printed) if len(printed) > 1 else None


@dataclass(frozen=True)
class Line:
    """One printed row: a corpus's heading, our figures, or the published ones."""

    kind: Literal["group", "ours", "published"]
    label: str
    cells: Sequence[Cell] = ()
    hint: str = ""


@dataclass(frozen=True)
class Span:
    """A corpus's heading over its columns."""

    corpus: str
    remarks: Sequence[str]
    width: int


@dataclass(frozen=True)
class Grid:
    """A table as it is laid out for printing."""

    stub: str
    headings: Sequence[str]
    lines: Sequence[Line]
    spans: Sequence[Span] = ()


def lay_out(table: Table, most_rows: int | None = None) -> Grid:
    """Lay a table out, with its corpora side by side if they share most rows, or else one under another."""
    corpora = group_by(table.rows[:most_rows], lambda row: row.corpus)
    titles = {row.title for rows in corpora.values() for row in rows}
    half_full = 2 * sum(map(len, corpora.values())) > len(titles) * len(corpora)
    if 1 < len(corpora) <= MAX_ABREAST and half_full and not table.prose:
        return _abreast(table, corpora)
    return Grid(table.stub, list(table.columns.values()), list(_stacked(table, corpora)))


def _stacked(table: Table, corpora: Mapping[str, Sequence[Row]]) -> Iterator[Line]:
    """The lines of a table whose corpora stand one under another."""
    for corpus, rows in corpora.items():
        if table.stub != "Corpus":
            yield Line("group", corpus)
        for row in rows:
            hint = "" if row.title == row.name else f"Method: {row.title}"
            yield Line("ours", row.name, [row.cells.get(column, BLANK) for column in table.columns], hint)
            if row.published:
                cells = [_published(row, column) for column in table.columns]
                yield Line("published", f"published: {row.published.caveat}", cells)


def _abreast(table: Table, corpora: Mapping[str, Sequence[Row]]) -> Grid:
    """The grid of a table whose corpora stand side by side."""
    columns = [column for column in table.columns if column not in table.shared]
    row_at = {(row.title, row.corpus): row for rows in corpora.values() for row in rows}
    lines = []
    for title in dict.fromkeys(title for title, _ in row_at):
        rows = [row_at.get((title, corpus), Row(corpus, title, title, {})) for corpus in corpora]
        lines.append(Line("ours", title, [row.cells.get(column, BLANK) for row in rows for column in columns]))
        if any(row.published for row in rows):
            lines.append(
                Line("published", "published", [_published(row, column) for row in rows for column in columns])
            )
    spans = [Span(corpus, _remarks(table, rows), len(columns)) for corpus, rows in corpora.items()]
    return Grid("Method", [table.columns[column] for column in columns] * len(corpora), lines, spans)


def _remarks(table: Table, rows: Sequence[Row]) -> list[str]:
    """The small print under a corpus's heading: its shared values, and the source of its published figures."""
    shared = "; ".join(f"{table.columns[column]}: {rows[0].cells[column].text}" for column in table.shared)
    published = next((f"published: {row.published.caveat}" for row in rows if row.published), "")
    return [remark for remark in (shared, published) if remark]


def _published(row: Row, column: str) -> Cell:
    if not row.published or column not in row.published.values:
        return BLANK
    text = row.published.values[column]
    text = f"{int(text):,}" if text.isdecimal() else text
    return Cell(text if row.published.comparable else f"({text})")
