"""Turn a run's clusters, or its points, into a codebook."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shoal.briefing.edited import read_corrections, read_edited, tell_unapplied
from shoal.briefing.said import read_mentions_and_points
from shoal.coding.codebook import LONGEST_NAME, MAX_CODES, SEPARATOR, code_key
from shoal.coding.codebook_file import write_codebook
from shoal.edits.edited_run import Edited
from shoal.errors import ShoalError
from shoal.run.result import Result
from shoal.store.grouping import read_grouping
from shoal.topics.distinct import spread
from shoal.topics.naming.general import is_other

EXAMPLES_PER_CODE = 4
KEYWORDS_PER_CODE = 6

CodeDraft = tuple[int, str, Sequence[str], int, Sequence[str]]  # an id, a name, keywords, a cluster and examples


def write_first_codebook(result: Result, out: Path, of_points: bool = False) -> int:
    """Write a code for each cluster or point, under the present edits. Returns the number of codes."""
    if out.exists():
        raise ShoalError(f"{out} exists, and may hold your work. Choose another file.")
    settings, grouping = result.of.settings, read_grouping(result.path("grouping"))
    corrections = read_corrections(result.of.edits, settings, result.name, grouping)
    tell_unapplied(corrections.unapplied)
    edited = read_edited(settings, result.of.path, result.name, corrections)
    themes = {theme.theme: theme.name for theme in edited.themes}
    entries: dict[str, dict[str, object]] = {}
    for number, name, keywords, cluster, examples in _points(result, edited) if of_points else _clusters(edited):
        name = name.replace(SEPARATOR, ",")[: LONGEST_NAME - 10]
        if code_key(name) in ("", *entries):
            name += f" ({number})"
        entries[code_key(name)] = codebook_entry(name, keywords, themes[edited.theme_of[cluster]], examples)
    if not entries:
        raise ShoalError(f"There are no {'points' if of_points else 'clusters with a subject'} to make codes of.")
    if len(entries) > MAX_CODES:
        raise ShoalError(f"There are {len(entries):,} clusters, and a codebook may have {MAX_CODES}. Ask for fewer.")
    write_codebook(list(entries.values()), out)
    return len(entries)


def _clusters(edited: Edited) -> Iterator[CodeDraft]:
    """A draft code for each cluster that has a subject, largest first."""
    for cluster in sorted(edited.clusters, key=lambda cluster: -cluster.size):
        if cluster.cluster in edited.theme_of and not is_other(cluster.name):
            yield cluster.cluster, cluster.name, cluster.keywords, cluster.cluster, cluster.examples


def _points(result: Result, edited: Edited) -> Iterator[CodeDraft]:
    """A draft code for each of the most frequent points."""
    said = read_mentions_and_points(result.settings, result.of.path, result.name, edited)
    points, texts = said.points.set_index("point").to_dict("index"), said.point_texts
    for point in texts["point"].value_counts().index[:MAX_CODES].tolist():
        rows = spread(texts["row"][texts["point"] == point].to_numpy(), EXAMPLES_PER_CODE)
        examples = edited.assignments["cleaned"].take(rows).to_pylist()
        yield point, points[point]["wording"], (), points[point]["cluster"], list(filter(None, examples))


def codebook_entry(name: str, keywords: Sequence[str], theme: str, examples: Sequence[str]) -> dict[str, object]:
    """A codebook entry for a cluster. Its keywords go in the description, since as rules they would catch too much."""
    lines = [" ".join(text.split()) for text in examples[:EXAMPLES_PER_CODE]]
    return {
        "name": name,
        "description": ", ".join(keywords[:KEYWORDS_PER_CODE]),
        "theme": theme,
        "examples": lines,
        "keywords": [],
    }
