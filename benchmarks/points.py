"""Whether the texts under a point say the same thing, by the key points that people matched to ArgKP's arguments.

    python benchmarks/points.py MIRROR [--split dev] [--show]

Each topic goes through `shoal cluster` with every default, both stances mixed.
precision: of the texts under a point, the share that have a key point in common with the text that it came from.
    That text itself is left out. A point whose own text has no key point is left out of the first figure, and counts
    as wholly wrong in the second.
coverage: the share of the texts that make any point.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import shoal
from shoal.cli import app


def cluster(folder: Path, source: list[str] | Path, *options: str | Path) -> Path:
    """`shoal cluster`, in this process, so that each model is loaded once. Each text keeps its place as its row."""
    folder.mkdir(exist_ok=True)
    if isinstance(source, list):
        pd.DataFrame({"text": source}).to_parquet(source := folder / "texts.parquet")
        options = ("--text", "text", *options)
    app(["cluster", *map(str, [source, "--out", folder / "out", *options])], standalone_mode=False)
    return folder / "out"


def measure(arguments: pd.DataFrame, key_points: pd.Series, out: Path, show: bool) -> pd.DataFrame:
    """A row for each text under each point."""
    points, texts = (shoal.read(table, folder=out) for table in ("points", "point_texts"))
    if show:
        print(points[["wording", "tone", "count"]].to_string())
    own = [key_points.get(argument, set()) for argument in arguments["arg_id"]]
    pairs = texts.merge(points, on="point", suffixes=("", "_source"))
    return pairs.assign(
        argument=arguments["arg_id"].to_numpy()[pairs["row"]],
        shares=[bool(own[row] & own[source]) for row, source in zip(pairs["row"], pairs["row_source"], strict=True)],
        is_judged=[bool(own[source]) for source in pairs["row_source"]],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("--split", choices=["dev", "train"], default="dev")
    parser.add_argument("--show", action="store_true")
    given, found = parser.parse_args(), []
    everything, labels = (
        pd.read_csv(given.mirror / f"argkp/{one}_{given.split}.csv") for one in ("arguments", "labels")
    )
    matched = labels[labels["label"] == 1].groupby("arg_id")["key_point_id"].agg(set)
    for _, topic in everything.groupby("topic"):
        with TemporaryDirectory() as scratch:
            found.append(measure(topic, matched, cluster(Path(scratch), topic["argument"].tolist()), given.show))
    pairs = pd.concat(found)
    others = pairs[pairs["row"] != pairs["row_source"]]
    print(
        f"{np.mean([one['point'].nunique() for one in found]):.0f} points a topic. "
        f"Precision {others['shares'][others['is_judged']].mean():.3f} ({others['shares'].mean():.3f} of all points); "
        f"coverage {pairs['argument'].nunique() / len(everything):.3f}"
    )
