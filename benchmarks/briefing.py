"""How well a briefing finds real changes and unusual texts, on banking77's test file with `blend` and `-k auto`.

python benchmarks/briefing.py MIRROR [shifts | unusual]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from counting import tabulator_of

from labelled import features_of, read_labelled
from shoal.arrays import Ints
from shoal.counting.shifts import find_shifts
from shoal.methods.blend.method import BLEND
from shoal.methods.contract import Features
from shoal.methods.fitting import Outcome, fit_corpus
from shoal.text.settings import PreprocessSettings
from shoal.text.vocabulary import preprocess
from shoal.topics.distinct import distinct_texts, find_duplicates, find_unusual
from shoal.topics.settings import DescribeSettings
from shoal.topics.themes import find_themes

WEEK, BURST, TWEETS = 200, 15, 20  # texts
DEALS, DEALS_PER_BURST, FOLDS, DRAWS = 100, 10, 4, 5
OWN = 0.8  # the share of tweets in a cluster that is theirs
MONDAY = np.datetime64("2024-01-01", "s")
DEFAULTS = DescribeSettings()


def fit(features: Features) -> Outcome:
    return fit_corpus(BLEND, BLEND.settings(), features, "auto", [0])[0]


class Bank:
    """One fit, to which weeks are dealt many times. No method sees a date, so a deal does not change the fit."""

    def __init__(self, texts: list[str], features: Features, usual: Ints, extra: Ints) -> None:
        self.usual, fitted = usual, np.concatenate([usual, extra])
        self.clusters = fit(features.take(fitted)).clustering.assign(features)[0]
        self.places = distinct_texts(find_duplicates(texts, features.tokens), features.tokens, self.clusters).places
        known = np.where(np.isin(np.arange(len(texts)), fitted), self.clusters, -1)
        theme_of, _ = find_themes(
            distinct_texts(find_duplicates(texts, features.tokens), features.tokens, known, features.vectors),
            features.tokens,
            known,
            DEFAULTS.themes,
            {},
        )
        self.themes = np.array([theme_of.get(cluster, -1) for cluster in self.clusters])

    def flags(self, deal: Ints, weeks: int, burst: Ints) -> list[dict]:
        """What is flagged in the last of so many weeks, to which the burst is added."""
        rows = np.concatenate([deal[: weeks * WEEK], burst])
        times = MONDAY + np.minimum(np.arange(len(rows)) // WEEK, weeks - 1) * np.timedelta64(7, "D")
        tabulator = tabulator_of(np.arange(len(rows)), self.themes[rows], self.clusters[rows])
        shifts = find_shifts(tabulator, times, self.places[rows], DEFAULTS.period, DEFAULTS.baseline, {})
        assert (shifts.about or {})["unit"] == "week"
        return [shift for shift in shifts.rows if shift["flagged"]]

    def false_alarms(self, rng: np.random.Generator) -> Iterator[bool]:
        for _ in range(DEALS):
            deal = rng.permutation(self.usual)
            yield from (bool(self.flags(deal, weeks, deal[:0])) for weeks in range(2, len(deal) // WEEK + 1))

    def detections(self, pool: Ints, rng: np.random.Generator) -> Iterator[tuple[int, bool]]:
        """The week of each burst, and whether a cluster or theme with a third or more of it is flagged as a rise."""
        for _ in range(DEALS_PER_BURST):
            burst, weeks = rng.choice(pool, BURST, replace=False), int(rng.integers(2, len(self.usual) // WEEK + 1))
            held = {"theme": self.themes[burst], "cluster": self.clusters[burst]}
            flags = self.flags(rng.permutation(self.usual), weeks, burst)
            rises = (one for one in flags if one["latest_share"] > one["baseline_share"])
            yield weeks, any(3 * np.sum(held[one["kind"]] == one["id"]) >= BURST for one in rises)


def measure_shifts(mirror: Path) -> None:
    test, train = (pd.read_csv(mirror / f"banking77/{part}.csv") for part in ("test", "train"))
    spare = train[~train["text"].isin(test["text"])].groupby("category").sample(2 * BURST, random_state=0)
    texts, intents = [*test["text"], *spare["text"]], pd.factorize(pd.concat([test, spare])["category"])[0]
    features, is_test, rng = features_of(texts), np.arange(len(texts)) < len(test), np.random.default_rng(0)

    bank, every = Bank(texts, features, np.flatnonzero(is_test), np.zeros(0, int)), np.unique(intents)
    alarms = list(bank.false_alarms(rng))
    print(f"Weeks with any flag and no burst: {np.mean(alarms):.1%} of {len(alarms):,}", flush=True)
    pools = [np.flatnonzero(~is_test & (intents == intent)) for intent in every]
    summarise("A known intent", [trial for pool in pools for trial in bank.detections(pool, rng)])
    trials = []
    # Each fit lacks a quarter of the intents but for one burst of each. A trial deals only one of those bursts.
    for absent in np.array_split(np.random.default_rng(0).permutation(every), FOLDS):
        bursts = [pools[intent][:BURST] for intent in absent]
        bank = Bank(texts, features, np.flatnonzero(is_test & ~np.isin(intents, absent)), np.concatenate(bursts))
        trials += [trial for burst in bursts for trial in bank.detections(burst, rng)]
    summarise("A new intent", trials)


def summarise(title: str, trials: list[tuple[int, bool]]) -> None:
    weeks, found = np.array(trials).T
    full = weeks > DEFAULTS.baseline
    parts = f"{found[full].mean():.1%} with a full baseline, {found[weeks == 2].mean():.1%} with one week of it"
    print(f"{title}: {found.mean():.1%} of {len(found)} flagged; {parts}", flush=True)


def measure_unusual(mirror: Path) -> None:
    """Each draw of tweets has its own fit."""
    questions, tweets = (read_labelled(mirror, corpus)[0] for corpus in ("banking77", "crisislex"))
    drawn = np.random.default_rng(0).choice(len(tweets), (DRAWS, TWEETS), replace=False)
    everything = [*questions, *(tweets[row] for row in drawn.flat)]
    vectors = features_of(everything).vectors
    assert vectors is not None
    for draw in range(DRAWS):
        rows = np.r_[: len(questions), len(questions) + draw * TWEETS + np.arange(TWEETS)]
        texts, is_tweet = [everything[row] for row in rows], rows >= len(questions)
        vocabulary, tokens = preprocess(texts, PreprocessSettings())
        clusters = fit(Features(tokens, vectors=vectors[rows])).clusters
        in_own = pd.Series(is_tweet).groupby(clusters).transform("mean").ge(OWN).to_numpy() & (clusters >= 0)
        for title, encodings in (("vectors", vectors[rows]), ("words alone", None)):
            distinct = distinct_texts(find_duplicates(texts, tokens), tokens, clusters, encodings)
            listed = np.isin(np.arange(len(texts)), find_unusual(texts, distinct, vocabulary, clusters, 50)[0])
            either, among, apart = (int(np.sum(is_tweet & found)) for found in (listed | in_own, listed, in_own))
            print(f"Draw {draw}, by {title}: {either} of {TWEETS} ({among} listed, {apart} in clusters of their own)")


if __name__ == "__main__":
    measures = {"shifts": measure_shifts, "unusual": measure_unusual}
    for name in sys.argv[2:] or measures:
        measures[name](Path(sys.argv[1]))
