"""Apply the user's edits to one run. Only what they change is described again, and no model or vector is needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shoal.arrays import Bools, Ints
from shoal.edits.apply import Corrections, Placed, translate
from shoal.edits.model import FIRST_OWN_THEME
from shoal.text.non_answers import NON_ANSWERS
from shoal.topics.describe import (
    Described,
    Description,
    Theme,
    describe_clusters,
    describe_themes,
    find_candidates,
    is_non_answer,
    keyword_names,
)
from shoal.topics.distinct import Clustered, DistinctTexts, distinct_texts
from shoal.topics.naming.namer import Namer
from shoal.topics.settings import DescribeSettings

MIN_KEPT_SHARE = 0.8  # A group keeps its name while it keeps this share of its texts, whatever is added to it.


@dataclass(frozen=True)
class Edited:
    """A run's clusters and themes as users see them."""

    assignments: pa.Table  # before any edit, with each text also `cleaned`, and its `question`
    described: Described
    corrections: Corrections
    placed: Placed
    clusters: list[Description]  # in order of id
    theme_of: dict[int, int]  # by cluster, without the clusters in which no text counts
    themes: list[Theme]

    def cluster_rows(self) -> list[dict[str, Any]]:
        """The rows of the `clusters` table."""
        themes = self.theme_of
        return [
            vars(one) | {"theme": themes.get(one.cluster), "aside": one.cluster not in themes} for one in self.clusters
        ]


def apply_edits(
    assignments: pa.Table,
    described: Described,
    corrections: Corrections,
    settings: DescribeSettings,
    read_clustered: Callable[[], Clustered],
    read_people: Callable[[], Ints],
) -> Edited:
    """Apply the corrections to a run, and describe again the clusters that gained or lost texts.

    `read_clustered` and `read_people` are called only if there are such clusters.
    """
    raw, traits = np.asarray(assignments["cluster"]), described.traits
    placed = corrections.place(
        assignments["text"], raw, traits.non_answer, assignments["cleaned"], assignments["question"]
    )
    before = np.where(traits.non_answer, -1, raw)
    after = np.maximum(placed.counted, placed.aside_clusters)
    changed = set(np.union1d(before[before != after], after[before != after]).tolist()) - {-1}

    @cache
    def read_texts() -> tuple[Clustered, DistinctTexts, dict[int, Ints]]:
        clustered = read_clustered()
        distinct = distinct_texts(traits.copy, clustered.tokens, after)
        return clustered, distinct, distinct.members(after)

    clusters = [one for one in described.clusters if one.cluster not in changed]
    if changed:
        clustered, distinct, members = read_texts()
        members = {cluster: places for cluster, places in members.items() if cluster in changed}
        names = (
            _surviving_names({one.cluster: one.name for one in described.clusters}, before, after) | corrections.names
        )
        nameless = {cluster: places for cluster, places in members.items() if cluster not in names}
        taken = [*names.values(), *(one.name for one in clusters)]
        if described.is_full:
            names |= Namer(clustered, distinct, read_people()).name_clusters(nameless, taken).names
        else:
            names |= keyword_names(clustered, distinct, nameless, taken)
        redescribed = describe_clusters(clustered, distinct, members, traits.remoteness, settings, names)
        clusters += [one.shaded_as(described.clusters) for one in redescribed]
    theme_of = {
        one.cluster: corrections.themes[one.cluster] for one in clusters if one.cluster not in corrections.aside
    }
    clusters += [_emptied(cluster, placed) for cluster in corrections.themes.keys() - {one.cluster for one in clusters}]
    clusters = [
        one.renamed(corrections.names.get(one.cluster)) for one in sorted(clusters, key=lambda one: one.cluster)
    ]

    themes_before = translate(before, lambda cluster: corrections.grouping.themes.get(cluster, -1))
    named = [one.renamed(corrections.names.get(one.cluster)) for one in described.clusters]
    unedited = describe_themes(named, corrections.grouping.themes, described.headings)
    headings = _surviving_names({one.theme: one.name for one in unedited}, themes_before, placed.themes)
    themes = [
        replace(theme, name=corrections.theme_names.get(theme.theme, theme.name))
        for theme in describe_themes(clusters, theme_of, headings)
    ]
    return Edited(assignments, described, corrections, placed, clusters, theme_of, themes)


def _surviving_names(names: Mapping[int, str], before: Ints, after: Ints) -> dict[int, str]:
    """The names of the groups that kept most of their texts through the edits."""
    length = max(names, default=0) + 1
    sizes, kept = (np.bincount(ids[ids >= 0], minlength=length) for ids in (before, after[before == after]))
    return {group: name for group, name in names.items() if kept[group] >= MIN_KEPT_SHARE * max(sizes[group], 1)}


def _emptied(cluster: int, placed: Placed) -> Description:
    """The description of a cluster whose texts are all set aside or in other clusters."""
    are_non_answers = placed.is_non_answer[placed.clusters == cluster]
    name = "Empty" if not len(are_non_answers) else "Non-answers" if are_non_answers.all() else "Set aside"
    return Description(cluster, name, size=0, keywords=[], examples=[], borderline=[])


