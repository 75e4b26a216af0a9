"""Mentions under the user's edits: how many texts mention each cluster and theme, in what tone, and in what words."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Floats, Ints
from shoal.topics.corrections import Edited
from shoal.topics.settings import TONES

QUOTED = 3  # for each reason
CURT, GLANCE = 30, 120  # characters. A shorter or a longer mention is quoted less readily.


def edit_mentions(
    raw: pd.DataFrame, merged_into: Mapping[int, int], theme_of: Mapping[int, int], counted: Ints
) -> pd.DataFrame:
    """Without the texts that are not `counted` and the clusters with no theme. Merged clusters are mentioned once."""
    clusters = raw["cluster"].replace(merged_into) if merged_into else raw["cluster"]
    mentions = raw.assign(cluster=clusters, theme=clusters.map(theme_of))
    mentions = mentions[mentions["theme"].notna() & (counted[raw["row"].to_numpy(int)] >= 0)]
    return (mentions.drop_duplicates(["row", "cluster"]) if merged_into else mentions).astype({"theme": int})


def tally(mentions: pd.DataFrame, edited: Edited) -> Iterator[dict[str, Any]]:
    """Texts are counted, so one that praises a theme twice counts once, and one may praise it and complain too."""
    quotations = _quotations(mentions, edited)
    subsets = {"mentions": mentions} | {tone: mentions[mentions["tone"] == tone] for tone in TONES}
    for kind in ("theme", "cluster"):
        counts = {name: some.drop_duplicates(["row", kind])[kind].value_counts() for name, some in subsets.items()}
        for group, row in pd.DataFrame(counts).fillna(0).astype(int).sort_index().iterrows():
            yield {"kind": kind, "id": group, **row, "quotations": quotations.get(group, []) * (kind == "cluster")}


def _quotations(mentions: pd.DataFrame, edited: Edited) -> Mapping[Any, list[dict[str, str]]]:
    """For each cluster: its typical texts that are about it only in part, and the best for each other reason."""
    rows, traits, found = mentions["row"].to_numpy(), edited.described.traits, dict[Any, list[dict[str, str]]]()
    clusters, spans = mentions["cluster"].to_numpy(), mentions[["cleaned_start", "cleaned_end"]].to_numpy()
    is_own, typical = edited.placed.counted[rows] == clusters, 1 - traits.remoteness[rows]
    length = np.maximum(spans[:, 1] - spans[:, 0], 1)
    merit = np.where(is_own, typical, mentions["likeness"]) * np.minimum(GLANCE / length, length / CURT).clip(0, 1)

    def add(why: str, wanted: Bools, order: Floats, most: int) -> None:
        places = np.flatnonzero(wanted)[np.argsort(-order[wanted], kind="stable")]
        ranked = pd.DataFrame({"cluster": clusters[places], "copy": traits.copy[rows[places]]}, places)
        for place in ranked.drop_duplicates().groupby("cluster").head(most).index:
            text, (start, end) = edited.assignments["cleaned"][rows[place]].as_py(), spans[place]
            if why != "typical" or text[start:end] != text:
                pieces = {"before": text[:start], "words": text[start:end], "after": text[end:]}
                found.setdefault(clusters[place], []).append({"why": why, **pieces})

    add("typical", is_own, typical, max((len(one.examples) for one in edited.clusters), default=0))
    add("also", ~is_own, merit, QUOTED)
    for tone, sign in (("negative", -1), ("positive", 1)):
        add(tone, np.asarray(mentions["tone"] == tone), merit * sign * mentions["lean"].to_numpy(), QUOTED)
    return found
