"""A run's clusters and themes as users see them: with the edits made, and without what is set aside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from shoal.arrays import Floats, Ints
from shoal.text.vocabulary import Vocabulary
from shoal.topics.describe import Description, describe_clusters
from shoal.topics.distinct import DistinctTexts
from shoal.topics.edits import EDIT, FIRST_OWN_THEME, NON_ANSWER, Corrections, Placed
from shoal.topics.non_answers import find_candidates
from shoal.topics.settings import DescribeSettings
from shoal.topics.themes import Theme, describe_themes


@dataclass(frozen=True)
class Briefing:
    clusters: list[dict[str, Any]]  # each a description, with `theme` and `aside`
    themes: list[Theme]
    distinct: DistinctTexts  # of the texts that count


def describe_edited(
    texts: Sequence[str],
    distinct_in: Callable[[Ints], DistinctTexts],
    vocabulary: Vocabulary,
    placed: Placed,
    confidence: Floats,
    corrections: Corrections,
    settings: DescribeSettings,
) -> Briefing:
    """`distinct_in` gives the distinct texts for a cluster, or -1, for each row."""

    def named(one: Description) -> Description:
        return replace(one, name=corrections.names.get(one.cluster, one.name))

    def describe(distinct: DistinctTexts, clusters: Ints) -> list[Description]:
        return [named(one) for one in describe_clusters(texts, distinct, vocabulary, clusters, confidence, settings)]

    shelved = describe(distinct_in(placed.shelved), placed.shelved) if corrections.aside else []
    distinct = distinct_in(placed.counted)
    counted = describe(distinct, placed.counted)
    described = {one.cluster for one in (*counted, *shelved)}
    emptied = [named(_emptied(cluster, placed)) for cluster in corrections.themes if cluster not in described]
    clusters = [vars(one) | {"theme": corrections.themes[one.cluster], "aside": False} for one in counted]
    clusters += [vars(one) | {"theme": None, "aside": True} for one in (*shelved, *emptied)]

    theme_of = {one.cluster: corrections.themes[one.cluster] for one in counted}
    themes = [
        replace(theme, name=corrections.theme_names.get(theme.theme, theme.name))
        for theme in describe_themes(texts, distinct, vocabulary, placed.counted, counted, theme_of)
    ]
    return Briefing(sorted(clusters, key=lambda one: one["cluster"]), themes, distinct)


def account(
    texts: pa.ChunkedArray, placed: Placed, corrections: Corrections, themes: Sequence[Theme]
) -> dict[str, Any]:
    """Where every row went, and what the user may want to edit next."""
    return {
        "base": int(np.sum(placed.counted >= 0)),
        "aside": {
            NON_ANSWER: int(placed.is_non_answer.sum()),
            EDIT: int(np.sum(placed.is_aside & ~placed.is_non_answer)),
        },
        "unplaced": int(np.sum((placed.clusters < 0) & ~placed.is_aside)),
        "candidates": find_candidates(texts, ~placed.is_aside),
        "unapplied": [*corrections.unapplied, *corrections.absent_texts(texts), *_namesakes(themes)],
    }


def _emptied(cluster: int, placed: Placed) -> Description:
    """A cluster all of whose texts are set aside."""
    name = "Non-answers" if placed.is_non_answer[placed.clusters == cluster].all() else "Set aside"
    return Description(cluster, name, size=0, words=np.zeros(0, int), keywords=[], examples=[], borderline=[])


def _namesakes(themes: Sequence[Theme]) -> list[str]:
    """A name that Shoal gave can change with the texts, so a move cannot go by it."""
    return [
        f'What is moved to "{own.name}" is not in theme {other.theme}, which has that name too. Write {other.theme}.'
        for own in themes
        for other in themes
        if other.theme < FIRST_OWN_THEME <= own.theme and own.name.casefold() == other.name.casefold()
    ]
