"""GSDMM: collapsed Gibbs sampling for a mixture of Dirichlet-multinomials (Yin and Wang, KDD 2014)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from shoal.arrays import Floats, Ints
from shoal.methods.baselines.sampling import GibbsSettings, first_topics
from shoal.methods.compiled import compiled
from shoal.methods.contract import Features, Fit, Method, Model, Problem
from shoal.methods.resources import each_seed
from shoal.progress import progress


@dataclass(frozen=True)
class GsdmmModel(Model):
    """A fitted GSDMM: the sampler's final counts, with the priors added."""

    sizes: Floats  # (clusters,): texts in each, plus alpha
    words: Floats  # (words, clusters): occurrences in each, plus beta

    @cached_property
    def totals(self) -> Floats:
        return np.asarray(self.words.sum(axis=0, dtype=np.float64))

    @property
    def k(self) -> int:
        return len(self.sizes)

    def scores(self, features: Features) -> Floats:
        """The log of the sampler's weight for each cluster, divided by the text's length.

        Without that division, nearly every text would look certain.
        """
        counts, lengths = features.tokens.counts, features.tokens.lengths[:, None]
        # One row for each pair of a word and its count that occurs, so that the sum is a sparse product.
        pairs, columns = np.unique(
            np.stack([counts.indices, counts.data]).astype(np.int64), axis=1, return_inverse=True
        )
        priors = self.words[pairs[0]].astype(np.float64)
        rising = gammaln(priors + pairs[1][:, None]) - gammaln(priors)  # (pairs, clusters)
        has_pair = sparse.csr_array((np.ones(counts.nnz), columns, counts.indptr), (len(features), len(priors)))
        normaliser = gammaln(self.totals + lengths) - gammaln(self.totals)
        return np.asarray((np.log(self.sizes) + has_pair @ rising - normaliser) / lengths)

    def word_scores(self) -> Floats:
        return np.asarray((self.words / self.totals).T)


def fit(problem: Problem, settings: GibbsSettings, seeds: Sequence[int]) -> list[Fit]:
    counts, k = problem.features.tokens.counts, problem.k
    weights = problem.weights.astype(np.float64)

    def fit_one(seed: int) -> Fit:
        rng = np.random.default_rng(seed)
        clusters = first_topics(problem, np.ones(len(weights), int), rng)
        members = sparse.csr_array((weights, (np.arange(len(weights)), clusters)), (len(weights), k))
        sizes = members.sum(axis=0) + (settings.alpha or 50 / k)
        words = np.ascontiguousarray((counts.T @ members).toarray()) + settings.beta
        totals = words.sum(axis=0)
        for _ in range(settings.iterations):
            draws = rng.random(len(weights))
            _sweep(counts.indptr, counts.indices, counts.data, weights, clusters, sizes, words, totals, draws)
            advance(1)
        return Fit(GsdmmModel(sizes, words.astype(np.float32)))

    with progress("Sampling GSDMM", len(seeds) * settings.iterations) as advance:
        return each_seed(fit_one, seeds)


@compiled
def _sweep(
    starts: Ints,
    ids: Ints,
    repeats: Floats,
    weights: Floats,
    clusters: Ints,
    sizes: Floats,
    words: Floats,
    totals: Floats,
    draws: Floats,
) -> None:
    """Resample every text's cluster once."""
    odds = np.empty(len(sizes))
    for text in range(len(clusters)):
        text_ids = ids[starts[text] : starts[text + 1]]
        text_repeats = repeats[starts[text] : starts[text + 1]]
        _count(text_ids, text_repeats, -weights[text], clusters[text], sizes, words, totals)
        cluster_weights(text_ids, text_repeats, sizes, words, totals, odds)
        chosen, remaining = 0, draws[text] * odds.sum() - odds[0]
        while remaining > 0 and chosen < len(odds) - 1:
            chosen += 1
            remaining -= odds[chosen]
        clusters[text] = chosen
        _count(text_ids, text_repeats, weights[text], chosen, sizes, words, totals)


@compiled
def cluster_weights(ids: Ints, repeats: Floats, sizes: Floats, words: Floats, totals: Floats, odds: Floats) -> None:
    """Write each cluster's weight for one text into `odds`, up to a common factor (eq. 4)."""
    odds[:] = sizes
    seen = 0
    for n, word in enumerate(ids):
        for repeat in range(int(repeats[n])):
            for k in range(len(odds)):
                odds[k] *= (words[word, k] + repeat) / (totals[k] + seen)
            seen += 1
            if seen % 16 == 0:  # A long text's product would underflow.
                odds /= odds.max()


@compiled
def _count(
    ids: Ints, repeats: Floats, weight: float, cluster: int, sizes: Floats, words: Floats, totals: Floats
) -> None:
    """Add a text to a cluster's counts. A negative weight removes it."""
    sizes[cluster] += weight
    for n, word in enumerate(ids):
        words[word, cluster] += weight * repeats[n]
        totals[cluster] += weight * repeats[n]


GSDMM = Method(GibbsSettings, GsdmmModel, fit)
