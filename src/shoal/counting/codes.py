"""Turn the tables of codes into facts and counts, for the pipeline, `Coder` and `shoal review` alike."""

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
    """Which texts are in the base, once the non-answers that people coded are added to those `counted`.

    A text such as "Nothing" that `is_left_out` joins the base if a person gave a code to one with the same wording.
    """
    rows = raw["row"][raw["source"] == "person"].to_numpy(int)
    return np.asarray(counted | (is_left_out & np.isin(wordings, wordings[rows[is_left_out[rows]]])))


def code_facts(raw: pd.DataFrame) -> pd.DataFrame:
    """Turn the table of raw codes, which may have a `tone` column, into facts."""
    names = {"probability": "chance", "predicted": "is_predicted", "decided": "is_decided"}
    return raw.rename(columns=names).assign(kind="code", is_listed=raw["source"].notna())


def checks_of(
    how: pd.Series, unchecked: Sequence[bool], codes: Sequence[Mapping[str, Any]], times: Times | None = None
) -> Checks:
    """Build the `Checks` of a corpus. `how` has the way each text was chosen for coding, or null if it is uncoded."""
    is_drawn, is_late = ((how == way).to_numpy(bool) for way in (DRAWN, LATE))
    by_keywords = np.array([code.get("only_keywords", False) for code in codes], bool)
    return Checks(how.notna().to_numpy(), is_drawn, is_late, np.array(unchecked, bool), by_keywords, times)


def count_codes(
    people: People, raw: pd.DataFrame, checks: Checks, codes: Sequence[Mapping[str, Any]]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Count the codes alone, with no clusters. Returns the table `code_counts` and its metadata."""
    tabulator = Tabulator(gather(people, [code_facts(raw)], checks))
    return code_counts(tabulator, tabulate(tabulator), codes), describe_checks(tabulator)


def describe_checks(tabulator: Tabulator) -> dict[str, Any]:
    """Summarise how the codes were checked, for the metadata of `code_counts`.

    `drawn` and `unfinished` are numbers of people. `picked` and `uncoded` are numbers of texts.
    """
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
