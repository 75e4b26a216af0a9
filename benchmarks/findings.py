"""Mentions, tone and bursts against what people found, each through `shoal cluster` with every default.

    python benchmarks/findings.py MIRROR [--parts mentions tone bursts] [--texts 3000]

mentions: each cluster gets the codes that 35% of its texts have in half of a survey, and is scored on the other half.
tone: a text's tone is that of most of the words of its mentions. `--texts` of each corpus are drawn at random.
bursts: those of cnnhealth.txt, and how often there is any once its dates are shuffled.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from coded import read_airlines, read_coded, read_patients
from counting import tabulator_of
from points import cluster
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import shoal
from shoal.arrays import Bools
from shoal.counting.bursts import find_bursts

CARRIED, MIN_CODE_TEXTS, SPLITS, SHUFFLES = 0.35, 20, 10, 200
CLEARLY = 2  # of a criticality from -5 to 5
SIGNS = {"negative": -1, "neutral": 0, "positive": 1}


def macro_f1(belongs: Bools, codes: Bools, seed: int) -> float:
    """`belongs` is (texts, clusters), and `codes` is (texts, codes)."""
    taught = np.random.default_rng(seed).random(len(codes)) < 0.5
    shares = belongs[taught].T.astype(float) @ codes[taught] / np.maximum(belongs[taught].sum(axis=0), 1)[:, None]
    return f1_score(codes[~taught], belongs[~taught] @ (shares >= CARRIED), average="macro", zero_division=0)


def mentions(mirror: Path, folder: Path, _: int) -> None:
    for corpus in ("anes", "mams"):
        texts, given = read_coded(mirror, corpus)
        out = cluster(folder, texts)
        assigned, found = (shoal.read(table, folder=out) for table in ("assignments", "mentions"))
        codes = MultiLabelBinarizer().fit_transform(given)[assigned["row"]] > 0
        codes, scores = codes[:, codes.sum(axis=0) >= MIN_CODE_TEXTS], []
        for table in (assigned[assigned["theme"].notna()], found):
            belongs = np.zeros((len(assigned), assigned["cluster"].max() + 1), bool)
            belongs[table["row"], table["cluster"]] = True
            scores.append(np.mean([macro_f1(belongs, codes, seed) for seed in range(SPLITS)]))
        print(
            f"{corpus}: {assigned['cluster'].nunique()} clusters, {codes.shape[1]} codes. Macro F1 is {scores[0]:.3f} "
            f"with one cluster a text, and {scores[1]:.3f} with mentions: {scores[1] - scores[0]:+.3f}."
        )


def tone(mirror: Path, folder: Path, most: int) -> None:
    rated = read_patients(mirror).assign(rating=lambda table: pd.to_numeric(table["criticality"], errors="coerce"))
    ratings = rated.groupby("feedback", sort=False)["rating"].agg(["min", "max"])
    patients = (ratings["min"] >= CLEARLY).astype(int) - (ratings["max"] <= -CLEARLY)
    airlines = read_airlines(mirror).set_index("text")["airline_sentiment"].map(SIGNS)
    for corpus, truth in (("patients", patients), ("airlines", airlines)):
        truth = truth.sample(min(most, len(truth)), random_state=0)
        out = cluster(folder, truth.index.tolist())
        found = shoal.read("mentions", folder=out)
        weighed = found["tone"].map(SIGNS) * (found["end"] - found["start"])
        judged = np.sign(weighed.groupby(found["row"]).sum())
        people = truth.to_numpy()[judged.index]
        print(f"{corpus}: agrees on {np.mean((judged == people)[people != 0]):.3f} of {np.sum(people != 0):,} texts")
        called = [np.mean(judged[people == sign] == -1) for sign in (0, -1)]
        summary = "Macro F1 {:.3f}. Called complaints: {:.1%} of neutral texts, and {:.1%} of complaints."
        print(summary.format(f1_score(people, judged, average="macro"), *called))
        print(f"Of the texts that it calls complaints, people call {np.mean(people[judged == -1] == 1):.1%} praise.")
        print(pd.crosstab(people, judged.to_numpy(), rownames=["people"], colnames=["Shoal"]))


def bursts(mirror: Path, folder: Path, _: int) -> None:
    out = cluster(folder, mirror / "health-news/cnnhealth.txt", "--text", "3", "--time", "2")
    found, names = shoal.read("bursts", folder=out), shoal.read("clusters", folder=out).set_index("cluster")["name"]
    found = found[found["kind"] == "cluster"]
    print(found.assign(name=found["id"].map(names))[["name", "start", "end", "count", "expected"]][:8].to_string())
    assigned, times = shoal.read("assignments", folder=out), shoal.read("columns", folder=out)["time"].to_numpy()
    themes = assigned["theme"].fillna(-1).to_numpy(int)
    tabulator = tabulator_of(np.arange(len(themes)), themes, assigned["cluster"].to_numpy())
    copies, shuffle = shoal.read("traits", folder=out)["copy"].to_numpy(), np.random.default_rng(0).permutation
    alarms = sum(bool(find_bursts(tabulator, shuffle(times), copies, {})[0]) for _ in range(SHUFFLES))
    print(f"With the dates shuffled, {alarms} runs of {SHUFFLES} have a burst.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (mentions, tone, bursts)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--texts", type=int, default=8000)
    given = parser.parse_args()
    for part in given.parts:
        with TemporaryDirectory() as scratch:
            parts[part](given.mirror, Path(scratch), given.texts)
