"""The differences between two versions, or two result folders."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoal.arrays import Floats
from shoal.coding.codebook import code_key
from shoal.counting.changes import Comparison, differing, find_changes
from shoal.counting.turnover import Turnover, find_turnover
from shoal.run.result import Result, Results
from shoal.run.rewordings import find_rewordings
from shoal.store.grouping import read_grouping
from shoal.store.tables import read_about, read_table


@dataclass(frozen=True)
class Changed:
    """A setting or a metric that differs. A section that was added or removed has None on its other side."""

    key: str
    before: Any
    after: Any

    def __str__(self) -> str:
        if isinstance(self.before, Mapping) or isinstance(self.after, Mapping):
            return f"{self.key}: {'added' if self.before is None else 'removed'}"
        return f"{self.key}: {self.before} -> {self.after}"


@dataclass(frozen=True)
class CodeChange:
    """How one code differs between two results. `before` and `after` are its counts, or None where it is absent."""

    name: str
    formerly: str | None
    before: int | None
    after: int | None
    trend: str | None = None  # grew or shrank, if its share did by more than chance explains
    share_before: float | None = None
    share_after: float | None = None
    standings: tuple[str, str] = ("", "")  # printed after each count: an estimate's range, or "unchecked"

    def __str__(self) -> str:
        if self.before is None:
            return f"{self.name} is new: {self.after:,}{self.standings[1]}"
        if self.after is None:
            return f"{self.name} is gone: it had {self.before:,}{self.standings[0]}"
        name = " ".join(filter(None, [self.name, self.formerly and f"(was {self.formerly})", self.trend]))
        counts = f"{self.before:,}{self.standings[0]} -> {self.after:,}{self.standings[1]}"
        return f"{name}: {self.share_before:.1%} -> {self.share_after:.1%}; {counts}"


def differences(before: Results, after: Results) -> dict[str, Any]:
    """What differs between two results: the settings, texts and metrics, and each run's codes, clusters and names.

    A run's `clusters` are None if the two do not descend from the same first fit, as their ids are then unrelated.
    """
    runs = {}
    for name in (name for name in after.settings.runs if name in before.settings.runs):
        old, new = before.run(name), after.run(name)
        clusters, wordings = None, []
        if len({read_grouping(result.path("grouping")).cluster_numbering for result in (old, new)}) == 1:
            tables = (result.table("assignments") for result in (old, new))
            counted_before, counted_after = (table[table["aside"].isna()] for table in tables)
            clusters = find_changes(counted_before, counted_after, old.names() | new.names(), _texts_per_person(new))
            wordings = list(find_rewordings(old, new))
        runs[name] = {"codes": list(_code_changes(old, new)), "clusters": clusters, "wordings": wordings}
    return {
        "settings": list(_changed(before.settings.model_dump(mode="json"), after.settings.model_dump(mode="json"))),
        "texts": dict(_turnover(before, after)),
        "metrics": list(_changed(before.metrics(), after.metrics())),
        "runs": runs,
    }


def describe_differences(before: Results, after: Results) -> dict[str, list[str]]:
    """The differences as lines for people to read, by heading. A heading with nothing under it is left out."""
    diff = differences(before, after)
    sections = {
        "Settings": diff["settings"],
        "Texts": [
            f"{corpus}: {turnover}" for corpus, turnover in diff["texts"].items() if turnover.came or turnover.went
        ],
        "Scores and counts": diff["metrics"],
    }
    for name, run in diff["runs"].items():
        unrelated = ["They do not come from one first fit, so their cluster ids are unrelated."]
        sections |= {
            f"Codes of {name}": run["codes"],
            f"Clusters of {name}": unrelated if run["clusters"] is None else run["clusters"],
            f"Names and points of {name}": run["wordings"],
        }
    return {heading: list(map(str, lines)) for heading, lines in sections.items() if lines}


def _code_changes(before: Result, after: Result) -> Iterator[CodeChange]:
    """The codes that are new, gone or renamed, or whose counts changed.

    A code counts as renamed if it lists the old name under `formerly`, or if the two share over half of their texts.
    """
    (counts_before, texts_before, _), (counts, texts, formerly) = map(_read_codes, (before, after))
    comparison = _comparison(before, after, len(counts)) if counts and counts_before else None
    gone = [name for name in counts_before if name not in counts]
    for name, count in counts.items():
        old_name = name if name in counts_before else None
        for other in gone if old_name is None else ():
            shared, either = texts[name] & texts_before[other], texts[name] | texts_before[other]
            if code_key(other) in map(code_key, [name, *formerly[name]]) or len(shared) > len(either) / 2:
                old_name = other
                gone.remove(old_name)
                break
        if old_name is None or comparison is None:
            yield CodeChange(name, None, None, count, standings=("", _count_note(after, name)))
            continue
        shares = _share(before, old_name, counts_before[old_name]), _share(after, name, count)
        trend = comparison.trend(shares[0] * comparison.before, shares[1] * comparison.after)
        range_before = _range(before, old_name) / max(comparison.before, 1)
        range_after = _range(after, name) / max(comparison.after, 1)
        if _overlap(range_before, range_after):
            trend = None
        standings = _count_note(before, old_name), _count_note(after, name)
        if trend or (old_name, counts_before[old_name]) != (name, count):
            yield CodeChange(
                name, None if old_name == name else old_name, counts_before[old_name], count, trend, *shares, standings
            )
    yield from (
        CodeChange(name, None, counts_before[name], None, standings=(_count_note(before, name), "")) for name in gone
    )


def _comparison(before: Result, after: Result, codes: int) -> Comparison:
    """The test of whether a code's share of the people changed by more than chance explains.

    The people who came or went are taken to be as many as the texts that did, which is an upper bound. Weights add to
    the variance.
    """
    texts = (result.table("assignments") for result in (before, after))
    effective = read_about(after.path("themes")).get("effective") or _people(after) or 1
    return Comparison(_people(before), _people(after), differing(*texts) * _people(after) / effective, codes)


def _people(result: Result) -> int:
    """The number of people that a result counts. Format 1 counted only texts, so their number stands in."""
    about = read_about(result.path("themes"))
    return int(about.get("people", about["base"]))


def _texts_per_person(result: Result) -> float:
    return float(read_about(result.path("themes"))["base"] / max(_people(result), 1))


def _share(result: Result, code: str, count: int) -> float:
    """A code's share, as the result's own page shows it."""
    counts = result.table("code_counts").set_index("code")
    return float(counts["share"].fillna(0)[code]) if "share" in counts else count / max(_people(result), 1)


def _range(result: Result, code: str) -> Floats:
    """The low and high ends of a code's count. They are NaN if the code is unchecked."""
    return np.asarray(result.table("code_counts").set_index("code")[["low", "high"]].loc[code], float)


