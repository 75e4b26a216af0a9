"""The differences between two versions, or two result folders."""

from collections.abc import Iterator, Mapping
from typing import Any

from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.tables import read_table
from shoal.results.result import Results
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
        sections[f"Clusters of {name}"] = lines
    return {heading: lines for heading, lines in sections.items() if lines}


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
