"""How well clusters agree with labels.

A text whose label is -1 is left out. The texts whose cluster is -1 count as one more group, which ACC never
matches to a label.
"""

from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from shoal.arrays import Floats, Ints
from shoal.errors import ShoalError


def score(labels: ArrayLike, clusters: ArrayLike) -> dict[str, float]:
    """The NMI, ARI and ACC of the clusters against the labels, by name."""
    table, cluster_ids = _contingency(labels, clusters)
    return {"nmi": _nmi(table), "ari": _ari(table), "acc": _acc(table, cluster_ids)}


def accuracy(labels: ArrayLike, clusters: ArrayLike) -> float:
    """ACC: the share of labelled texts that the best one-to-one match of clusters to labels gets right."""
    return _acc(*_contingency(labels, clusters))


def _contingency(labels: ArrayLike, clusters: ArrayLike) -> tuple[Ints, Ints]:
    """The contingency table of texts, (labels, clusters), and the id of each column's cluster."""
    labels, clusters = np.asarray(labels), np.asarray(clusters)
    if len(labels) != len(clusters):
        raise ShoalError(
            f"There are {len(labels):,} labels but {len(clusters):,} assignments. Give one of each per text."
        )
    labelled = labels >= 0
    if not labelled.any():
        raise ShoalError("No text has a label, so the clusters cannot be scored. Label at least some texts.")
    label_ids, rows = np.unique(labels[labelled], return_inverse=True)
    cluster_ids, columns = np.unique(clusters[labelled], return_inverse=True)
    cells = np.bincount(rows * len(cluster_ids) + columns, minlength=len(label_ids) * len(cluster_ids))
    return cells.reshape(len(label_ids), len(cluster_ids)), cluster_ids


def _nmi(table: Ints) -> float:
    """Mutual information over the geometric mean of the two entropies (Strehl and Ghosh 2002)."""
    if 1 in table.shape:
        # One group has no entropy to divide by. It agrees with another single group, and with nothing else.
        return float(table.size == 1)
    label_entropy = _entropy(table.sum(axis=1))
    cluster_entropy = _entropy(table.sum(axis=0))
    mutual = label_entropy + cluster_entropy - _entropy(table[table > 0])
    return float(np.clip(mutual / np.sqrt(label_entropy * cluster_entropy), 0, 1))


def _entropy(sizes: Ints) -> float:
    shares = sizes / sizes.sum()
    return float(-(shares * np.log(shares)).sum())


def _ari(table: Ints) -> float:
    """The Rand index, adjusted for chance (Hubert and Arabie 1985)."""
    same_label = _pairs(table.sum(axis=1))
    same_cluster = _pairs(table.sum(axis=0))
    both = _pairs(table)
    if same_label == same_cluster == both:
        return 1.0
    expected = same_label * same_cluster / _pairs(table.sum(keepdims=True))
    return (both - expected) / ((same_label + same_cluster) / 2 - expected)


def _pairs(sizes: Ints) -> int:
    """The number of pairs of texts that share a group, given the groups' sizes."""
    return int((sizes * (sizes - 1)).sum()) // 2


def _acc(table: Ints, cluster_ids: Ints) -> float:
    """The share of texts that the best one-to-one match of clusters to labels gets right (Kuhn 1955)."""
    matchable = table[:, cluster_ids >= 0]
    return float(matchable[linear_sum_assignment(matchable, maximize=True)].sum() / table.sum())


def measure(labels: ArrayLike, clusters: ArrayLike, silhouette: float | None) -> dict[str, float | None]:
    """The six measures of Singh 2021, and their mean. A value that is undefined is None, and noise is one cluster.

    One cluster is wholly complete, and one label wholly homogeneous (Rosenberg and Hirschberg 2007).
    """
    from sklearn import metrics

    # Two partitions into one group, or into single texts, must agree. Adjusting for chance would divide 0 by 0.
    n_labels = len(np.unique(labels))
    is_trivial = n_labels == len(np.unique(clusters)) and n_labels in (1, np.size(labels))
    homogeneity, completeness, v_measure = metrics.homogeneity_completeness_v_measure(labels, clusters)
    values = {
        "homogeneity": homogeneity,
        "completeness": completeness,
        "v_measure": v_measure,
        "ari": None if is_trivial else metrics.adjusted_rand_score(labels, clusters),
        "ami": None if is_trivial else metrics.adjusted_mutual_info_score(labels, clusters),
        "silhouette": silhouette,
    }
    defined = [value for value in values.values() if value is not None]
    return {**values, "mean": fmean(defined) if len(defined) == len(values) else None}


def silhouette(vectors: Floats | sparse.csr_array, clusters: Ints) -> float | None:
    """The mean silhouette by Euclidean distance (Rousseeuw 1987).

    It is None unless there are two clusters or more, and some cluster has two texts or more.
    """
    from sklearn import metrics

    if not 1 < len(np.unique(clusters)) < len(clusters):
        return None
    return float(metrics.silhouette_score(vectors, clusters))
