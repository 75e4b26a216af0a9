"""Choose the lines of a pack, and those that go in its ranked lists. A line is a group and a measure to count."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from shoal.counting.counts import ALL, MENTIONS, Group
from shoal.counting.facts import Facts
from shoal.text.verdicts import BLAME, FAULTS, PRAISE, THANKS
from shoal.text.words import split_words
from shoal.topics.naming.general import has_subject, is_other

TO_FIX, PRAISED, RAISED = "to fix", "praised", "raised"  # the ranked lists; the last is for texts with no tone
LIST_OF_TONE = {"negative": TO_FIX, "positive": PRAISED}
EVERYBODY = -1  # the line of the base
MIN_POINT_COVERAGE = 0.75  # A cluster's points replace it in a list if they hold this share of its people in that tone.
# A cluster is listed under a tone only if this share of its mentions have it. A rarer tone is mostly misread.
MIN_TONE_SHARE = {"negative": 0.25, "positive": 1 / 3}
MIN_CODES_PER_PERSON = 0.5  # for the ranked lists to be of codes
REDUNDANT_OVERLAP = 0.5  # Two lines are one finding if this share of the smaller one's people are in the other.


def list_lines(
    names: Mapping[Group, str],
    overall: pd.DataFrame,
    points: pd.DataFrame,
    has_tone: bool,
    coverage: Mapping[tuple[int, str], float],
    thanks: Mapping[int, float],
) -> pd.DataFrame:
    """List a pack's lines, with the `kind`, `id`, `measure` and `name` of each, and the list it is `ranked_in`.

    `overall` has the counts among all people. The ranked lists are of codes if those cover enough. Otherwise each
    cluster is in a list once: by its points, or under its own name. `coverage` is from `point_coverage`, and
    `thanks` from `thanks_shares`.
    """
    lines = overall.loc[(overall["kind"] != ALL) & overall["measure"].isin([MENTIONS, *LIST_OF_TONE])]
    lines = lines[["kind", "id", "measure", "count"]].astype({"id": int})
    lines = lines.assign(name=[names.get(group) for group in zip(lines["kind"], lines["id"], strict=True)])
    lines = lines.dropna(subset="name").reset_index(drop=True)
    counts = lines.set_index(["kind", "id", "measure"])["count"].to_dict()
    ranked = {}
    groups = {kind: [group for its_kind, group in names if its_kind == kind] for kind in ("code", "point", "cluster")}
    if not _codes_cover_enough(overall):
        groups["code"] = []
    if not has_tone:
        kind = next((kind for kind, ids in groups.items() if ids), "cluster")
        ranked = {(kind, group, MENTIONS): RAISED for group in groups[kind] if not is_other(names[kind, group])}
    for tone, list_name in LIST_OF_TONE.items() if has_tone else ():
        ranked |= {("code", code, tone): list_name for code in groups["code"] if _suits_tone(names["code", code], tone)}
        for cluster in groups["cluster"] if not groups["code"] else ():
            cluster_points = points["point"][(points["cluster"] == cluster) & (points["tone"] == tone)].tolist()
            in_tone, mentions = (counts.get(("cluster", cluster, measure), 0) for measure in (tone, MENTIONS))
            by_points = sum(counts.get(("point", point, MENTIONS), 0) for point in cluster_points)
            meant = in_tone * (1 - thanks.get(cluster, 0)) if tone == "positive" else in_tone
            is_named = _suits_tone(names["cluster", cluster], tone) and meant >= MIN_TONE_SHARE[tone] * mentions
            is_covered = (
                by_points >= MIN_POINT_COVERAGE * in_tone or coverage.get((cluster, tone), 0) >= MIN_POINT_COVERAGE
            )
            if is_named and not is_covered:
                ranked["cluster", cluster, tone] = list_name
            else:
                ranked |= {("point", point, MENTIONS): list_name for point in cluster_points}
    keys = zip(lines["kind"], lines["id"], lines["measure"], strict=True)
    lines = lines.drop(columns="count").assign(ranked_in=pd.Series([ranked.get(key) for key in keys], dtype=object))
    return lines.rename_axis("line")


def point_coverage(
    mentions: pd.DataFrame, points: pd.DataFrame, point_texts: pd.DataFrame
) -> dict[tuple[int, str], float]:
    """For each cluster and tone, the share of its mentions whose text makes a point in that tone.

    The point may belong to another cluster. Listing this cluster beside it would then tell one complaint twice.
    """
    making = point_texts.merge(points[["point", "tone"]])[["row", "tone"]].drop_duplicates().assign(makes=True)
    toned = mentions[["row", "cluster", "tone"]].dropna(subset="tone").astype({"tone": object})
    joined = toned.merge(making.astype({"tone": object}), how="left")
    return dict(joined["makes"].notna().groupby([joined["cluster"], joined["tone"]]).mean())


def thanks_shares(mentions: pd.DataFrame, texts: pa.ChunkedArray) -> dict[int, float]:
    """For each cluster, the share of its praise that is in texts which say thanks. That is often mere politeness."""
    praise = mentions[mentions["tone"] == "positive"]
    says_thanks = np.asarray(pc.match_substring_regex(texts.take(praise["row"].to_numpy()), THANKS, ignore_case=True))
    return dict(pd.Series(says_thanks, praise.index).groupby(praise["cluster"]).mean())


def _codes_cover_enough(overall: pd.DataFrame) -> bool:
    """Whether a codebook takes in enough of what people say to head a report. A few codes would hide the rest."""
    counts = overall[overall["measure"] == MENTIONS].groupby("kind", observed=True)["count"].sum()
    return bool(counts.get("code", 0) >= MIN_CODES_PER_PERSON * counts.get(ALL, 1))


def _suits_tone(name: str, tone: str) -> bool:
    """Whether a name suits the list of this tone. "Friendly staff" is no heading for complaints."""
    return has_subject(name) and (PRAISE if tone == "negative" else BLAME | FAULTS).isdisjoint(split_words(name))


def said_lines(facts: Facts, lines: pd.DataFrame, for_test: bool = False) -> pd.DataFrame:
    """A table of `row` and `line`, with an entry for each text and each of these lines that it says."""
    table = pd.concat(
        [facts.to_test(kind) if for_test else of_kind[of_kind["is_listed"]] for kind, of_kind in facts.by_kind.items()]
    )
    table = table[["row", "kind", "id", "tone"]].astype({"kind": str, "tone": object})
    by_measure = pd.concat([table.assign(measure=MENTIONS), table.assign(measure=table["tone"]).dropna(subset="tone")])
    return by_measure.astype({"measure": str}).merge(lines.reset_index(), on=["kind", "id", "measure"])[["row", "line"]]


def tell_once(says: sparse.csc_array, wanted: Sequence[int], signs: Sequence[int]) -> list[int]:
    """Drop each `wanted` column whose people are mostly those of an earlier one with the same sign.

    A rise in a point is also one in its cluster, its theme and perhaps a code, and the reader is told of only one.
    """
    shared = (says[:, wanted].T @ says[:, wanted]).toarray()
    kept = list[int]()
    sizes = np.maximum(shared.diagonal(), 1)
    for index, sign in enumerate(signs):
        rivals = [other for other in kept if signs[other] == sign]
        if np.all(shared[index, rivals] < REDUNDANT_OVERLAP * np.minimum(sizes[index], sizes[rivals])):
            kept.append(index)
    return [wanted[index] for index in kept]
