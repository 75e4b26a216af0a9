"""The differences between two versions, or two result folders."""

from collections.abc import Iterator, Mapping
from typing import Any

from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.layout import if_stored
from shoal.artefacts.tables import read_about, read_table
from shoal.corpora.files.columns import bare
from shoal.results.result import Result, Results
from shoal.topics.changes import find_changes
from shoal.topics.turnover import find_turnover


def describe_differences(before: Results, after: Results) -> dict[str, list[str]]:
    """Lines for people to read, by heading. A heading with nothing under it is left out."""
    sections = {
        "Settings": list(_changed(before.settings.model_dump(mode="json"), after.settings.model_dump(mode="json"))),
        "Texts": list(_turnover(before, after)),
        "Scores and counts": list(_changed(before.metrics(), after.metrics())),
    }
    for name in (name for name in after.settings.runs if name in before.settings.runs):
        old, new = before.run(name), after.run(name)
        if len({read_grouping(result.path("grouping")).cluster_mark for result in (old, new)}) > 1:
            lines = ["They do not come from one first fit, so their cluster ids are unrelated."]
        else:
            tables = (result.table("assignments") for result in (old, new))
            counted, counted_now = (table[table["aside"].isna()] for table in tables)
            lines = [str(change) for change in find_changes(counted, counted_now, old.names() | new.names())]
        sections[f"Codes of {name}"] = list(_code_changes(old, new))
        sections[f"Clusters of {name}"] = lines
    return {heading: lines for heading, lines in sections.items() if lines}


def _code_changes(before: Result, after: Result) -> Iterator[str]:
    """A new name is an old code if it says so under `formerly`, or if the two have much the same texts."""
    (counts_before, texts_before, _), (counts, texts, formerly) = map(_read_codes, (before, after))
    gone = [name for name in counts_before if name not in counts]
    for name, count in counts.items():
        old = name if name in counts_before else None
        for other in gone if old is None else ():
            shared, either = texts[name] & texts_before[other], texts[name] | texts_before[other]
            if bare(other) in map(bare, [name, *formerly[name]]) or len(shared) > len(either) / 2:
                gone.remove(old := other)
                break
        if old is None:
            yield f"{name} is new: {count:,} texts"
        elif (old, counts_before[old]) != (name, count):
            yield f"{name}{f' (was {old})' * (old != name)}: {counts_before[old]:,} -> {count:,} texts"
    yield from (f"{name} is gone: it had {counts_before[name]:,} texts" for name in gone)


def _read_codes(result: Result) -> tuple[dict[str, int], dict[str, set[str]], dict[str, list[str]]]:
    """By name: each code's count, its texts, and its former names."""
    path = if_stored(lambda artefact, _: result.path(artefact), "code_counts", result.name)
    if not path or not (about := read_about(path)):
        return {}, {}, {}
    counts, codes = result.table("code_counts").set_index("code")["count"].to_dict(), result.table("codes")
    texts = result.table("assignments")["text"].to_numpy()[codes["row"]]
    return (
        {str(name): count for name, count in counts.items()},
        {str(name): set(texts[codes["code"] == name]) for name in counts},
        {code["name"]: code["formerly"] for code in about["codes"]},
    )


def _turnover(before: Results, after: Results) -> Iterator[str]:
    for corpus in (corpus for corpus in after.settings.active if corpus in before.settings.active):
        turnover = find_turnover(*(read_table(each.fetch(each.paths("texts", corpus))) for each in (before, after)))
        if turnover.came or turnover.went:
            yield f"{corpus}: {turnover}"


def _changed(before: Any, after: Any, path: str = "") -> Iterator[str]:
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        for key in {**before, **after}:
            yield from _changed(before.get(key), after.get(key), f"{path}.{key}" if path else key)
    elif isinstance(before, Mapping) or isinstance(after, Mapping):
        yield f"{path}: {'added' if before is None else 'removed'}"
    elif before != after:
        yield f"{path}: {before} -> {after}"
