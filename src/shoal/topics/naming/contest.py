"""Choose among clusters' phrases by their meaning, so that each text is nearer its own cluster's name than any other.

As in Toponymy (McInnes and Healy), a name is judged by exemplars, and set beside its siblings'.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from shoal.arrays import Floats
from shoal.topics.naming.candidates import Name
from shoal.vectors.geometry import Embed

SHARPNESS, SWEEPS = 25, 3
FRAGMENT = 0.35  # the share of a cluster's texts that a phrase forfeits if it does not stand alone at all


def hold_contest(
    offers: Mapping[int, Sequence[Name]], exemplars: Mapping[int, Floats], sizes: Mapping[int, int], embed: Embed
) -> dict[int, list[Name]]:
    """Each cluster in turn takes the name that makes all the exemplars likeliest to pick their own cluster's.

    Each one's offers come back ranked, with 0 as the best score.
    """
    if not offers:
        return {}
    by_dimension = np.concatenate([exemplars[cluster] for cluster in offers]).T.copy()  # (dimensions, texts)
    owners = np.concatenate([np.full(len(exemplars[cluster]), cluster) for cluster in offers])
    weights = np.array([sizes[cluster] / len(exemplars[cluster]) for cluster in owners.tolist()])
    vectors = {cluster: embed([name.wording for name in names]) for cluster, names in offers.items()}

    def pulls(names: Floats) -> Floats:
        """(names, texts). They span twenty orders of magnitude, so their sums need double precision."""
        return np.asarray(np.exp((SHARPNESS * names) @ by_dimension), np.float64)

    chosen, everyone, own, ranked = dict.fromkeys(offers, 0), np.zeros(len(owners)), np.zeros(len(owners)), {}
    for cluster in offers:
        everyone += (pull := pulls(vectors[cluster])[0])
        own[owners == cluster] = pull[owners == cluster]
    for cluster, names in [*offers.items()] * SWEEPS:
        each, is_own = pulls(vectors[cluster]), owners == cluster
        others = np.maximum(everyone - each[chosen[cluster]], 0)
        won = (np.where(is_own, each, own) / (others + each)) @ weights / sizes[cluster]
        scores = won + FRAGMENT * np.array([name.wholeness for name in names])
        best = int(scores.argmax())
        chosen[cluster], everyone, own[is_own] = best, others + each[best], each[best, is_own]
        ranked[cluster] = [replace(names[one], score=scores[one] - scores[best]) for one in np.argsort(-scores)]
    return ranked
