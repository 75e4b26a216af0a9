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
    """A setting or a figure. A section that came or went has None on its other side."""

    key: str
    before: Any
    after: Any

    def __str__(self) -> str:
        if isinstance(self.before, Mapping) or isinstance(self.after, Mapping):
            return f"{self.key}: {'added' if self.before is None else 'removed'}"
        return f"{self.key}: {self.before} -> {self.after}"


@dataclass(frozen=True)
class CodeChange:
    name: str
    formerly: str | None
    before: int | None
    after: int | None
    trend: str | None = None  # grew or shrank, if its share did by more than chance explains
    share_before: float | None = None
    share_after: float | None = None
    standings: tuple[str, str] = ("", "")  # what follows each count: its range if it is an estimate, or "unchecked"

    def __str__(self) -> str:
        if self.before is None:
            return f"{self.name} is new: {self.after:,}{self.standings[1]}"
        if self.after is None:
            return f"{self.name} is gone: it had {self.before:,}{self.standings[0]}"
        name = " ".join(filter(None, [self.name, self.formerly and f"(was {self.formerly})", self.trend]))
        counts = f"{self.before:,}{self.standings[0]} -> {self.after:,}{self.standings[1]}"
        return f"{name}: {self.share_before:.1%} -> {self.share_after:.1%}; {counts}"


def differences(before: Results, after: Results) -> dict[str, Any]:
    """A run's `clusters` are None if the two do not come from one first fit."""
    runs = {}
    for name in (name for name in after.settings.runs if name in before.settings.runs):
        old, new, clusters, wordings = before.run(name), after.run(name), None, []
        if len({read_grouping(result.path("grouping")).cluster_numbering for result in (old, new)}) == 1:
            tables = (result.table("assignments") for result in (old, new))
            counted, counted_now = (table[table["aside"].isna()] for table in tables)
            clusters = find_changes(counted, counted_now, old.names() | new.names(), _texts_each(new))
            wordings = list(find_rewordings(old, new))
        runs[name] = {"codes": list(_code_changes(old, new)), "clusters": clusters, "wordings": wordings}
    return {
        "settings": list(_changed(before.settings.model_dump(mode="json"), after.settings.model_dump(mode="json"))),
        "texts": dict(_turnover(before, after)),
        "metrics": list(_changed(before.metrics(), after.metrics())),
        "runs": runs,
    }


def describe_differences(before: Results, after: Results) -> dict[str, list[str]]:
    """Lines for people to read, by heading. A heading with nothing under it is left out."""
    found = differences(before, after)
    sections = {
        "Settings": found["settings"],
        "Texts": [f"{corpus}: {one}" for corpus, one in found["texts"].items() if one.came or one.went],
        "Scores and counts": found["metrics"],
    }
    for name, run in found["runs"].items():
        unrelated = ["They do not come from one first fit, so their cluster ids are unrelated."]
        sections |= {
            f"Codes of {name}": run["codes"],
            f"Clusters of {name}": unrelated if run["clusters"] is None else run["clusters"],
            f"Names and points of {name}": run["wordings"],
        }
    return {heading: list(map(str, lines)) for heading, lines in sections.items() if lines}


def _code_changes(before: Result, after: Result) -> Iterator[CodeChange]:
    """A new name is an old code if it says so under `formerly`, or if the two have much the same texts."""
    (counts_before, texts_before, _), (counts, texts, formerly) = map(_read_codes, (before, after))
    comparison = _comparison(before, after, len(counts)) if counts and counts_before else None
    gone = [name for name in counts_before if name not in counts]
    for name, count in counts.items():
        old = name if name in counts_before else None
        for other in gone if old is None else ():
            shared, either = texts[name] & texts_before[other], texts[name] | texts_before[other]
            if code_key(other) in map(code_key, [name, *formerly[name]]) or len(shared) > len(either) / 2:
                gone.remove(old := other)
                break
        if old is None or comparison is None:
            yield CodeChange(name, None, None, count, standings=("", _standing(after, name)))
            continue
        shares = _share(before, old, counts_before[old]), _share(after, name, count)
        trend = comparison.trend(shares[0] * comparison.before, shares[1] * comparison.after)
        if _overlap(_range(before, old) / max(comparison.before, 1), _range(after, name) / max(comparison.after, 1)):
            trend = None
        standings = _standing(before, old), _standing(after, name)
        if trend or (old, counts_before[old]) != (name, count):
            yield CodeChange(name, None if old == name else old, counts_before[old], count, trend, *shares, standings)
    yield from (
        CodeChange(name, None, counts_before[name], None, standings=(_standing(before, name), "")) for name in gone
    )


def _comparison(before: Result, after: Result, codes: int) -> Comparison:
    """Of people. Those who came or went are at most as many as the texts that did, and weights add to chance."""
    texts = (result.table("assignments") for result in (before, after))
    effective = read_about(after.path("themes")).get("effective") or _people(after) or 1
    return Comparison(_people(before), _people(after), differing(*texts) * _people(after) / effective, codes)


def _people(result: Result) -> int:
    """In format 1, texts were counted."""
    about = read_about(result.path("themes"))
    return int(about.get("people", about["base"]))


def _texts_each(result: Result) -> float:
    return float(read_about(result.path("themes"))["base"] / max(_people(result), 1))


def _share(result: Result, code: str, count: int) -> float:
    """As the result's own page has it."""
    counts = result.table("code_counts").set_index("code")
    return float(counts["share"].fillna(0)[code]) if "share" in counts else count / max(_people(result), 1)


def _range(result: Result, code: str) -> Floats:
    """NaN if it is unchecked."""
    return np.asarray(result.table("code_counts").set_index("code")[["low", "high"]].loc[code], float)


def _overlap(one: Floats, other: Floats) -> bool:
    return bool(one[0] <= other[1] and other[0] <= one[1])


def _standing(result: Result, code: str) -> str:
    low, high = _range(result, code)
    return "" if low == high else f" (estimated: {low:,.0f} to {high:,.0f})" if low < high else " (unchecked)"


def _read_codes(result: Result) -> tuple[dict[str, int], dict[str, set[str]], dict[str, list[str]]]:
    """By name: each code's count, its texts, and its former names."""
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
    for corpus in (corpus for corpus in after.settings.active if corpus in before.settings.active):
        yield corpus, find_turnover(*(read_table(each.path("texts", corpus)) for each in (before, after)))


def _changed(before: Any, after: Any, path: str = "") -> Iterator[Changed]:
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        for key in {**before, **after}:
            yield from _changed(before.get(key), after.get(key), f"{path}.{key}" if path else key)
    elif before != after:
        yield Changed(path, before, after)
