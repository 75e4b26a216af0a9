"""How well clusters' names fit their texts, and how many names and points last through a refresh.

    python benchmarks/names.py MIRROR [--corpora patients airlines] [--texts 3000]

`--texts` of each corpus are drawn at random. `shoal cluster` gets ten thirteenths of them, and then all, as a refresh.
nearest: the share of 1,000 texts that are nearer to their own cluster's name than to any other, by an encoder that had
    no part in the naming. Non-answers are left out. The second figure also leaves out the clusters that are "other".
typical text: the same, if each cluster had its most typical whole text for a name. It shows how high a name can go.
lists: the share of names with a comma or a slash.
kept: of the first names, and of the first points, the share that the refresh still has under the same id.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from coded import read_airlines, read_coded
from points import cluster

import shoal
from shoal.text.words import plain_text
from shoal.topics.naming.general import is_other
from shoal.vectors.transformer.hub import BEST_ENGLISH
from shoal.vectors.transformer.model import load_transformer

JUDGED = 1000


def wordings(out: Path) -> tuple[pd.Series, pd.Series]:
    clusters, points = (shoal.read(table, folder=out) for table in ("clusters", "points"))
    return clusters[clusters["size"] > 0].set_index("cluster")["name"], points.set_index("point")["wording"]


def nearest(out: Path, names: pd.Series) -> tuple[float, float, float]:
    texts, judge = shoal.read("assignments", folder=out).dropna(subset="theme"), load_transformer(BEST_ENGLISH)
    texts = texts.sample(min(JUDGED, len(texts)), random_state=0)
    vectors = judge.encode([plain_text(text) for text in texts["text"]])
    typical = shoal.read("clusters", folder=out).set_index("cluster")["examples"][names.index].str[0].map(plain_text)
    by_name, by_text = (
        names.index[(vectors @ judge.encode(one.tolist()).T).argmax(axis=1)] == texts["cluster"]
        for one in (names, typical)
    )
    return by_name.mean(), by_name[~texts["cluster"].map(names).map(is_other)].mean(), by_text.mean()


def measure(texts: list[str], folder: Path) -> dict[str, float]:
    first = cluster(folder / "first", texts[: len(texts) * 10 // 13])
    second = cluster(folder / "second", texts, "--previous", first)
    (names_before, points_before), (names, points) = wordings(first), wordings(second)
    return {
        **dict(zip(("nearest", "without other", "typical text"), nearest(first, names_before), strict=True)),
        "lists": names_before.str.contains("[,/]").mean(),
        "names kept": (names.reindex(names_before.index) == names_before).mean(),
        "points kept": (points.reindex(points_before.index) == points_before).mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["patients", "airlines", "anes", "mams"])
    parser.add_argument("--texts", type=int, default=3000)
    given, figures = parser.parse_args(), {}
    for corpus in given.corpora:
        whole = read_airlines(given.mirror)["text"] if corpus == "airlines" else read_coded(given.mirror, corpus)[0]
        with TemporaryDirectory() as scratch:
            drawn = np.random.default_rng(0).permutation(np.array(whole, object))[: given.texts].tolist()
            figures[corpus] = measure(drawn, Path(scratch))
    table = pd.DataFrame(figures)
    print(table.assign(mean=table.mean(axis=1)).round(3))
