"""Count a pack: every line in every period and slice, the changes that are real, and the drivers of the rating."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Floats, Ints
from shoal.counting.counts import ALL, COUNTED, FIGURES, MENTIONS, Tabulator
from shoal.counting.facts import gather
from shoal.counting.mix import Categories, Mix
from shoal.counting.pack.calendar import Period, reaches_the_end, reaches_the_start
from shoal.counting.pack.drivers import MIN_FOR_DRIVER, find_drivers, membership
from shoal.counting.pack.lines import EVERYBODY, LIST_OF_TONE, said_lines, tell_once
from shoal.counting.pack.ratings import Scale, net_promotion
from shoal.counting.people import Cells, People
from shoal.counting.periods import Times
from shoal.counting.ranges import Z, effective_size, ratio
from shoal.counting.shifts import MIN_PEOPLE, compare
from shoal.topics.naming.general import is_other

WHOLE = "all"  # the period of a pack that covers every text
HISTORY = {"day": 31, "week": 26, "month": 13, "quarter": 9, "year": 5}  # periods in a chart
FALSE_ALARM_RATE = 0.025  # for each of the two comparisons: the probability of flagging any line, if nothing changed
MIN_RATING_CHANGE_Z = 2.6  # standard errors, for a change in the mean rating to be flagged
CHANGE_COLUMNS = (
    "versus_before",
    "versus_year",
)  # columns of the lines: 1 for a real rise, -1 for a real fall, or else 0
RATING = ["rated", "rating", "rating_error", "poor", "nps"]  # the columns of the figures that describe the rating
PLACE = ["line", "period", "column", "value"]  # the columns that identify a row of the figures
# Of the lines that are one finding, the reader is told of the plainest kind, unless another is much larger.
PRIORITY_BY_KIND = {"code": 1.5, "point": 1.4, "cluster": 1.1, "theme": 1.0}
RANKED_LINE_BOOST = 1.25  # multiplies the priority of a line that is in a ranked list
DRIVER_COLUMNS = ["kind", "id", "name", "count", "share", "effect", "low", "high", "impact", "nps_impact", "poor"]


@dataclass(frozen=True)
class PackTables:
    """The tables `pack_lines`, `pack_figures` and `drivers`, and the first one's metadata."""

    lines: pd.DataFrame
    figures: pd.DataFrame
    drivers: pd.DataFrame
    about: dict[str, Any]


@dataclass(frozen=True)
class Ratings:
    """Each text's rating, with the scale and the people who gave them."""

    scale: Scale
    of_text: Floats  # NaN where there is none
    people: People  # including those who gave a rating and no answer

    def by_member(self, cells: Cells) -> Floats:
        """Each member's mean rating over their texts, or NaN."""
        rows = np.flatnonzero((cells.member_of >= 0) & ~np.isnan(self.of_text))
        sums, counts = (
            np.bincount(cells.member_of[rows], each, len(cells.cell)).astype(float)
            for each in (self.of_text[rows], None)
        )
        return ratio(sums, counts)


@dataclass(frozen=True)
class Responses:
    """All that a pack is counted from. The arrays are by text."""

    tabulator: Tabulator
    times: Times
    copies: Ints  # equal for duplicate texts
    categories: Categories
    ratings: Ratings | None

    def between(self, start: date, end: date) -> Bools:
        """Which texts are from the day `start` up to, but not including, the day `end`."""
        return np.asarray((self.times >= np.datetime64(start)) & (self.times < np.datetime64(end)))

    def places(self, periods: Sequence[Period]) -> Ints:
        """Each text's index among the periods, or -1 if it is in none."""
        return np.select([self.between(period.start, period.end) for period in periods], range(len(periods)), -1)


def count_pack(responses: Responses, lines: pd.DataFrame, period: Period | None, days: Sequence[date]) -> PackTables:
    """Count the pack of a period, or of all texts together if there is none.

    `days` are the days on which the whole corpus has texts.
    """
    shown = [period, *period.compared_with] if period else []
    history = [period.moved(-step) for step in range(HISTORY[period.unit])] if period else []
    periods = sorted({*shown, *(each for each in history if each.end > days[0])})
    period_of = responses.places(periods) if period else np.zeros(len(responses.times), int)
    figures = _figures(responses, lines, period_of, [each.label for each in periods] or [WHOLE])
    lines, tested = _with_changes(responses, lines, shown)
    since = period.year_earlier.end if period else None
    is_recent = responses.between(since, period.end) if period and since else np.ones(len(period_of), bool)
    drivers, raters = _drivers(responses, lines, is_recent)
    counted = responses.tabulator.facts.people.of_text >= 0
    about = {
        "period": period and period.label,
        "days": [str(day) for day in (*days[:1], *days[-1:])],
        "partial": [
            each.label for each in shown if not (reaches_the_start(each, days) and reaches_the_end(each, days))
        ],
        "undated": int(np.sum(counted & np.isnat(responses.times))) if period else 0,
        "tested": tested,
        "scale": responses.ratings and asdict(responses.ratings.scale),
        "rating_changes": _rating_changes(figures, shown),
        "raters": raters | {"since": since and str(max(since, days[0]))},
        "closed": {},
    }
    return PackTables(lines.reset_index(), figures, drivers, about)


