"""Show a closed period as it was published, with today's count beside any figure that would now differ."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shoal.counting.counts import COUNTED, FIGURES
from shoal.counting.pack.calendar import Period
from shoal.counting.pack.lines import EVERYBODY
from shoal.counting.pack.tables import CHANGE_COLUMNS, PLACE, RATING, PackTables

UNPUBLISHED = "unpublished"  # the standing of a line or a slice that did not exist when its period was closed


@dataclass(frozen=True)
class Published:
    """A pack as it was when its period was closed."""

    tables: PackTables
    date: str  # on which it was closed
    ids: str  # the numbering of its clusters and themes


def to_publish(pack: PackTables) -> PackTables:
    """The part of a pack that closing stores: its own period and those it is compared with, without quotations."""
    period = Period.parse(pack.about["period"])
    is_shown = pack.figures["period"].isin([shown.label for shown in (period, *period.compared_with)])
    figures = pack.figures[is_shown & (pack.figures["standing"] != UNPUBLISHED)].assign(today=np.nan)
    return PackTables(pack.lines.assign(quote=None), figures, pack.drivers, pack.about)


def with_published(pack: PackTables, ids: str, closed: Mapping[str, Published]) -> PackTables:
    """Put the published figures of closed periods in place of today's. `closed` is by period.

    If the pack's own period is closed, its lists, flagged changes and drivers are the published ones too.
    """
    today, lines, about = pack.figures, pack.lines, pack.about
    sources = {label: closed[label] for label in today["period"].unique() if label in closed}
    drivers = pack.drivers
    if this_period := closed.get(about["period"]):
        sources |= dict.fromkeys(this_period.tables.figures["period"].unique(), this_period)
        lines, renumbered = _merge_lines(this_period.tables.lines, pack.lines, this_period.ids, ids)
        lines["quote"] = lines["line"].map(pack.lines.set_index(pack.lines["line"].map(renumbered))["quote"])
        today = today.assign(line=today["line"].map(renumbered))
        ids = this_period.ids
        if _has_other_rating(pack, this_period):
            about = this_period.tables.about | {key: about[key] for key in ("scale", "raters", "rating_changes")}
            about["has_new_rating"] = True
        else:
            about, drivers = this_period.tables.about, this_period.tables.drivers
    figures = [today[~today["period"].isin(sources)]]
    for label, source in sources.items():
        lines, renumbered = _merge_lines(lines, source.tables.lines, ids, source.ids)
        then = source.tables.figures[source.tables.figures["period"] == label]
        then = then.assign(line=then["line"].map(renumbered))
        now = today[today["period"] == label]
        if _has_other_rating(pack, source):
            then = then.drop(columns=RATING).merge(now[[*PLACE, *RATING]], "left", PLACE)
        figures.append(_with_todays_counts(then, now, set(renumbered.values())))
    about = about | {"closed": {label: closed[label].date for label in sources if label in closed}}
    table = pd.concat(figures, ignore_index=True).sort_values("period", kind="stable")
    return PackTables(lines, table, drivers, about)


def _has_other_rating(pack: PackTables, source: Published) -> bool:
    """Whether today's pack has a rating whose column or scale differs from the published one."""
    now, then = pack.about["scale"], source.tables.about["scale"] or {}
    return bool(now) and any(now[key] != then.get(key) for key in ("column", "worst", "best"))


def _merge_lines(
    ours: pd.DataFrame, theirs: pd.DataFrame, our_ids: str, their_ids: str
) -> tuple[pd.DataFrame, dict[int, int]]:
    """Merge two tables of lines. Returns the merged table, and the new number of each of their lines.

    Lines that only they have come last, and are in no ranked list. Lines match by id within one numbering, and
    otherwise by name. Codes always match by name, as a code's id moves when its codebook changes.
    """

    def keys(lines: pd.DataFrame) -> list[tuple[object, ...]]:
        has_id = (lines["kind"] != "code") & (our_ids.partition("-")[0] == their_ids.partition("-")[0])
        has_id &= (lines["kind"] != "theme") | (our_ids == their_ids)
        groups = lines["id"].astype(object).where(has_id, lines["name"])
        return list(zip(lines["kind"], lines["measure"], groups, strict=True))

    known = dict(zip(keys(ours), ours["line"], strict=True))
    numbers = pd.Series([known.get(key, np.nan) for key in keys(theirs)], theirs.index, float)
    is_new = numbers.isna() | numbers.duplicated()
    numbers[is_new] = ours["line"].to_numpy().max(initial=-1) + 1 + np.arange(is_new.sum())
    added = theirs[is_new].assign(
        line=numbers[is_new], ranked_in=None, is_told=False, **dict.fromkeys(CHANGE_COLUMNS, 0)
    )
    renumbered = dict(zip(theirs["line"], numbers.astype(int), strict=True)) | {EVERYBODY: EVERYBODY}
    return pd.concat([ours, added], ignore_index=True).astype({"line": int}), renumbered


def _with_todays_counts(then: pd.DataFrame, now: pd.DataFrame, lines_then: set[int]) -> pd.DataFrame:
    """The published figures of a period, with the column `today` filled in where the count of `now` differs."""
    bases = now[now["line"] == EVERYBODY]
    if not bases["count"].any():  # The period's texts have left the window.
        return then
    table = then.drop(columns="today").merge(now[[*PLACE, "count"]].rename(columns={"count": "today"}), "outer", PLACE)
    order = pd.MultiIndex.from_frame(then[PLACE]).get_indexer(pd.MultiIndex.from_frame(table[PLACE]))
    table = table.iloc[np.argsort(np.where(order < 0, len(then), order), kind="stable")]
    is_absent = table["standing"].isna()
    slices = then.loc[then["line"] == EVERYBODY, ["column", "value", "base"]]
    base = table[["column", "value"]].merge(slices, "left")["base"].set_axis(table.index)
    was_zero = is_absent & table["line"].isin(lines_then) & base.notna()
    table.loc[was_zero, FIGURES] = [0, 0, 0, 0, np.nan, 0, np.nan, np.nan, COUNTED]
    table = table.assign(base=base, standing=table["standing"].fillna(UNPUBLISHED), today=table["today"].fillna(0))
    return table.assign(today=table["today"].mask(table["today"] == table["count"]))
