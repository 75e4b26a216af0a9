"""A column of dates as timestamps, and whether its day or its month comes first."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from shoal.corpora.files.chunk import Chunk
from shoal.corpora.files.dates import parse_date, possible_orders
from shoal.corpora.notes import Notes
from shoal.corpora.source import DateOrder
from shoal.errors import ShoalError

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none"}
_SECONDS = pa.timestamp("s")


class Times:
    """Reads the time column. `reread` goes through it again from the start, for dates that settle the order."""

    def __init__(self, given: DateOrder | None, reread: Callable[[], Iterable[tuple[str, pa.Array]]]) -> None:
        self._given, self._reread = given, reread
        self._orders: dict[str, DateOrder] = {}
        self._unread, self._first_unread, self._any_read = 0, "", False

    def read(self, chunk: Chunk, column: str) -> pa.Array:
        cells = chunk.trimmed(column)
        with suppress(pa.ArrowInvalid):  # The usual case, ISO 8601 throughout, needs no Python.
            times = pc.if_else(pc.equal(cells, ""), None, cells).cast(_SECONDS)
            self._any_read |= times.null_count < len(times)
            return times

        def place(value: str) -> str:
            return f'{chunk.place(pc.index(cells, value).as_py())}: "{value[:60]}"'

        encoded = cells.dictionary_encode()
        values = encoded.dictionary.to_pylist()
        order = self._order(chunk.file, values, place)
        parsed = [parse_date(value, order) for value in values]
        self._any_read |= any(parsed)
        if unread := [v for v, time in zip(values, parsed, strict=True) if not time and v.lower() not in _MISSING]:
            self._unread += pc.sum(pc.is_in(cells, pa.array(unread))).as_py()
            self._first_unread = self._first_unread or place(unread[0])
        return pa.array(parsed, _SECONDS).take(encoded.indices)

    def report(self, notes: Notes) -> None:
        if self._unread and not self._any_read:
            raise ShoalError(
                f"{self._first_unread} is not a date, nor is anything else in that column. "
                "Give --time a column of dates such as 2024-03-31."
            )
        if self._unread:
            notes.remarks.append(
                f"{self._first_unread} is not a date. Rows left without a time for that reason: {self._unread:,}."
            )

    def _order(self, file: str, values: list[str], place: Callable[[str], str]) -> DateOrder | None:
        dated = {value: orders for value in values if (orders := possible_orders(value))}
        if not dated:
            return None
        order = self._given or self._orders.get(file)
        if order is None:
            shown = _shown_orders(dated) or self._shown_by_file.get(file) or self._shown_by_all()
            if not shown:
                raise ShoalError(
                    f"{place(next(iter(dated)))} could be day-first or month-first, and no other date settles it. "
                    "Give --date-order day-first or --date-order month-first."
                )
            order = self._orders[file] = shown[0]
        for value, orders in dated.items():
            if order not in orders:
                cause = "as --date-order says" if self._given else "as other dates there are"
                raise ShoalError(
                    f"{place(value)} cannot be {order}, {cause}. "
                    "Write all the dates one way, and name that way with --date-order."
                )
        return order

    @cached_property
    def _shown_by_file(self) -> dict[str, list[DateOrder]]:
        shown: dict[str, list[DateOrder]] = {}
        for file, cells in self._reread():
            shown[file] = shown.get(file) or _shown_orders(pc.unique(cells).to_pylist())
        return shown

    def _shown_by_all(self) -> list[DateOrder]:
        """The export for a month's first week takes the order of the others, if they agree."""
        shown = {order for orders in self._shown_by_file.values() for order in orders}
        return list(shown) if len(shown) == 1 else []


def _shown_orders(values: Iterable[str]) -> list[DateOrder]:
    """The orders that some date requires, in the order met."""
    return list(dict.fromkeys(min(orders) for orders in map(possible_orders, values) if orders and len(orders) == 1))