def _overlap(one: Floats, other: Floats) -> bool:
    return bool(one[0] <= other[1] and other[0] <= one[1])


def _count_note(result: Result, code: str) -> str:
    """The note that is printed after a code's count: its range if it is an estimate, "unchecked", or nothing."""
    low, high = _range(result, code)
    if low == high:
        return ""
    return f" (estimated: {low:,.0f} to {high:,.0f})" if low < high else " (unchecked)"


def _read_codes(result: Result) -> tuple[dict[str, int], dict[str, set[str]], dict[str, list[str]]]:
    """Three mappings from a code's name: to its count, to its texts, and to its former names."""
    path = result.stored("code_counts")
    if not path or not (about := read_about(path)):
        return {}, {}, {}
    counts, codes = result.table("code_counts").set_index("code")["count"].to_dict(), result.table("codes")
    texts = result.table("assignments")["text"].to_numpy()[codes["row"]]
    return (
        {str(name): count for name, count in counts.items()},
        {str(name): set(texts[codes["code"] == name]) for name in counts},
        {code["name"]: code["formerly"] for code in about["codes"]},
    )


def _turnover(before: Results, after: Results) -> Iterator[tuple[str, Turnover]]:
    """The texts that came and went, for each corpus that both results have."""
    for corpus in (corpus for corpus in after.settings.active if corpus in before.settings.active):
        yield corpus, find_turnover(*(read_table(each.path("texts", corpus)) for each in (before, after)))


def _changed(before: Any, after: Any, path: str = "") -> Iterator[Changed]:
    """The values that differ between two nested mappings, each under its dotted key."""
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        for key in {**before, **after}:
            yield from _changed(before.get(key), after.get(key), f"{path}.{key}" if path else key)
    elif before != after:
        yield Changed(path, before, after)
