"""A run's clusters and themes as users see them: with the edits made, and without what is set aside."""

from dataclasses import dataclass, replace

import numpy as np

from shoal.arrays import Ints
from shoal.topics.clustered import Clustered
from shoal.topics.describe import Description, describe_clusters
from shoal.topics.distinct import DistinctTexts
from shoal.topics.edits import Corrections, Placed
from shoal.topics.settings import DescribeSettings
from shoal.topics.themes import Theme, describe_themes


@dataclass(frozen=True)
class Edited:
    clustered: Clustered
    corrections: Corrections
    placed: Placed
    distinct: DistinctTexts  # of the texts that count
    clusters: list[Description]  # in order of id
    theme_of: dict[int, int]  # It lacks the clusters in which no text counts.
    themes: list[Theme]


def apply_edits(clustered: Clustered, corrections: Corrections, settings: DescribeSettings) -> Edited:
    texts, vocabulary = clustered.texts, clustered.vocabulary
    confidence = np.asarray(clustered.assignments["confidence"])
    placed = corrections.place(clustered.assignments["text"], clustered.clusters)

    def named(one: Description) -> Description:
        return replace(one, name=corrections.names.get(one.cluster, one.name))

    def describe(distinct: DistinctTexts, clusters: Ints) -> list[Description]:
        return [named(one) for one in describe_clusters(texts, distinct, vocabulary, clusters, confidence, settings)]

    shelved = describe(clustered.distinct(placed.shelved), placed.shelved) if corrections.aside else []
    distinct = clustered.distinct(placed.counted)
    counted = describe(distinct, placed.counted)
    described = {one.cluster for one in (*counted, *shelved)}
    emptied = [named(_emptied(cluster, placed)) for cluster in corrections.themes if cluster not in described]
    clusters = sorted([*counted, *shelved, *emptied], key=lambda one: one.cluster)

    theme_of = {one.cluster: corrections.themes[one.cluster] for one in counted}
    themes = [
        replace(theme, name=corrections.theme_names.get(theme.theme, theme.name))
        for theme in describe_themes(texts, distinct, vocabulary, placed.counted, counted, theme_of)
    ]
    return Edited(clustered, corrections, placed, distinct, clusters, theme_of, themes)


def _emptied(cluster: int, placed: Placed) -> Description:
    """A cluster all of whose texts are set aside."""
    name = "Non-answers" if placed.is_non_answer[placed.clusters == cluster].all() else "Set aside"
    return Description(cluster, name, size=0, keywords=[], examples=[], borderline=[])
