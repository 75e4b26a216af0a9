"""The six measures of Singh 2021, and their mean. A value that is undefined is None.

The texts that an algorithm calls noise count as one more cluster.
"""

from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import metrics

from shoal.arrays import Floats, Ints


def measure(labels: ArrayLike, clusters: ArrayLike, silhouette: float | None) -> dict[str, float | None]:
    """One cluster is wholly complete, and one label wholly homogeneous (Rosenberg and Hirschberg 2007)."""
    # Two partitions into one group, or into single texts, must agree. Adjusting for chance would divide 0 by 0.
    forced = len(np.unique(labels)) == len(np.unique(clusters)) in (1, np.size(labels))
    homogeneity, completeness, v_measure = metrics.homogeneity_completeness_v_measure(labels, clusters)
    values = {
        "homogeneity": homogeneity,
        "completeness": completeness,
        "v_measure": v_measure,
        "ari": None if forced else metrics.adjusted_rand_score(labels, clusters),
        "ami": None if forced else metrics.adjusted_mutual_info_score(labels, clusters),
        "silhouette": silhouette,
    }
    defined = [value for value in values.values() if value is not None]
    return {**values, "mean": fmean(defined) if len(defined) == len(values) else None}


def silhouette(vectors: Floats | sparse.csr_array, clusters: Ints) -> float | None:
    """By Euclidean distance (Rousseeuw 1987). It needs a second cluster, and a cluster of two texts."""
    if not 1 < len(np.unique(clusters)) < len(clusters):
        return None
    return float(metrics.silhouette_score(vectors, clusters))
