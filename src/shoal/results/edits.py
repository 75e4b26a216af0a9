"""Decide which of a folder's edits are for a run."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.artefacts.edits import read_edits
from shoal.artefacts.encodings import read_encodings
from shoal.artefacts.grouping import read_grouping
from shoal.artefacts.layout import EDITS
from shoal.artefacts.tables import read_table
from shoal.artefacts.tokens import read_tokens, read_vocabulary
from shoal.errors import ShoalError
from shoal.progress import say
from shoal.results.result import Result, Results
from shoal.settings.models import Run, Settings
from shoal.topics.clustered import Clustered
from shoal.topics.edits import Corrections, Edits
from shoal.topics.grouping import Grouping


def check_edits(path: Path, settings: Settings) -> Edits:
    edits = read_edits(path)
    if edits.uses_ids and not edits.run and len(settings.runs) > 1:
        raise ShoalError(
            f'{path} has ids, and each run has its own. Add a line "run: NAME", with one of {", ".join(settings.runs)}.'
        )
    return edits


def check_replacement(old: Results, settings: Settings, previous: Result | None) -> None:
    """A result's edits outlive it, and so may the belief that its page is safe to send."""
    if previous and previous.of.edits.resolve() != old.edits.resolve():
        edits, grouping = read_edits(old.edits), read_grouping(previous.path("grouping"))
        if grouping.cluster_mark in edits.ids and (beyond := edits.ids_beyond(grouping)):
            raise ShoalError(
                f"{old.edits} edits {', '.join(beyond)}, which --previous does not have, so this fit could give the "
                f"id to something else. Use --previous {old.paths.root}, or take those edits out."
            )
    before, now = old.settings.report, settings.report
    if before.mask > now.mask or before.quotes < now.quotes:
        say("The report that this replaces had --mask or --no-quotes. The new one shows more.")


def read_corrections(path: Path, settings: Settings, run: str, grouping: Grouping) -> Corrections:
    """The texts to set aside hold for every run, and the ids for one."""
    edits = check_edits(path, settings)
    if edits.run not in ("", run):
        corrections = Corrections(edits.without_ids(), grouping)
        if edits.uses_ids and edits.run not in settings.runs:
            corrections.unapplied.append(f'No edit of a cluster or theme is made: there is no run "{edits.run}".')
        return corrections
    if edits.uses_ids and not edits.ids:
        say(f'{path.name} does not say which fit its ids belong to. If it is this one, write "ids: {grouping.ids}".')
    return Corrections(edits, grouping)


def tell_unapplied(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        say(f"{EDITS}: {sentence}")


def read_clustered(run: Run, paths: Callable[[str, str], Path], name: str) -> Clustered:
    return Clustered(
        read_table(paths("raw_assignments", name)),
        read_vocabulary(paths("vocabulary", run.corpus)),
        read_tokens(paths("tokens", run.corpus)),
        read_encodings(paths("encodings", run.encoding)) if run.encoding else None,
    )


def read_sample(text_vectors: Path, mapped: int) -> tuple[Ints, Ints, Floats | None]:
    """The rows of a run's sample, the first `mapped` of them, and the method's vectors for those if it has any."""
    sample = read_table(text_vectors)
    rows, vectors = sample["row"].to_numpy(), sample["vector"][:mapped]
    return rows, rows[:mapped], None if vectors.null_count else np.array(vectors.to_pylist())
