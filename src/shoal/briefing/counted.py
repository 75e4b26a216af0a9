"""Gather a run's facts, with the user's edits applied, and count and test them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from shoal.arrays import Bools, Ints
from shoal.briefing.columns import read_respondents, read_slicing, read_text_weights, weight_column
from shoal.briefing.quotations import choose_quotations
from shoal.briefing.said import Said
from shoal.coding.passages import with_passages
from shoal.coding.proposals import propose_codes
from shoal.coding.stored.raw_codes import read_raw_codes
from shoal.coding.tables import given_codes
from shoal.counting import tables
from shoal.counting.bursts import find_bursts
from shoal.counting.codes import checks_of, code_facts, describe_checks, with_coded_answers
from shoal.counting.columns import MAX_VALUES, Column
from shoal.counting.counts import Tabulator
from shoal.counting.facts import NO_CODES, gather, mention_facts
from shoal.counting.mix import Categories
from shoal.counting.people import People
from shoal.counting.periods import Times, count_by_period, periods_on_axis
from shoal.counting.shifts import find_shifts
from shoal.edits.edited_run import Edited
from shoal.settings.models import Settings
from shoal.store.layout import Paths
from shoal.store.tables import read_table
from shoal.topics.distinct import first_of_each


@dataclass(frozen=True)
class Counted:
    """The tables of a run's counts, and the people on whom they rest."""

    people: People
    base: dict[str, Any]  # the number of people, their effective sample size, and the column of weights
    tables: dict[str, tuple[pd.DataFrame, object]]  # by name, each with its metadata

    def columns(self) -> dict[str, pa.Array]:
        """The columns `person` and `weight` of the table `assignments`. Both are null outside the base."""
        persons = self.people.of_text
        is_outside_base = self.people.of_text < 0
        weights = np.append(self.people.weights, np.nan)[persons]
        return {"person": pa.array(persons, mask=is_outside_base), "weight": pa.array(weights, mask=is_outside_base)}


@dataclass(frozen=True)
class Gathered:
    """A run's facts, and all else that its counts need. The arrays are by text."""

    edited: Edited
    said: Said
    tabulator: Tabulator
    everybody: People  # including those who gave no answer
    columns: dict[str, Column]  # the columns of --by
    times: Times
    copies: Ints  # equal for duplicate texts
    given: pd.DataFrame | None  # the table `codes`, with each one's passage
    coding: tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]] | None  # as `read_raw_codes` gives it

    @property
    def in_base(self) -> Bools:
        return np.asarray(self.tabulator.facts.people.of_text >= 0)

    @property
    def code_names(self) -> list[str]:
        return [code["name"] for code in self.coding[2]["codes"]] if self.coding else []

    def categories(self, most: int = MAX_VALUES) -> Categories:
        """The categories of each --by column that is not numeric."""
        return {
            name: column.categories(self.in_base, most)
            for name, column in self.columns.items()
            if column.numbers is None
        }

    def among(self, chosen: Bools) -> "Gathered":
        """The same run, in which only the `chosen` texts are counted and quoted."""

        def chosen_rows(table: pd.DataFrame) -> pd.DataFrame:
            return table[chosen[table["row"].to_numpy(int)]]

        return replace(
            self,
            said=replace(
                self.said, mentions=chosen_rows(self.said.mentions), point_texts=chosen_rows(self.said.point_texts)
            ),
            tabulator=self.tabulator.among(chosen),
            everybody=self.everybody.among(chosen),
            given=None if self.given is None else chosen_rows(self.given),
        )


