"""How often chance alone gives a burst or a flag, and how often a range holds the truth. All data is simulated.

    python benchmarks/counting.py [--parts chance ranges] [--runs 1000]

A row is a person with one to five texts, most of them on that person's own subject. Weights are log-normal, and
heavier for those of one subject.
chance: dates are random, so every burst and flag is false. In "quota", one subject's people are oversampled in the
    last month and weighted down to match, so only an unweighted share moves.
ranges: a model that is sure of itself, often wrong, and worse in one of four slices, is checked on a random sample.
    A count's truth is the count by people's codes. A share's truth is the weighted share in the population.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from shoal.counting.bursts import find_bursts
from shoal.counting.counts import Tabulator
from shoal.counting.facts import Checks, gather
from shoal.counting.people import Cells, People
from shoal.counting.shifts import find_shifts

SUBJECTS, DAYS, START = 30, 270, np.datetime64("2025-01-01", "s")
SHARES = np.array([0.01, 0.03, 0.1, 0.25, 0.5])  # of the people, for each code
SLICES = np.array([0.5, 0.3, 0.15, 0.05])


def rows_of(random: np.random.Generator, people: int, texts: str) -> np.ndarray:
    """Each text's person."""
    return np.repeat(np.arange(people), random.integers(1, 6, people) if texts == "1 to 5" else int(texts))


def tabulator_of(
    person: np.ndarray, themes: np.ndarray, clusters: np.ndarray, weights: np.ndarray | None = None
) -> Tabulator:
    """All are by text. Each text mentions its own cluster alone, and one with no theme does not count."""
    kinds = {"theme": themes, "cluster": clusters}
    parts = [pd.DataFrame({"row": np.arange(len(ids)), "kind": kind, "id": ids}) for kind, ids in kinds.items()]
    return Tabulator(gather(People.of(person, themes >= 0, weights), parts))


def false_alarms(seed: int, texts: str, weighting: str) -> tuple[bool, bool]:
    random, count = np.random.default_rng(seed), 1500
    popularity = 1 / np.arange(3, 3 + SUBJECTS) / np.sum(1 / np.arange(3, 3 + SUBJECTS))
    own, days, weights = random.choice(SUBJECTS, count, p=popularity), random.integers(DAYS, size=count), np.ones(count)
    if weighting != "none":
        weights = random.lognormal(0, 0.8, count) * np.where(own == 4, 3, 1)
    if weighting == "quota":
        extra = np.flatnonzero((own == 0) & (days >= DAYS - 27))
        weights[extra] /= 4
        own, days = (np.append(each, np.repeat(each[extra], 3)) for each in (own, days))
        weights = np.append(weights, random.lognormal(0, 0.8, 3 * len(extra)) / 4)
    person = rows_of(random, len(own), texts)
    clusters = np.where(
        random.random(len(person)) < 0.85, own[person], random.choice(SUBJECTS, len(person), p=popularity)
    )
    tabulator, rows = tabulator_of(person, clusters // 3, clusters, weights[person]), np.arange(len(person))
    times = START + days[person] * np.timedelta64(1, "D")
    shifts = find_shifts(tabulator, times, rows, "month", 8, {}).rows
    return bool(find_bursts(tabulator, times, rows, {})[0]), any(row["flagged"] for row in shifts)


def chance(runs: int) -> None:
    for texts, weighting in [*product(["1", "3", "1 to 5"], ["none", "log-normal"]), ("1 to 5", "quota")]:
        bursts, flags = np.mean([false_alarms(seed, texts, weighting) for seed in range(runs)], axis=0)
        print(f"Texts a row: {texts}; weights: {weighting}. Bursts {bursts:.1%}, flags {flags:.1%}.", flush=True)


def held(seed: int, texts: str, is_weighted: bool, checked: int) -> pd.DataFrame:
    """For each code and slice: whether each kind of range holds its truth."""
    random, count, codes = np.random.default_rng(seed), 2000, len(SHARES)
    place, has = random.choice(len(SLICES), count, p=SLICES), random.random((count, codes)) < SHARES
    weights = random.lognormal(0, 0.8, count) * np.where(has[:, 2], 3, 1) if is_weighted else np.ones(count)
    population = np.where(is_weighted & (np.arange(codes) == 2), 3 * SHARES / (1 + 2 * SHARES), SHARES)
    person = rows_of(random, count, texts)
    is_first = np.diff(person, prepend=-1) > 0
    truth = has[person] & (is_first[:, None] | (random.random((len(person), codes)) < 0.5))
    finds = np.where(place == 1, 0.4, 0.75)[person, None]
    said = random.random(truth.shape) < np.where(truth, finds, SHARES / 10)
    is_drawn = (random.permutation(count) < checked)[person]

    rows, ids = np.nonzero(said | (truth & is_drawn[:, None]))
    columns = {"is_predicted": said, "chance": said * 0.99, "is_listed": np.where(is_drawn[:, None], truth, said)}
    facts = pd.DataFrame({"row": rows, "kind": "code", "id": ids, "is_decided": is_drawn[rows]})
    facts = facts.assign(**{name: column[rows, ids] for name, column in columns.items()})
    rows, ids = np.nonzero(truth)
    people = People.of(person, np.ones(len(person), bool), weights[person])
    parts = [facts, pd.DataFrame({"row": rows, "kind": "cluster", "id": ids})]
    tabulator, found = (
        Tabulator(gather(people, parts, Checks(is_drawn, is_drawn, is_drawn & False, *np.zeros((2, codes), bool)))),
        [],
    )
    for scope, cells in (("overall", np.zeros(count, int)), ("slices", place)):
        table = tabulator.count(Cells.of(people, cells[person], len(SLICES))).query("kind != 'all'")
        true = np.stack([has[cells == cell].sum(axis=0) for cell in range(len(SLICES))])[table["cell"], table["id"]]
        share = population[table["id"]]
        ranges = {"count": (table["low"] <= true) & (true <= table["high"])}
        ranges["share"] = (table["share_low"] <= share) & (share <= table["share_high"])
        found.append(table[["kind", "cell", "id"]].assign(scope=scope, **ranges))
    return pd.concat(found)


def ranges(runs: int) -> None:
    for texts, is_weighted, checked in product(["1", "1 to 5"], [False, True], [100, 300]):
        table = pd.concat(held(seed, texts, is_weighted, checked) for seed in range(runs))
        figures = []
        for (scope, kind), own in table.groupby(["scope", "kind"]):
            for measure in ("count", "share") if kind == "code" else ("share",):
                worst = own.groupby(["cell", "id"])[measure].mean().min()
                name = f"an estimate's {measure}" if kind == "code" else "a plain share"
                figures.append(f"  {scope}, {name}: {own[measure].mean():.1%}; its worst code and slice {worst:.1%}")
        print(
            f"Texts a row: {texts}; weighted: {is_weighted}; people checked: {checked}", *figures, sep="\n", flush=True
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (chance, ranges)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=int, default=1000)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.runs)
