"""Choose which rows are kept: those that meet --where, and the first of each id."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools
from shoal.corpora.files.chunk import Chunk
from shoal.corpora.files.columns import fold
from shoal.corpora.files.options import is_ticked, option_of, split_answers
from shoal.corpora.notes import Notes, printable
from shoal.errors import ShoalError, did_you_mean

LEFT_OUT = "left out by --where"
# When no row meets --where, the error lists the values that the column does have.
MAX_VALUES_COUNTED = 1000
MAX_VALUES_LISTED = 20
MAX_LISTED_CHARACTERS = 60

# A few rows of one file may be edits of earlier rows. Beyond both these limits, the id column holds no real ids.
MAX_CLASHES = 3
MAX_CLASH_SHARE = 0.02


class Where:
    """The filter of --where, which keeps the rows that meet its COL=VALUE conditions.

    Values of one column are alternatives, and different columns must all match. Case and spacing make no difference.
    """

    def __init__(self, conditions: Sequence[str], find: Callable[[str, str, Chunk], list[str]]) -> None:
        self._find = find
        self._conditions = [
            (column, value) for column, _, value in (condition.partition("=") for condition in conditions)
        ]
        self._unmet = list(self._conditions)  # the conditions that no row has met so far
        self._values: dict[str, Counter[str]] = defaultdict(Counter)  # what each given column does hold
        self._picked = self._left_out = 0

    def pick(self, chunk: Chunk, rows: Bools) -> Bools:
        """Which of the chunk's `rows` meet the conditions."""
        matches_by_columns: dict[tuple[str, ...], Bools] = {}
        for given, value in self._conditions:
            names = tuple(self._find(given, "--where", chunk))
            # Of columns that share a name, any may hold the value, but all must be empty.
            combine = np.logical_or if fold(value) else np.logical_and
            matches = (
                combine.reduce([_cells_match(name, chunk.column(name), value, len(names) > 1) for name in names]) & rows
            )
            matches_by_columns[names] = matches_by_columns[names] | matches if names in matches_by_columns else matches
            if matches.any():
                self._unmet = [condition for condition in self._unmet if condition != (given, value)]
        for given in dict.fromkeys(given for given, _ in self._conditions):
            for name in self._find(given, "--where", chunk) if len(self._values[given]) < MAX_VALUES_COUNTED else ():
                counts = pc.value_counts(chunk.column(name).filter(rows)).to_pylist()
                self._values[given].update({entry["values"]: entry["counts"] for entry in counts})
        picked = np.logical_and.reduce([rows, *matches_by_columns.values()])
        self._picked += int(picked.sum())
        self._left_out += int(rows.sum() - picked.sum())
        return np.asarray(picked)

    def report(self, notes: Notes) -> None:
        """Note the rows left out and the conditions that no row met. It is an error if no row was picked."""
        unmet_remarks = [f'No row has "{value}" in "{given}" (--where).' for given, value in self._unmet]
        if not self._picked:
            faults = [
                f"{remark}{did_you_mean(value, self._printable_values(given))} {self._describe_values(given)}"
                for remark, (given, value) in zip(unmet_remarks, self._unmet, strict=True)
            ]
            together = "No row meets the conditions of --where on all of their columns at once."
            raise ShoalError("\n".join(faults or [together, *map(self._describe_values, self._values)]))
        # Remarks reach the report, so they must not list the values of rows that are left out.
        notes.remarks += unmet_remarks
        if self._left_out:
            notes.skipped[LEFT_OUT] += self._left_out

    def _printable_values(self, given: str) -> list[str]:
        """A column's values, the commonest first."""
        return [printable(value).strip()[:MAX_LISTED_CHARACTERS] for value, _ in self._values[given].most_common()]

    def _describe_values(self, given: str) -> str:
        values = [f'"{value}"' for value in self._printable_values(given)]
        more = ", and more" if len(values) > MAX_VALUES_LISTED else ""
        return f'The values of "{given}": {", ".join(values[:MAX_VALUES_LISTED])}{more}.'


def _cells_match(heading: str, cells: pa.Array, value: str, is_one_of_several: bool) -> Bools:
    """Whether each cell is the value, lists it among several answers, or ticks it."""
    encoded, wanted = cells.dictionary_encode(), fold(value)
    distinct = encoded.dictionary.to_pylist()
    if is_one_of_several and (option := option_of(heading, distinct)):
        answers = [[option if is_ticked(cell, option) else ""] for cell in distinct]
    else:
        lists = split_answers(distinct) or {}
        answers = [[cell, *lists.get(cell, ())] for cell in distinct]
    is_value = np.array([wanted in map(fold, cell_answers) for cell_answers in answers])
    return np.asarray(is_value[np.asarray(encoded.indices)])


class DuplicateIds:
    """Finds the rows that repeat an earlier row's id.

    The ids seen are in a temporary database, which moves to disk once it outgrows its cache.
    """

    def __init__(self) -> None:
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.executescript(
            "PRAGMA cache_size = -8192;"  # KiB
            "CREATE TABLE seen (id TEXT PRIMARY KEY, digest INTEGER, number INTEGER) WITHOUT ROWID"
        )
        self._rows = 0
        self._duplicates = 0
        self._changed = 0  # duplicates whose text differs from that of the id's first row
        self._first_changed = ""
        self._file = ""
        self._file_start = 0  # the number of its first row
        self._clashes = list[str]()  # the rows of this file whose id an earlier row of it has, with another text

    def are_new(self, chunk: Chunk, ids: pa.Array, texts: list[pa.Array]) -> Bools:
        """Which rows are the first with their id. An empty id is never a duplicate."""
        is_new = np.ones(len(ids), dtype=bool)
        start = self._rows
        self._rows += len(ids)
        if chunk.file != self._file:
            self._file, self._file_start, self._clashes = chunk.file, start, []
        digests = map(hash, zip(*(column.to_pylist() for column in texts), strict=True))
        rows = [row for row in zip(ids.to_pylist(), digests, range(start, self._rows), strict=True) if row[0]]
        try:
            if self._seen.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", rows).rowcount == len(rows):
                return is_new
        except sqlite3.OperationalError as error:
            raise ShoalError(
                f"{chunk.file}: its ids cannot be kept in a temporary file ({error}). Free some disk, or set TMPDIR."
            ) from None
        for key, digest, number in rows:
            first_digest, first = self._seen.execute("SELECT digest, number FROM seen WHERE id = ?", [key]).fetchone()
            if first != number:
                is_new[number - start] = False
                self._duplicates += 1
                if first_digest != digest:
                    self._changed += 1
                    place = f'"{key}" at {chunk.place(number - start)}'
                    self._first_changed = self._first_changed or place
                    if first >= self._file_start:
                        self._clashes.append(place)
        if len(self._clashes) > max(MAX_CLASHES, MAX_CLASH_SHARE * (self._rows - self._file_start)):
            raise ShoalError(
                f"The ids of {chunk.file} do not tell its rows apart: {len(self._clashes):,} rows have the id of "
                f"another text, starting with {self._clashes[0]}. A spreadsheet may have rounded them. "
                "Export them again as text, or leave out --id. In params.yaml, that is `id: null`."
            )
        return is_new

    def close(self) -> None:
        self._seen.close()

    def report(self, notes: Notes) -> None:
        if self._duplicates:
            notes.skipped["repeats an earlier id"] += self._duplicates
        if self._changed:
            notes.remarks.append(
                f"Repeated ids whose text differs: {self._changed:,}, starting with {self._first_changed}. "
                "The first row of each id was kept. If they are different texts, leave out --id."
            )
