"""Fit any method on a whole corpus: set duplicates and empty texts aside, choose k, and give the clusters ids."""

import warnings
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from shoal.arrays import Floats, Ints
from shoal.errors import ShoalError, ShoalWarning
from shoal.methods.contract import Epoch, Features, Method, Model, Problem
from shoal.methods.graph.levels import count_clusters
from shoal.methods.stable_ids import Previous, compare, inherit_ids, starting_clusters
from shoal.progress import progress
from shoal.settings.section import Section
from shoal.workers import scheduler, spread


@dataclass(frozen=True)
class Clustering:
    """A model, with the id that users see for each of its clusters: -1 for one that was left empty."""

    model: Model
    ids: Ints
    next_id: int  # the lowest id that neither this fit nor any before it has used

    def assign(self, features: Features) -> tuple[Ints, Floats]:
        """Each text's cluster id, or -1, and its confidence."""
        indices, confidence = self.model.assign(features, allowed=self.ids >= 0)
        return np.where(indices >= 0, self.ids[indices], -1), confidence

    @property
    def live_ids(self) -> Ints:
        """The ids of the clusters that are not empty, in ascending order."""
        return np.sort(self.ids[self.ids >= 0])

    def scores(self, features: Features) -> Floats:
        """The model's scores, with a column for each of `live_ids`. A text without content gets zeros."""
        scores = np.zeros((len(features), len(self.live_ids)))
        rows = np.flatnonzero(features.has_content)
        if len(rows):
            live_columns = np.argsort(self.ids)[-scores.shape[1] :]  # The ids of -1 sort first.
            scores[rows] = self.model.scores(features.take(rows))[:, live_columns]
        return scores


@dataclass(frozen=True)
class Outcome:
    """One seed's result, with a cluster for every row of the corpus."""

    seed: int
    k: int  # as asked for
    clustering: Clustering
    clusters: Ints
    confidence: Floats
    epochs: Sequence[Epoch]
    kept_epoch: int | None
    seconds_per_epoch: float | None
    counted: int | None  # what `-k auto` found when k was last settled


def fit_corpus(
    method: Method[Any],
    settings: Section,
    features: Features,
    k: int | Literal["auto"],
    seeds: Sequence[int],
    word_vectors: Floats | None = None,
    labels: Ints | None = None,
    previous: Previous | None = None,
) -> list[Outcome]:
    """Fit a method on a corpus, and return an outcome for each seed. A refresh passes the `previous` fit."""
    return list(fit_variants(method, [(settings, k)], features, seeds, word_vectors, labels, previous))


def fit_variants(
    method: Method[Any],
    variants: Sequence[tuple[Section, int | Literal["auto"]]],
    features: Features,
    seeds: Sequence[int],
    word_vectors: Floats | None = None,
    labels: Ints | None = None,
    previous: Previous | None = None,
) -> Generator[Outcome, None, None]:
    """Yield an outcome for each seed of each variant in turn. A variant is a pair of the method's settings and k."""
    fitter = _Fitter(method, features, word_vectors, labels, previous)
    plans = (fitter.plan(settings, k, seeds[0]) for settings, k in variants)
    if not scheduler():
        for plan in plans:
            yield from fitter.fit(plan, seeds)  # In one call, the seeds can share work.
        return
    with progress("Fitting on the workers", len(variants) * len(seeds)) as advance:
        for _, outcomes in spread(fitter.fit, ((None, (plan, [seed])) for plan in plans for seed in seeds), advance):
            advance(1)
            yield from outcomes


@dataclass(frozen=True)
class _Plan:
    """What the seeds of one variant have in common."""

    settings: Section
    k: int  # as asked for
    counted: int | None  # as in `Outcome`
    start: Ints | None = None  # as in `Problem`


