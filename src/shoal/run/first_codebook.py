"""Turn a run's clusters, or its points, into a codebook."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shoal.briefing.edited import read_corrections, read_edited, tell_unapplied
from shoal.briefing.said import read_said
from shoal.coding.codebook import LONGEST_NAME, MAX_CODES, SEPARATOR, code_key
from shoal.coding.codebook_file import write_codebook
from shoal.edits.edited_run import Edited
from shoal.errors import ShoalError
from shoal.run.result import Result
from shoal.store.grouping import read_grouping
from shoal.topics.distinct import spread
from shoal.topics.naming.general import is_other

EXAMPLES, KEYWORDS = 4, 6

Draft = tuple[int, str, Sequence[str], int, Sequence[str]]  # an id, a name, keywords, a cluster and examples


def write_first_codebook(result: Result, out: Path, of_points: bool = False) -> int:
    """Under the edits as they are now."""
    if out.exists():
        raise ShoalError(f"{out} exists, and may hold your work. Choose another file.")
    settings, grouping = result.of.settings, read_grouping(result.path("grouping"))
    corrections = read_corrections(result.of.edits, settings, result.name, grouping)
    tell_unapplied(corrections.unapplied)
    edited = read_edited(settings, result.of.path, result.name, corrections)
    themes, entries = {one.theme: one.name for one in edited.themes}, dict[str, dict[str, object]]()
    for number, name, keywords, cluster, examples in _points(result, edited) if of_points else _clusters(edited):
        name = name.replace(SEPARATOR, ",")[: LONGEST_NAME - 10]
        name += f" ({number})" * (code_key(name) in ("", *entries))
        entries[code_key(name)] = code_for(name, keywords, themes[edited.theme_of[cluster]], examples)
    if not entries:
        raise ShoalError(f"There are no {'points' if of_points else 'clusters with a subject'} to make codes of.")
    if len(entries) > MAX_CODES:
        raise ShoalError(f"There are {len(entries):,} clusters, and a codebook may have {MAX_CODES}. Ask for fewer.")
    write_codebook(list(entries.values()), out)
    return len(entries)


def _clusters(edited: Edited) -> Iterator[Draft]:
    for one in sorted(edited.clusters, key=lambda one: -one.size):
        if one.cluster in edited.theme_of and not is_other(one.name):
            yield one.cluster, one.name, one.keywords, one.cluster, one.examples


def _points(result: Result, edited: Edited) -> Iterator[Draft]:
    said = read_said(result.settings, result.of.path, result.name, edited)
    points, texts = said.points.set_index("point").to_dict("index"), said.point_texts
    for point in texts["point"].value_counts().index[:MAX_CODES].tolist():
        rows = spread(texts["row"][texts["point"] == point].to_numpy(), EXAMPLES)
        examples = edited.assignments["cleaned"].take(rows).to_pylist()
        yield point, points[point]["wording"], (), points[point]["cluster"], list(filter(None, examples))


def code_for(name: str, keywords: Sequence[str], theme: str, examples: Sequence[str]) -> dict[str, object]:
    """A cluster as an entry. Its keywords go in the description, since as rules they would catch too much."""
    lines = [" ".join(text.split()) for text in examples[:EXAMPLES]]
    return {
        "name": name,
        "description": ", ".join(keywords[:KEYWORDS]),
        "theme": theme,
        "examples": lines,
        "keywords": [],
    }
