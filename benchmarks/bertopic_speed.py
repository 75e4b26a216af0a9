"""From a cold process to written assignments on googlenews: Shoal beside BERTopic as it comes.

    pip install bertopic
    python benchmarks/bertopic_speed.py MIRROR

`Clusterer` and BERTopic run in the same short script. `shoal cluster` also names the clusters, and writes a model and
a report with a map. The three take turns, three times, and the medians count. That leaves out what only a first run
does: downloading the encoder, and compiling UMAP.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from process import Cost, run_python, run_shoal

SCRIPT = """
import sys
import pandas as pd
import {package}

texts = pd.read_json(sys.argv[1], lines=True)["textCleaned"].tolist()
pd.DataFrame(dict(text=texts, cluster={package}.{call})).to_csv(sys.argv[2])
"""
OURS = SCRIPT.format(package="shoal", call="Clusterer().fit_predict(texts)")
PEER = SCRIPT.format(package="bertopic", call="BERTopic().fit_transform(texts)[0]")


def take_turn(mirror: Path) -> dict[str, Cost]:
    with TemporaryDirectory() as scratch:
        news, out = Path(scratch, "news.jsonl"), Path(scratch, "clusters.csv")
        news.write_bytes((mirror / "googlenews/News").read_bytes())
        return {
            "Clusterer": run_python("-c", OURS, news, out),
            "shoal cluster": run_shoal("cluster", news, "--text", "textCleaned", "--out", Path(scratch, "result")),
            "BERTopic": run_python("-c", PEER, news, out),
        }


if __name__ == "__main__":
    turns = [take_turn(Path(sys.argv[1])) for _ in range(3)]
    costs = {name: Cost(*np.median([turn[name] for turn in turns], axis=0)) for name in turns[0]}
    peer = costs.pop("BERTopic")
    print(f"BERTopic: {peer}.")
    for name, cost in costs.items():
        print(f"{name}: {cost}. BERTopic takes {peer.times(cost)}, and {peer.gib / cost.gib:.1f} times the memory.")
