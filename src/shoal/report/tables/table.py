"""One table, and its arrangement for reading, from which the page, CSV, Markdown and LaTeX are all made."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

DECIMALS = 3
MAX_ABREAST = 6  # corpora

K = TypeVar("K")
T = TypeVar("T")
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


def group_by(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """In the order in which the keys first occur."""
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def highest(values: Iterable[float]) -> float | None:
    """The highest value as printed, so that a visible tie is a tie. None without a rival."""
    printed = [round(value, DECIMALS) for value in values]
    return max(printed) if len(printed) > 1 else None


@dataclass(frozen=True)
class Line:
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
    stub: str
    headings: Sequence[str]
    lines: Sequence[Line]
    spans: Sequence[Span] = ()


def lay_out(table: Table, most_rows: int | None = None) -> Grid:
    """Corpora stand side by side where they share their rows, or else one under another."""
    corpora = group_by(table.rows[:most_rows], lambda row: row.corpus)
    titles = {row.title for rows in corpora.values() for row in rows}
    half_full = 2 * sum(map(len, corpora.values())) > len(titles) * len(corpora)
    if 1 < len(corpora) <= MAX_ABREAST and half_full and not table.prose:
        return _abreast(table, corpora)
    return Grid(table.stub, list(table.columns.values()), list(_stacked(table, corpora)))


def _stacked(table: Table, corpora: Mapping[str, Sequence[Row]]) -> Iterator[Line]:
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
    columns = [column for column in table.columns if column not in table.shared]
    places = {(row.title, row.corpus): row for rows in corpora.values() for row in rows}
    lines = []
    for title in dict.fromkeys(title for title, _ in places):
        rows = [places.get((title, corpus), Row(corpus, title, title, {})) for corpus in corpora]
        lines.append(Line("ours", title, [row.cells.get(column, BLANK) for row in rows for column in columns]))
        if any(row.published for row in rows):
            lines.append(
                Line("published", "published", [_published(row, column) for row in rows for column in columns])
            )
    spans = [Span(corpus, _remarks(table, rows), len(columns)) for corpus, rows in corpora.items()]
    return Grid("Method", [table.columns[column] for column in columns] * len(corpora), lines, spans)


def _remarks(table: Table, rows: Sequence[Row]) -> list[str]:
    shared = "; ".join(f"{table.columns[column]}: {rows[0].cells[column].text}" for column in table.shared)
    published = next((f"published: {row.published.caveat}" for row in rows if row.published), "")
    return [remark for remark in (shared, published) if remark]


def _published(row: Row, column: str) -> Cell:
    if not row.published or column not in row.published.values:
        return BLANK
    text = row.published.values[column]
    text = f"{int(text):,}" if text.isdecimal() else text
    return Cell(text if row.published.comparable else f"({text})")
