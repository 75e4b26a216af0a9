"""The lines of a pack: each thing that it counts, and which of them stand in its ranked lists."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from shoal.counting.counts import ALL, MENTIONS, Group
from shoal.counting.facts import Facts
from shoal.text.verdicts import BLAME, FAULTS, PRAISE
from shoal.text.words import split_words
from shoal.topics.naming.general import GENERAL_PRAISE, NOTHING_TO_IMPROVE, is_other

TO_FIX, PRAISED, RAISED = "to fix", "praised", "raised"  # the ranked lists; the last is for texts with no tone
LIST_OF_TONE = {"negative": TO_FIX, "positive": PRAISED}
EVERYBODY = -1  # the line of the base
SAID_BY_POINTS = 0.75  # If its points hold this share of a cluster's complaints, they stand in the list in its place.
IN_TONE = 0.25  # of those who mention a cluster must complain, or else its complaints are mostly misread praise
CODED = 0.5  # codes for each person
SAME_PEOPLE = 0.5  # Two lines tell one story if this share of the smaller one's people are in the other.


def list_lines(names: Mapping[Group, str], overall: pd.DataFrame, points: pd.DataFrame, has_tone: bool) -> pd.DataFrame:
    """`kind`, `id`, `measure`, `name` and `ranked_in`, by line. `overall` has the counts among all people.

    A list has codes if they lead. Otherwise it has each cluster once: by its points, or by its name.
    """
    lines = overall.loc[(overall["kind"] != ALL) & overall["measure"].isin([MENTIONS, *LIST_OF_TONE])]
    lines = lines[["kind", "id", "measure", "count"]].astype({"id": int})
    lines = lines.assign(name=[names.get(group) for group in zip(lines["kind"], lines["id"], strict=True)])
    lines = lines.dropna(subset="name").reset_index(drop=True)
    counts, ranked = lines.set_index(["kind", "id", "measure"])["count"].to_dict(), {}
    groups = {kind: [group for own, group in names if own == kind] for kind in ("code", "point", "cluster")}
    groups["code"] *= codes_lead(overall)
    if not has_tone:
        kind = next((kind for kind, ids in groups.items() if ids), "cluster")
        ranked = {(kind, group, MENTIONS): RAISED for group in groups[kind] if not is_other(names[kind, group])}
    for tone, which in LIST_OF_TONE.items() if has_tone else ():
        ranked |= {("code", code, tone): which for code in groups["code"] if _can_head(names["code", code], tone)}
        for cluster in groups["cluster"] if not groups["code"] else ():
            own = points["point"][(points["cluster"] == cluster) & (points["tone"] == tone)].tolist()
            in_tone, mentions = (counts.get(("cluster", cluster, measure), 0) for measure in (tone, MENTIONS))
            by_points = sum(counts.get(("point", point, MENTIONS), 0) for point in own)
            is_named = _can_head(names["cluster", cluster], tone) and in_tone >= IN_TONE * mentions
            if is_named and by_points < SAID_BY_POINTS * in_tone:
                ranked["cluster", cluster, tone] = which
            else:
                ranked |= {("point", point, MENTIONS): which for point in own}
    keys = zip(lines["kind"], lines["id"], lines["measure"], strict=True)
    lines = lines.drop(columns="count").assign(ranked_in=pd.Series([ranked.get(key) for key in keys], dtype=object))
    return lines.rename_axis("line")


def codes_lead(overall: pd.DataFrame) -> bool:
    """Whether a codebook takes in enough of what people say to head a report. A few codes would hide the rest."""
    counts = overall[overall["measure"] == MENTIONS].groupby("kind", observed=True)["count"].sum()
    return bool(counts.get("code", 0) >= CODED * counts.get(ALL, 1))


def _can_head(name: str, tone: str) -> bool:
    """ "Friendly staff" is no heading for complaints."""
    is_general = is_other(name) or name in (GENERAL_PRAISE, NOTHING_TO_IMPROVE)
    return not is_general and (PRAISE if tone == "negative" else BLAME | FAULTS).isdisjoint(split_words(name))


def said_lines(facts: Facts, lines: pd.DataFrame, for_test: bool = False) -> pd.DataFrame:
    """`row` and `line`, for each text that says each of these lines."""
    table = pd.concat(
        [facts.to_test(kind) if for_test else own[own["is_listed"]] for kind, own in facts.by_kind.items()]
    )
    table = table[["row", "kind", "id", "tone"]].astype({"kind": str, "tone": object})
    said = pd.concat([table.assign(measure=MENTIONS), table.assign(measure=table["tone"]).dropna(subset="tone")])
    return said.astype({"measure": str}).merge(lines.reset_index(), on=["kind", "id", "measure"])[["row", "line"]]


def tell_once(says: sparse.csc_array, wanted: Sequence[int], signs: Sequence[int]) -> list[int]:
    """Of the `wanted` columns, those whose people are not mostly an earlier one's with the same sign.

    A rise in a point is also one in its cluster, its theme and perhaps a code, and the reader is told of only one.
    """
    shared, told = (says[:, wanted].T @ says[:, wanted]).toarray(), list[int]()
    sizes = np.maximum(shared.diagonal(), 1)
    for place, sign in enumerate(signs):
        rivals = [other for other in told if signs[other] == sign]
        if np.all(shared[place, rivals] < SAME_PEOPLE * np.minimum(sizes[place], sizes[rivals])):
            told.append(place)
    return [wanted[place] for place in told]
