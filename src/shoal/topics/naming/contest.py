"""Choose among clusters' phrases by their meaning, so that each text is nearer its own cluster's name than any other.

As in Toponymy (McInnes and Healy), a name is judged by exemplars, and set beside its siblings'.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from shoal.arrays import Floats
from shoal.topics.naming.candidates import Name
from shoal.vectors.geometry import Embed

INVERSE_TEMPERATURE = 25  # of the softmax over a text's cosines with the names
SWEEPS = 3  # over all the clusters
WHOLENESS_WEIGHT = 0.35  # In the score, a phrase that stands alone is worth this share of its cluster's texts.


def rank_by_meaning(
    shortlists: Mapping[int, Sequence[Name]], exemplars: Mapping[int, Floats], sizes: Mapping[int, int], embed: Embed
) -> dict[int, list[Name]]:
    """Rank each cluster's candidate names, best first, with 0 as the best score.

    Each cluster in turn takes the name that makes all the exemplars likeliest to pick their own cluster's name.
    """
    if not shortlists:
        return {}
    by_dimension = np.concatenate([exemplars[cluster] for cluster in shortlists]).T.copy()  # (dimensions, texts)
    owners = np.concatenate([np.full(len(exemplars[cluster]), cluster) for cluster in shortlists])
    weights = np.array([sizes[cluster] / len(exemplars[cluster]) for cluster in owners.tolist()])
    vectors = {cluster: embed([name.wording for name in names]) for cluster, names in shortlists.items()}

    def affinities(names: Floats) -> Floats:
        """The softmax's numerators, (names, texts). They span twenty orders of magnitude, so need double precision."""
        return np.asarray(np.exp((INVERSE_TEMPERATURE * names) @ by_dimension), np.float64)

    chosen = dict.fromkeys(shortlists, 0)  # the index of each cluster's current name
    total_affinity = np.zeros(len(owners))  # each exemplar's affinity with all the current names together
    own_affinity = np.zeros(len(owners))  # its affinity with the current name of its own cluster
    ranked = {}
    for cluster in shortlists:
        affinity = affinities(vectors[cluster])[0]
        total_affinity += affinity
        own_affinity[owners == cluster] = affinity[owners == cluster]
    for cluster, names in [*shortlists.items()] * SWEEPS:
        by_name, is_own = affinities(vectors[cluster]), owners == cluster
        others = np.maximum(total_affinity - by_name[chosen[cluster]], 0)
        expected_share = (np.where(is_own, by_name, own_affinity) / (others + by_name)) @ weights / sizes[cluster]
        scores = expected_share + WHOLENESS_WEIGHT * np.array([name.wholeness for name in names])
        best = int(scores.argmax())
        chosen[cluster] = best
        total_affinity = others + by_name[best]
        own_affinity[is_own] = by_name[best, is_own]
        ranked[cluster] = [replace(names[index], score=scores[index] - scores[best]) for index in np.argsort(-scores)]
    return ranked
