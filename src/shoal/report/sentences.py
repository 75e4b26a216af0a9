"""What became of the input, in words."""

from markupsafe import escape

from shoal.report.budget import how_many_fit, shorten
from shoal.report.content import CorpusSummary, RunResult
from shoal.report.summaries import found_clusters

LONGEST_NOTE = 500  # characters
MARKUP = 20  # bytes round a note


def counted(number: int, one: str, many: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:,} {many or one + 's'}"


def overview(corpus: CorpusSummary, run: RunResult) -> str:
    clusters = found_clusters(run)
    clustered = int(clusters["size"].sum())
    found = counted(len(clusters), "cluster")
    if clustered == corpus.texts:
        return f"{counted(clustered, 'text')} in {found}."
    return (
        f"{clustered:,} of {counted(corpus.texts, 'text')} in {found}. The other {corpus.texts - clustered:,} had "
        "nothing to go on: no words, or only very common or very rare ones."
    )


def reading_notes(corpus: CorpusSummary, budget: int) -> list[str]:
    """What was skipped and why, the commonest reason first, and then the reader's remarks."""
    reasons = sorted(corpus.skipped.items(), key=lambda item: (-item[1], item[0]))
    skipped = [f"{counted(rows, 'row')} skipped: {reason}" for reason, rows in reasons if rows]
    notes = [shorten(note, LONGEST_NOTE) for note in (*skipped, *corpus.remarks)]
    fitting = how_many_fit((len(escape(note).encode(errors="replace")) + MARKUP for note in notes), budget)
    return notes if fitting == len(notes) else [*notes[:fitting], f"… and {len(notes) - fitting:,} more."]