def _figures(responses: Responses, lines: pd.DataFrame, periods: Ints, labels: list[str]) -> pd.DataFrame:
    """The table `pack_figures`: each line's counts by period and slice.

    The base has a row for every period and value. Any other line has one only where somebody says it.
    """
    tabulator = responses.tabulator
    tables = []
    for column, places, values in _splits(responses):
        places = np.where((periods >= 0) & (places >= 0), periods * len(values) + places, -1)
        size = len(labels) * len(values)
        counts = tabulator.count(Cells.of(tabulator.facts.people, places, size), (MENTIONS, *LIST_OF_TONE))
        bases = counts[counts["kind"] == ALL].set_index("cell")[FIGURES].reindex(range(size))
        bases = bases.fillna({"standing": COUNTED} | dict.fromkeys(["count", "low", "high", "listed", "base"], 0))
        if responses.ratings:
            bases = bases.join(_mean_ratings(responses.ratings, places, size))
        line_counts = counts[counts["count"] > 0].merge(lines[["kind", "id", "measure"]].reset_index())
        table = pd.concat(
            [bases.rename_axis("cell").reset_index().assign(line=EVERYBODY), line_counts], ignore_index=True
        )
        period, value = np.divmod(table["cell"].to_numpy(), len(values))
        tables.append(table.assign(period=np.array(labels)[period], column=column, value=np.array(values)[value]))
    figures = pd.concat(tables, ignore_index=True).reindex(columns=[*PLACE, *FIGURES, *RATING, "today"])
    return figures.astype({"column": object, "value": object})


def _splits(responses: Responses) -> Iterator[tuple[str | None, Ints, Sequence[str | None]]]:
    """Yield each way to slice the texts, as a column, each text's category, and the categories' names.

    Everybody comes first. The values of a column whose categories overlap come one at a time.
    """
    yield None, np.zeros(len(responses.times), int), [None]
    for column, (category_of, values) in responses.categories.items():
        if category_of.ndim == 1:
            yield column, category_of, values
        else:
            yield from (
                (column, np.minimum(layer, 0), [value]) for layer, value in zip(category_of, values, strict=True)
            )


def _mean_ratings(ratings: Ratings, cell_of: Ints, size: int) -> pd.DataFrame:
    """The columns `RATING` for each of `size` cells, given each text's cell."""
    cells = Cells.of(ratings.people, cell_of, size)
    by_member = ratings.by_member(cells)
    weights = np.where(np.isnan(by_member), 0, cells.weights)

    def mean(values: Floats) -> Floats:
        return ratio(cells.total(weights * np.nan_to_num(values)), cells.total(weights))

    people = effective_size(cells.total(weights), cells.total(weights**2))
    error = np.sqrt(ratio(np.maximum(mean(by_member**2) - mean(by_member) ** 2, 0), people - 1))
    nps = mean(net_promotion(by_member)) if ratings.scale.is_nps else np.nan
    figures = cells.total(~np.isnan(by_member)), mean(by_member), error, mean(ratings.scale.is_poor(by_member)), nps
    return pd.DataFrame(dict(zip(RATING, figures, strict=True)))


def _rating_changes(figures: pd.DataFrame, shown: Sequence[Period]) -> list[int]:
    """Against each earlier period: 1 if the rating is higher by more than chance, -1 if lower, and otherwise 0."""
    bases = figures[(figures["line"] == EVERYBODY) & figures["column"].isna()].set_index("period")
    now, *earlier = [bases.loc[period.label] for period in shown] or [None]
    return [
        int(np.sign(now["rating"] - then["rating"]))
        if min(now["rated"], then["rated"]) >= MIN_PEOPLE
        and abs(now["rating"] - then["rating"])
        > MIN_RATING_CHANGE_Z * np.hypot(now["rating_error"], then["rating_error"])
        else 0
        for then in earlier
        if now is not None
    ]


