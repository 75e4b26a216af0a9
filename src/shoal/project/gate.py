"""Decide whether a refresh is good enough to become a version."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shoal.errors import ShoalError
from shoal.formats import read_json
from shoal.run.result import Results, open_results
from shoal.run.versions import Version
from shoal.settings.models import Gate, Settings
from shoal.store.layout import Layout

if TYPE_CHECKING:
    import pyarrow as pa

    from shoal.counting.turnover import Turnover

SCORES = ("nmi", "ari", "acc", "silhouette", "coherence")
MAX_WINDOW_DROP = 0.5  # the share of its texts that a moving window may lose, unless max_input_drop is higher
MIN_WITHOUT_COLUMN = 20  # texts. A feed's few new records may all leave out an empty field.


class HeldBackError(ShoalError):
    """The refresh would have recorded a version that is worse than the last."""


def score_rows(runs: Mapping[str, Any]) -> list[dict[str, Any]]:
    """For each run of a metrics.json, its number of clusters and the scores that the gate watches."""
    return [
        {"run": run} | {key: metrics[key] for key in ("clusters", *SCORES) if key in metrics}
        for run, metrics in runs.items()
    ]


def objections(root: Path, followed: Sequence[Version], now: Layout, settings: Settings) -> Iterator[str]:
    """The reasons to hold a refresh back.

    Its texts are compared with those of each version that it follows, and its scores with the latest version's.
    """
    from shoal.counting.turnover import find_turnover
    from shoal.store.tables import count_rows, read_table

    for version in followed:
        earlier = open_results(root, version.name)
        for corpus in (corpus for corpus in settings.active if corpus in earlier.settings.active):
            texts = _meant_to_stay(earlier, now, corpus)
            turnover = find_turnover(texts, read_table(now("texts", corpus)))
            since = "" if version == followed[0] else f"since {version.name}, "
            yield from (since + reason for reason in lost_texts(corpus, len(texts), turnover, settings.refresh.gate))
            if version == followed[0] and _window_moved(earlier, now, settings, corpus):
                count_before, count_now = (
                    count_rows(table) for table in (earlier.path("texts", corpus), now("texts", corpus))
                )
                yield from emptied_window(corpus, count_before, count_now, settings.refresh.gate)
        if version == followed[0]:
            yield from missing_columns(earlier, now, settings)
            yield from fallen_scores(earlier.metrics(), read_json(now.metrics), settings.refresh.gate)


def missing_columns(then: Results, now: Layout, settings: Settings) -> Iterator[str]:
    """Object if new texts come from a file without a column that the counts use, as when an export renames it.

    Once a version has such texts, the column is known to be optional.
    """
    from shoal.corpora.files.columns import find_extra_columns
    from shoal.store.tables import read_cells

    describe = settings.describe
    for corpus in set(settings.own_corpora) & set(then.settings.active):
        notes, earlier_columns = read_json(now("notes", corpus)), read_json(then.path("notes", corpus))["columns"]
        used = find_extra_columns([*describe.by, *filter(None, [describe.rating])], notes)
        for name in (name for name in used if name in earlier_columns):
            before, after = (read_cells(path("columns", corpus), name).null_count for path in (then.path, now))
            if settings.refresh.gate.max_input_drop is not None and before < MIN_WITHOUT_COLUMN <= after - before:
                yield f'{after - before:,} new texts are from a file with no column "{name}"'


def _window_moved(then: Results, now: Layout, settings: Settings, corpus: str) -> bool:
    """Whether a corpus's window has moved with its dates, and not because the user changed its length."""
    starts = {read_json(notes).get("window_start") for notes in (then.path("notes", corpus), now("notes", corpus))}
    return len(starts) > 1 and settings.corpora[corpus].source.window == then.settings.corpora[corpus].source.window


def _meant_to_stay(then: Results, now: Layout, corpus: str) -> "pa.Table":
    """A version's texts, without those that the window has since passed."""
    import numpy as np

    from shoal.corpora.window import is_within
    from shoal.store.tables import read_table

    texts = read_table(then.path("texts", corpus))
    if start := read_json(now("notes", corpus)).get("window_start"):
        return texts.filter(is_within(read_table(then.path("columns", corpus), ["time"])["time"], np.datetime64(start)))
    return texts


def hold_back(reasons: Sequence[str], latest: str, page: Path) -> None:
    """Raise `HeldBackError` if there is any reason to."""
    if reasons:
        has_lost_texts = "max_input_drop" in str(reasons)
        advice = f" To get a file of {latest} back, delete any copy and run `shoal pull`." if has_lost_texts else ""
        raise HeldBackError(
            f"The gate held this refresh back, so {latest} is still the latest version: {'; '.join(reasons)}. "
            f"Its report is {page}.{advice} To accept it as it is, run `shoal run --force`."
        )


def lost_texts(corpus: str, was: int, turnover: "Turnover", gate: Gate) -> Iterator[str]:
    """Object if more of a corpus's texts went than the gate allows, however many came."""
    if gate.max_input_drop is not None and turnover.went > was * gate.max_input_drop:
        now = was - turnover.went + turnover.came
        what = f"shrank from {was:,} to {now:,} texts" if now < was else f"lost some of its {was:,} texts"
        yield f"{corpus} {what}: {turnover} (max_input_drop is {gate.max_input_drop})"


def emptied_window(corpus: str, was: int, now: int, gate: Gate) -> Iterator[str]:
    """Object if a window that moved is suddenly far emptier, as wrong dates may have moved it."""
    if gate.max_input_drop is not None and now < was * (1 - max(gate.max_input_drop, MAX_WINDOW_DROP)):
        yield f"the window of {corpus} moved, and now holds {now:,} texts where it held {was:,}. Check the newest dates"


def fallen_scores(before: Mapping[str, Any], after: Mapping[str, Any], gate: Gate) -> Iterator[str]:
    """Object to each score that fell too far between two metrics.json, over the runs that both have."""
    for name, run in after["runs"].items():
        earlier = before["runs"].get(name, {})
        for score in (score for score in SCORES if score in run and score in earlier):
            if gate.max_score_drop is not None and run[score] < earlier[score] - gate.max_score_drop:
                yield (
                    f"{score} of {name} fell from {earlier[score]:.3f} to {run[score]:.3f} "
                    f"(max_score_drop is {gate.max_score_drop})"
                )