def narrowed(edited: Edited, chosen: Bools, settings: DescribeSettings, clustered: Clustered) -> Edited:
    """The same clusters and themes, with the sizes, keywords and examples of the `chosen` texts alone."""
    whole, traits = edited.placed, edited.described.traits
    themes, counted, aside_clusters = (
        np.where(chosen, ids, -1) for ids in (whole.themes, whole.counted, whole.aside_clusters)
    )
    placed = Placed(
        whole.clusters, themes, counted, aside_clusters, whole.is_non_answer & chosen, whole.is_aside & chosen
    )
    chosen_clusters = np.maximum(counted, aside_clusters)
    distinct = distinct_texts(traits.copy, clustered.tokens, chosen_clusters)
    names = {one.cluster: one.name for one in edited.clusters}
    descriptions = describe_clusters(
        clustered, distinct, distinct.members(chosen_clusters), traits.remoteness, settings, names
    )
    described = {one.cluster: one for one in descriptions}
    clusters = [described.get(cluster) or Description(cluster, name, 0, [], [], []) for cluster, name in names.items()]
    theme_names = {one.theme: one.name for one in edited.themes}
    return replace(
        edited, placed=placed, clusters=clusters, themes=describe_themes(descriptions, edited.theme_of, theme_names)
    )


def totals(edited: Edited, in_base: Bools, chosen: Bools) -> dict[str, Any]:
    """Count what became of the `chosen` rows, and list possible non-answers and the edits that did not apply.

    The first four counts add up to the number of chosen rows.
    """
    texts, placed, corrections = edited.assignments["cleaned"], edited.placed, edited.corrections
    is_in_move_target = np.isin(
        placed.clusters, [corrections.merged_into.get(to, to) for to in set(corrections.moved.values())]
    )
    affected = edited.assignments.filter(placed.is_aside | is_in_move_target)
    return {
        "base": int(in_base.sum()),
        "non_answers": int(np.sum(placed.is_non_answer & ~in_base)),
        "set_aside": int(np.sum(placed.is_aside & ~placed.is_non_answer)),
        "unplaced": int(np.sum((placed.clusters < 0) & ~placed.is_aside & ~in_base & chosen)),
        "only_coded": int(np.sum(in_base & (placed.counted < 0))),
        "candidates": find_candidates(texts, edited.described.traits.wording, ~placed.is_aside & chosen),
        "unapplied_edits": [
            *corrections.unapplied,
            *corrections.absent_texts(
                pa.chunked_array(affected["text"].chunks + affected["cleaned"].chunks, texts.type)
            ),
            *corrections.absent_questions(edited.assignments["question"]),
            *_empty_parts(edited),
            *_theme_name_clashes(edited.themes),
        ],
    }


def unusual_texts(edited: Edited) -> dict[str, Any]:
    """The columns of the table of unusual texts, without the texts that are set aside."""
    scores, clusters = edited.described.traits.unusual, edited.placed.counted
    rows = np.flatnonzero(~np.isnan(scores) & (clusters >= 0))
    rows = rows[np.asarray(pc.not_equal(edited.assignments["cleaned"].take(rows), ""))]  # An erased text is empty.
    rows = rows[np.argsort(-scores[rows], kind="stable")[: edited.described.unusual]]
    texts = edited.assignments["cleaned"].take(rows)
    return {"row": rows, "text": texts, "cluster": clusters[rows], "score": scores[rows].astype("f4")}


def before_and_after(earlier: pa.Table, edited: Edited) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's `id`, `text` and `cluster`, in an earlier version and in this one.

    The `earlier` raw assignments are put under today's edits, so that an edit is not taken for a change.
    """
    texts = edited.assignments["text"]
    # A text is identified by the first of today's rows that has it, or by -1 if none does.
    rows = np.asarray(pc.index_in(earlier["text"], texts).fill_null(-1))
    non_answers = edited.described.traits.non_answer[rows]
    non_answers[rows < 0] = is_non_answer(earlier["text"].filter(rows < 0), NON_ANSWERS)
    cleaned = pc.coalesce(edited.assignments["cleaned"].take(pa.array(rows, mask=rows < 0)), earlier["text"])
    questions = edited.assignments["question"].take(np.maximum(rows, 0))
    placed = edited.corrections.place(earlier["text"], earlier["cluster"].to_numpy(), non_answers, cleaned, questions)
    before = pd.DataFrame({"id": earlier["id"].to_pandas(), "text": rows, "cluster": placed.counted})
    after = pd.DataFrame({"id": edited.assignments["id"].to_pandas(), "text": np.asarray(pc.index_in(texts, texts))})
    after["cluster"] = edited.placed.counted
    return before, after


def _empty_parts(edited: Edited) -> list[str]:
    """A sentence for each split whose words match no text.

    A split whose texts were afterwards moved or set aside did match, and is not reported.
    """
    corrections, texts = edited.corrections, edited.assignments
    empty = {one.cluster for one in edited.clusters if not one.size} & corrections.parts.keys()
    if not empty:
        return []
    empty -= set(corrections.parted(texts["cluster"].to_numpy(), texts["cleaned"]).tolist())
    return [
        f"Cluster {cluster} is empty: no text of cluster {corrections.parts[cluster].of[0]} has any of its words."
        for cluster in sorted(empty)
    ]


def _theme_name_clashes(themes: Sequence[Theme]) -> list[str]:
    """A sentence for each theme of the user's that has the same name as one of Shoal's.

    A name that Shoal gave can change with the texts, so `move` cannot refer to a theme by it.
    """
    return [
        f'What is moved to "{added.name}" is not in theme {other.theme}, which has that name too. Write {other.theme}.'
        for added in themes
        for other in themes
        if other.theme < FIRST_OWN_THEME <= added.theme and added.name.casefold() == other.name.casefold()
    ]