class _Fitter:
    """Fits a method on the distinct texts of a corpus, which are found once for all variants and seeds."""

    def __init__(
        self,
        method: Method[Any],
        features: Features,
        word_vectors: Floats | None,
        labels: Ints | None,
        previous: Previous | None,
    ) -> None:
        first, self.distinct_index = features.distinct()
        if len(features) == 0:
            raise ShoalError("There is nothing to cluster: no texts were given.")
        if len(first) == 0:
            raise ShoalError(
                f"There is nothing to cluster: none of the {len(features):,} texts has a word left once links, "
                "numbers, stop words and rare words are removed."
            )
        self.method, self.word_vectors = method, word_vectors
        self.features = features if np.array_equal(first, np.arange(len(features))) else features.take(first)
        self.occurrences = np.bincount(self.distinct_index[self.distinct_index >= 0])
        self.previous = previous.distinct(first) if previous else None
        self.training_labels = _label_distinct_texts(labels, self.distinct_index) if method.needs_labels else None
        self.labels_given = len(set(labels[labels >= 0])) if method.needs_labels and labels is not None else 0

    def plan(self, settings: Section, k: int | Literal["auto"], first_seed: int) -> _Plan:
        """Choose a variant's k and, on a refresh, the clusters that its fits start from."""
        previous = self.previous
        rows = previous.rows_to_search() if previous and self.training_labels is None else None
        searched = self.features if rows is None else self.features.take(rows)
        k, counted = _choose_k(k, self.features, searched, previous)
        # A method that learns from labels follows today's labels, not yesterday's clusters.
        if self.training_labels is not None:
            given = self.labels_given
            usable = int(self.training_labels.max()) + 1
            if given > usable:
                message = (
                    f"{given - usable} of the {given} labels have no text with words of its own, and are left out."
                )
                warnings.warn(message, ShoalWarning, stacklevel=2)
                k = usable if k == given else k
        elif previous and previous.k and previous.is_a_good_start(k):
            # New topics are looked for in a fresh fit, which has some clusters to spare for them.
            problem = self._problem(k + max(3, k // 10))
            problem = problem if rows is None else replace(problem, features=searched, weights=problem.weights[rows])
            (fresh,) = self.method.fit_with_fallback(problem, settings, [first_seed])
            start = starting_clusters(compare(fresh.model, self.features, previous), self.features, previous)
            return _Plan(settings, previous.k, counted, start)
        return _Plan(settings, k, counted)

    def fit(self, plan: _Plan, seeds: Sequence[int]) -> list[Outcome]:
        problem = self._problem(plan.k)
        if plan.start is not None:
            problem = replace(problem, k=int(plan.start.max()) + 1, start=plan.start)
        outcomes = []
        for seed, fit in zip(seeds, self.method.fit_with_fallback(problem, plan.settings, seeds), strict=True):
            indices, confidence = fit.model.assign(self.features)
            sizes = np.bincount(indices, self.occurrences, fit.model.k)
            clustering = _give_ids(fit.model, self.features, sizes, self.previous)
            # An empty cluster cannot be the runner-up, so the confidence is worked out again without it.
            if not sizes.all():
                confidence = clustering.assign(self.features)[1]
            epochs = [replace(epoch, clusters=self._by_row(epoch.clusters, -1)) for epoch in fit.epochs]
            by_row = self._by_row(clustering.ids[indices], -1), self._by_row(confidence, 0)
            outcomes.append(
                Outcome(seed, plan.k, clustering, *by_row, epochs, fit.kept_epoch, fit.seconds_per_epoch, plan.counted)
            )
        return outcomes

    def _problem(self, k: int) -> Problem:
        # Duplicates add weight, but so little that a stock phrase cannot crowd out everything else.
        weights = (1 + np.log(self.occurrences)).astype(np.float32)
        return Problem(
            self.features, weights, min(k, len(self.features)), self.word_vectors, labels=self.training_labels
        )

    def _by_row(self, values: Any, fill_value: int) -> Any:
        """Expand a value for each distinct text to one for each row of the corpus."""
        return np.where(self.distinct_index >= 0, values[self.distinct_index], fill_value)


def _choose_k(
    k: int | Literal["auto"], features: Features, searched: Features, previous: Previous | None
) -> tuple[int, int | None]:
    """The k to fit with, and the count of `-k auto` that it rests on (None if k was given).

    On a refresh, `auto` keeps the previous k unless a count on the `searched` texts has moved far.
    """
    if k == "auto":
        count = count_clusters(searched)
        if previous and previous.k:
            # Without a stored count (the first release counted by another rule), the previous texts are counted.
            # Only a count that has more than halved or doubled is a reason to change k.
            earlier_count = previous.counted or count_clusters(previous.features)
            if earlier_count / 2 <= count <= 2 * earlier_count:
                return previous.k, earlier_count
        if searched is not features:
            return _choose_k(k, features, features, previous)
        return count, count
    if (distinct := len(features)) < k:
        message = f"{k} clusters were asked for, but the number of texts that differ in their content is {distinct}."
        warnings.warn(message, ShoalWarning, stacklevel=3)
    return k, None


def _label_distinct_texts(labels: Ints | None, distinct_index: Ints) -> Ints:
    """Each distinct text's label, numbered from 0: the commonest among its duplicates, or -1 if none has one."""
    rows = np.flatnonzero((distinct_index >= 0) & (labels is not None and labels >= 0))
    if labels is None or len(set(labels[rows])) < 2:
        raise ShoalError(
            "This method needs texts with words under at least two labels. Label more texts; in a project, check "
            "that the corpus's source.train_fraction is above 0."
        )
    (texts, given), votes = np.unique(np.stack([distinct_index[rows], labels[rows]]), axis=1, return_counts=True)
    chosen = np.full(distinct_index.max() + 1, -1)
    order = np.argsort(votes, kind="stable")
    chosen[texts[order]] = given[order]
    return np.where(chosen >= 0, np.searchsorted(np.unique(chosen[chosen >= 0]), chosen), -1)


def _give_ids(model: Model, features: Features, sizes: Floats | Ints, previous: Previous | None) -> Clustering:
    """Give the model's clusters the ids that users see.

    A cluster that continues a previous one keeps its id. The others get unused ids, the largest cluster first.
    """
    ids = inherit_ids(compare(model, features, previous)) if previous else np.full(model.k, -1, np.int32)
    new = [cluster for cluster in np.argsort(-sizes, kind="stable") if sizes[cluster] and ids[cluster] < 0]
    next_id = previous.next_id if previous else 0
    ids[new] = next_id + np.arange(len(new))
    return Clustering(model, ids, next_id + len(new))
