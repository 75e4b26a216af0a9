"""Turn a run's clusters into a codebook."""

from collections.abc import Sequence
from pathlib import Path

from shoal.briefing.edited import read_corrections, read_edited, tell_unapplied
from shoal.coding.codebook import LONGEST_NAME, MOST_CODES, SEPARATOR, code_key
from shoal.coding.codebook_file import write_codebook
from shoal.errors import ShoalError
from shoal.run.result import Result
from shoal.store.grouping import read_grouping

EXAMPLES, KEYWORDS = 4, 6


def write_first_codebook(result: Result, out: Path) -> int:
    """Under the edits as they are now."""
    if out.exists():
        raise ShoalError(f"{out} exists, and may hold your work. Choose another file.")
    settings, grouping = result.of.settings, read_grouping(result.path("grouping"))
    corrections = read_corrections(result.of.edits, settings, result.name, grouping)
    tell_unapplied(corrections.unapplied)
    edited = read_edited(settings, result.of.path, result.name, corrections)
    themes, entries = {one.theme: one.name for one in edited.themes}, dict[str, dict[str, object]]()
    for one in sorted((one for one in edited.clusters if one.cluster in edited.theme_of), key=lambda one: -one.size):
        name = one.name.replace(SEPARATOR, ",")[: LONGEST_NAME - 10]
        name += f" ({one.cluster})" * (code_key(name) in ("", *entries))
        entries[code_key(name)] = code_for(name, one.keywords, themes[edited.theme_of[one.cluster]], one.examples)
    if len(entries) > MOST_CODES:
        raise ShoalError(f"There are {len(entries):,} clusters, and a codebook may have {MOST_CODES}. Ask for fewer.")
    write_codebook(list(entries.values()), out)
    return len(entries)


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
