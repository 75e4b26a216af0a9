"""How good clusters are, judged without labels."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from shoal.arrays import Ints
from shoal.topics.describe import rank_words
from shoal.topics.distinct import DistinctTexts

COHERENCE_WORDS = 10  # keywords of each cluster
BATCH = 512  # texts


def measure_quality(distinct: DistinctTexts, clusters: Ints, sample: Ints) -> dict[str, float | None]:
    """The clusters' silhouette, over the rows in `sample`, and the coherence of their keywords."""
    keywords = (
        rank_words(distinct.counts[places], distinct.word_shares) for places in distinct.members(clusters).values()
    )
    return {
        "silhouette": silhouette(distinct.vectors_of(sample), clusters[sample]),
        "coherence": coherence(distinct.counts, keywords),
    }


def silhouette(vectors: sparse.csr_array, clusters: Ints) -> float | None:
    """Mean cosine silhouette of unit rows, as scikit-learn defines it. None for one cluster, or one text in each."""
    vectors = vectors[clusters >= 0].astype(np.float64)
    _, labels, sizes = np.unique(clusters[clusters >= 0], return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(labels):
        return None
    # A text's mean cosine with a cluster's texts is its product with their mean, so no pair of texts is needed.
    means = vectors.T @ sparse.csr_array((1 / sizes[labels], (np.arange(len(labels)), labels)))  # (words, clusters)
    score_sum = 0.0
    for start in range(0, len(labels), BATCH):
        batch_labels = labels[start : start + BATCH]
        distances = 1 - (vectors[start : start + BATCH] @ means).toarray()  # (batch, clusters)
        inside = (
            distances[np.arange(len(batch_labels)), batch_labels]
            * sizes[batch_labels]
            / np.maximum(sizes[batch_labels] - 1, 1)
        )
        distances[np.arange(len(batch_labels)), batch_labels] = np.inf
        outside = distances.min(axis=1)
        larger = np.maximum(inside, outside)
        defined = (sizes[batch_labels] > 1) & (larger > 1e-6)
        score_sum += float(((outside - inside)[defined] / larger[defined]).sum())
    return score_sum / len(labels)


def coherence(counts: sparse.csr_array, keywords: Iterable[Ints]) -> float | None:
    """The mean, over clusters, of the NPMI of their first keywords. None if no cluster has two."""
    present = (counts > 0).astype(np.int64).tocsc()  # (texts, words)
    means = [_mean_npmi(present[:, words[:COHERENCE_WORDS]]) for words in keywords if len(words) > 1]
    return float(np.mean(means)) if means else None


def _mean_npmi(present: sparse.csc_array) -> float:
    """The mean NPMI of all pairs of words: log(p(a, b) / p(a) p(b)) / -log p(a, b), where p is a share of texts."""
    shares = (present.T @ present).toarray() / present.shape[0]  # (words, words)
    first, second = np.triu_indices(len(shares), 1)
    both = shares[first, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(both / (shares[first, first] * shares[second, second])) / -np.log(both)
    return float(np.select([both == 0, both == 1], [-1, 1], npmi).mean())
