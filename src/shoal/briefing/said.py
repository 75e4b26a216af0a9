"""Read a run's mentions and points, with the user's edits applied."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shoal.briefing.written_names import read_written
from shoal.edits.apply import describe_entry, find_texts
from shoal.edits.edited_run import Edited
from shoal.edits.keys import keys_in
from shoal.edits.mentions import edit_mentions, whole_mentions
from shoal.edits.points import edit_points
from shoal.edits.tones import correct_tones
from shoal.settings.models import Run
from shoal.store.layout import Paths, path_if_stored
from shoal.store.schemas import SCHEMAS
from shoal.store.tables import read_about, read_table


@dataclass(frozen=True)
class Said:
    """What a run's texts say: their mentions and their points."""

    mentions: pd.DataFrame
    has_tone: bool
    points: pd.DataFrame  # without their counts
    point_texts: pd.DataFrame


def read_mentions_and_points(run: Run, paths: Paths, name: str, edited: Edited) -> Said:
    """Read a run's mentions and points, and apply the edits to them.

    If the mention stage has not run, each text mentions only its own cluster and makes no point.
    """
    raw, corrections = edited.assignments, edited.corrections
    path = path_if_stored(paths, "raw_mentions", name)
    mentions = read_table(path).to_pandas() if path else whole_mentions(raw)
    has_tone = bool(path and read_about(path))
    if tones := _given_tones(edited, has_tone):
        from shoal.store.encodings import read_encodings

        mentions = correct_tones(
            mentions, tones, read_encodings(paths("encodings", run.encoding)) if run.encoding else None
        )
    mentions = edit_mentions(mentions, raw, corrections, edited.placed, edited.theme_of)

    points, texts = (
        (read_table(path) if (path := path_if_stored(paths, table, name)) else SCHEMAS[table].empty_table()).to_pandas()
        for table in ("raw_points", "raw_point_texts")
    )
    reworded = {row["id"]: row["name"] for row in read_written(paths, name) if row["kind"] == "point"}
    points["wording"] = points["wording"].mask(
        points["point"].isin(reworded) & points["wording"].notna(), points["point"].map(reworded)
    )
    return Said(mentions, has_tone, *edit_points(points, texts, corrections, edited.placed.counted, tones))


def _given_tones(edited: Edited, has_tone: bool) -> dict[int, str]:
    """The tones that the edits give to texts, by row. An edit that cannot apply is added to `unapplied`."""
    entries, unapplied = edited.corrections.edits.tones, edited.corrections.unapplied
    if not entries:
        return {}
    if not has_tone:
        unapplied.append("No text is given a tone, as this run has read none. Run it with --tone.")
        return {}
    texts = edited.assignments
    tones = {key: entry.tone for entry in entries for key in keys_in(entry.text)}
    keys = list(tones)
    key_of = find_texts(keys, texts["text"], texts["cleaned"])
    matched_keys = {keys[place] for place in np.unique(key_of[key_of >= 0]).tolist()}
    for absent in (entry for entry in entries if matched_keys.isdisjoint(keys_in(entry.text))):
        unapplied.append(f"{describe_entry(absent.text)} is not made {absent.tone}: no row has exactly this text.")
    return {row: tones[keys[key_of[row]]] for row in np.flatnonzero(key_of >= 0).tolist()}