def _with_changes(responses: Responses, lines: pd.DataFrame, shown: list[Period]) -> tuple[pd.DataFrame, list[bool]]:
    """Flag the lines that rose or fell. Returns the lines, and whether each comparison had enough people to test.

    All lines are tested as one family. `is_told` is set on one line of each finding.
    """
    facts = responses.tabulator.facts
    tested = []
    excess = dict[int, float]()  # by line: how many more people say it than at its earlier share
    lines = lines.assign(**dict.fromkeys(CHANGE_COLUMNS, 0), is_told=False, **vars(Mix()))
    lines = lines.astype(dict.fromkeys(vars(Mix()), object))
    if not shown:
        return lines, []
    is_catch_all = lines["name"].map(is_other).astype(bool) & lines["kind"].isin(["theme", "cluster"])
    family = lines[((lines["measure"] == MENTIONS) | lines["ranked_in"].notna()) & ~is_catch_all]
    text_lines = said_lines(facts, family, for_test=True)
    # Every line is passed off as a point, so that `compare` tests them together.
    tabulator = Tabulator(gather(facts.people, [text_lines.rename(columns={"line": "id"}).assign(kind="point")]))
    # One message that is sent fifty times in a day counts once. Fifty answers of "Parking" in a month do not.
    days = responses.times.astype("M8[D]").astype(np.int64)
    copies = pd.MultiIndex.from_arrays([responses.copies, days]).factorize()[0]
    for column, earlier in zip(CHANGE_COLUMNS, shown[1:], strict=False):
        sides = responses.places([earlier, shown[0]])
        cells = Cells.of(facts.people, sides, 2)
        tested.append(bool(cells.total(cells.weights > 0).min() >= MIN_PEOPLE))
        if not tested[-1] or (sides[text_lines["row"]] < 0).all():
            continue
        for row in compare(tabulator, sides, copies, responses.categories, FALSE_ALARM_RATE):
            line = row["id"]
            change = (row["latest_share"] - row["baseline_share"]) * cells.total()[1]
            lines.loc[line, column] = int(np.sign(change)) if row["flagged"] else 0
            if (row["flagged"] or (row["mix_is_all"] and column == CHANGE_COLUMNS[0])) and line not in excess:
                excess[line] = change
                lines.loc[line, list(vars(Mix()))] = [row[key] for key in vars(Mix())]

    def priority(line: int) -> float:
        is_listed = pd.notna(lines["ranked_in"][line])
        boost = RANKED_LINE_BOOST if is_listed else 1
        return float(abs(excess[line]) * PRIORITY_BY_KIND[lines["kind"][line]] * boost)

    wanted = sorted(excess, key=priority, reverse=True)
    people = facts.people
    persons = np.where(responses.places(shown) >= 0, people.of_text, -1)[text_lines["row"]]
    says = membership(persons, text_lines["line"].to_numpy(), (len(people), len(lines)))
    lines.loc[tell_once(says, wanted, [int(np.sign(excess[line])) for line in wanted]), "is_told"] = True
    return lines, tested


def _drivers(responses: Responses, lines: pd.DataFrame, is_recent: Bools) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table `drivers`, the worst first, and a summary of its raters: their `count`, and the share rating `poor`."""
    no_drivers = pd.DataFrame(columns=[*DRIVER_COLUMNS, "is_sure", "is_told"]), {"count": 0, "poor": None}
    if not (given := responses.ratings):
        return no_drivers
    raters = Cells.of(given.people, np.where(is_recent & ~np.isnan(given.of_text), 0, -1))
    lines = lines[(lines["measure"] == MENTIONS) & (lines["kind"] != "theme")].reset_index(drop=True)
    if np.sum(raters.weights > 0) < 2 * MIN_FOR_DRIVER or lines.empty:
        return no_drivers
    ratings = given.by_member(raters)
    scale, weights = given.scale, raters.weights
    text_lines = said_lines(responses.tabulator.facts, lines.rename_axis("line"))
    rater_of = np.full(len(given.people) + 1, -1)  # Any of a rater's texts counts, even one with no rating.
    rater_of[raters.person] = np.arange(len(raters.person))
    persons = np.where(is_recent[text_lines["row"]], rater_of[given.people.of_text[text_lines["row"]]], -1)
    says = membership(persons, text_lines["line"].to_numpy(), (len(ratings), len(lines)))
    others = {"nps_impact": net_promotion(ratings)} if scale.is_nps else {}
    table = pd.concat(
        find_drivers(says[:, of_kind], scale.direction * ratings, weights, others).set_axis(of_kind)
        for of_kind in lines.groupby("kind").indices.values()
    ).sort_index()
    table = lines[["kind", "id", "name"]].join(table).reindex(columns=[*DRIVER_COLUMNS, "is_sure"])
    table["nps_impact"] *= table["share"]
    table["poor"] = ratio(says.T @ (weights * scale.is_poor(ratings)), says.T @ weights)

    is_named = ~table["name"].map(is_other).astype(bool) | (table["kind"] != "cluster")
    is_shown = table["kind"] == "code" if (table["kind"] == "code").any() else is_named
    poor = float(np.average(scale.is_poor(ratings), weights=weights))
    # Mild praise can rate below warm praise. Such a driver is not reported, as fewer of its people rate poor.
    is_shown &= ~(table["effect"] * (table["poor"] - poor) > 0)
    priority = abs(table["impact"]) * table["kind"].map(PRIORITY_BY_KIND)
    wanted = priority[table["is_sure"] & is_shown].sort_values(ascending=False, kind="stable").index.tolist()
    table["is_told"] = table.index.isin(tell_once(says, wanted, np.sign(table["effect"][wanted]).tolist()))
    table = table.dropna(subset="effect").sort_values("impact", kind="stable", ignore_index=True)
    return table, {"count": len(ratings), "poor": poor}


def rating_range(rating: float, error: float) -> tuple[float, float]:
    """The 95% range of a mean rating, from its standard error."""
    return rating - Z * error, rating + Z * error