def gather_run(settings: Settings, paths: Paths, corpus: str, edited: Edited, said: Said) -> Gathered:
    """Gather a run's mentions, points and codes into facts, and read the people, dates and columns to count by."""
    placed, traits = edited.placed, edited.described.traits
    coding = read_raw_codes(paths, corpus)
    given = None
    mentions = said.mentions
    in_base = placed.counted >= 0
    new = edited.corrections.edits.new_clusters.keys()
    by_hand = new - {into for cluster, into in edited.corrections.merged_into.items() if cluster not in new}
    parts = [
        *mention_facts(mentions, placed.counted, list(by_hand)),
        said.point_texts.rename(columns={"point": "id"}).assign(kind="point"),
    ]
    if coding:
        raw, fits, about = coding
        is_left_out = placed.is_non_answer | (~placed.is_aside & ~in_base)
        in_base = with_coded_answers(in_base, is_left_out, traits.wording, raw)
        given = given_codes(raw[in_base[raw["row"]]], [code["name"] for code in about["codes"]])
        keywords = [code.get("keywords", ()) for code in about["codes"]]
        given = with_passages(given, mentions, keywords, edited.assignments["cleaned"])
        parts.append(code_facts(raw.merge(given[["row", "id", "tone"]], "left", ["row", "id"])))
    times = read_table(paths("columns", corpus), ["time"])["time"].to_numpy()
    respondents = read_respondents(settings, paths, corpus)
    weights = read_text_weights(settings, paths, corpus)
    people = People.of(respondents, in_base, weights)
    checks = checks_of(fits["coded"], about["unchecked"], about["codes"], times) if coding else NO_CODES
    tabulator = Tabulator(gather(people, parts, checks))

    columns = read_slicing(settings, paths, corpus)
    is_kept = ~placed.is_aside | placed.is_non_answer
    everybody = People.of(respondents, is_kept, weights)
    copies = first_of_each(traits.copy, np.where(in_base, np.maximum(placed.counted, 0), -1))[2]
    return Gathered(edited, said, tabulator, everybody, columns, times, copies, given, coding)


def count_run(settings: Settings, paths: Paths, corpus: str, run: Gathered, unit: str | None) -> Counted:
    """Make every table of counts, shifts and bursts. `unit` is the timeline's unit, or None to have one chosen."""
    tabulator, everybody, columns, times, copies = run.tabulator, run.everybody, run.columns, run.times, run.copies
    people, said = tabulator.facts.people, run.said
    categories = run.categories()
    clusters = np.where(run.in_base, run.edited.placed.counted, -1)
    means = {
        name: tabulator.average(each.numbers, everybody) for name, each in columns.items() if each.numbers is not None
    }
    timeline = count_by_period(times, clusters, unit)
    counts = tables.tabulate(tabulator, categories, means, periods_on_axis(times, timeline), timeline.axis)
    shifts = find_shifts(tabulator, times, copies, settings.describe.period, settings.describe.baseline, categories)
    bursts, burst_unit = find_bursts(tabulator, times, copies, categories)

    quoted = choose_quotations(said.mentions, run.given, run.edited)
    tallies = tables.tallies(counts)
    tallies["quotations"] = [quoted.get(group, []) for group in zip(tallies["kind"], tallies["id"], strict=True)]
    sizes = pd.DataFrame({"period": timeline.period, "cluster": timeline.cluster, "size": timeline.size})
    notes = [column.note(name, everybody.of_text) for name, column in columns.items()]
    by_name: dict[str, tuple[pd.DataFrame, object]] = {
        "counts": (counts, {"notes": [note for note in notes if note]}),
        "points": (tables.points(counts, said.points), None),
        "slices": (tables.slices(counts), None),
        "tallies": (tallies, {"tone": said.has_tone}),
        "timeline": (sizes, {"unit": timeline.unit, "axis": timeline.axis}),
        "shifts": (pd.DataFrame(shifts.rows), shifts.about),
        "bursts": (pd.DataFrame(bursts), {"unit": burst_unit}),
        "code_timeline": (tables.code_timeline(counts), None),
        **dict.fromkeys(["codes", "code_counts", "proposed_codes"], (pd.DataFrame(), None)),
    }
    if run.coding and run.given is not None:
        _, fits, about = run.coding
        names = {each.cluster: each.name for each in run.edited.clusters}
        proposed = propose_codes(clusters, fits, run.given)
        by_name["codes"] = run.given, None
        by_name["code_counts"] = (
            tables.code_counts(tabulator, counts, about["codes"]),
            about | describe_checks(tabulator),
        )
        by_name["proposed_codes"] = proposed.assign(name=proposed["cluster"].map(names)), None
    base = {"people": len(people), "effective": people.effective_size, "weight": weight_column(settings, paths, corpus)}
    return Counted(people, base, by_name)
