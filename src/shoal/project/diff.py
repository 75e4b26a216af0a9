"""The differences between two versions, or two result folders."""

from collections.abc import Iterator, Mapping
from typing import Any

from shoal.artefacts.tables import read_about
from shoal.project.result import Results
from shoal.topics.changes import find_changes


def describe_differences(before: Results, after: Results) -> dict[str, list[str]]:
    """Lines for people to read, by heading. A heading with nothing under it is left out."""
    sections = {
        "Settings": list(_changed(before.settings.model_dump(mode="json"), after.settings.model_dump(mode="json"))),
        "Scores and counts": list(_changed(before.metrics(), after.metrics())),
    }
    for name in (name for name in after.settings.runs if name in before.settings.runs):
        old, new = before.run(name), after.run(name)
        before_table, after_table = old.table("assignments"), new.table("assignments")
        lines = [str(change) for change in find_changes(before_table, after_table, old.names() | new.names())]
        if not any(read_about(result.path("changes")) for result in (old, new)) and not before_table.equals(
            after_table
        ):
            lines = ["Neither was started from an earlier result, so their cluster ids are unrelated."]
        sections[f"Clusters of {name}"] = lines
    return {heading: lines for heading, lines in sections.items() if lines}


def _changed(before: Any, after: Any, path: str = "") -> Iterator[str]:
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        for key in {**before, **after}:
            yield from _changed(before.get(key), after.get(key), f"{path}.{key}" if path else key)
    elif isinstance(before, Mapping) or isinstance(after, Mapping):
        yield f"{path}: {'added' if before is None else 'removed'}"
    elif before != after:
        yield f"{path}: {before} -> {after}"
