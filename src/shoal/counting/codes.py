"""From the tables of codes to facts. The pipeline, `Coder` and `shoal review` all take this way."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Ints
from shoal.coding.tables import DRAWN, LATE
from shoal.counting.counts import Tabulator
from shoal.counting.facts import Checks, gather
from shoal.counting.people import People
from shoal.counting.periods import Times
from shoal.counting.tables import code_counts, tabulate


def with_coded_answers(counted: Bools, is_left_out: Bools, wordings: Ints, raw: pd.DataFrame) -> Bools:
    """The base. A text such as "Nothing" that `is_left_out` joins it if a person gave a code to it, or to its like."""
    rows = raw["row"][raw["source"] == "person"].to_numpy(int)
    return np.asarray(counted | (is_left_out & np.isin(wordings, wordings[rows[is_left_out[rows]]])))


def code_facts(raw: pd.DataFrame) -> pd.DataFrame:
    """From the table of raw codes, perhaps with the `tone` of each."""
    names = {"probability": "chance", "predicted": "is_predicted", "decided": "is_decided"}
    return raw.rename(columns=names).assign(kind="code", is_listed=raw["source"].notna())


def checks_of(
    how: pd.Series, unchecked: Sequence[bool], codes: Sequence[Mapping[str, Any]], times: Times | None = None
) -> Checks:
    """`how` says how each text came to be coded, if it did."""
    is_drawn, is_late = ((how == way).to_numpy(bool) for way in (DRAWN, LATE))
    by_keywords = np.array([code.get("only_keywords", False) for code in codes], bool)
    return Checks(how.notna().to_numpy(), is_drawn, is_late, np.array(unchecked, bool), by_keywords, times)


def count_codes(
    people: People, raw: pd.DataFrame, checks: Checks, codes: Sequence[Mapping[str, Any]]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table `code_counts` and its metadata, where nothing else is to be counted."""
    tabulator = Tabulator(gather(people, [code_facts(raw)], checks))
    return code_counts(tabulator, tabulate(tabulator), codes), describe_checks(tabulator)


def describe_checks(tabulator: Tabulator) -> dict[str, Any]:
    """`drawn` and `unfinished` are numbers of people, and `picked` and `uncoded` of texts."""
    facts, sample = tabulator.facts, tabulator.sample
    in_base, codes = facts.people.of_text >= 0, facts.by_kind["code"]
    in_sample = np.append(sample.people, False)[facts.people.of_text]
    return {
        "drawn": sample.drawn,
        "unfinished": sample.unfinished,
        "is_outdated": sample.is_outdated,
        "picked": int(np.sum(facts.checks.is_coded & in_base & ~in_sample)),
        "is_whole": bool(in_base.any() and facts.checks.is_coded[in_base].all()),
        "uncoded": int(in_base.sum() - codes["row"][codes["is_listed"]].nunique()),
    }
