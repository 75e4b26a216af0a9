"""From a cold process to written assignments on googlenews: `shoal cluster` and BERTopic, each as it comes.

    pip install bertopic
    python benchmarks/bertopic_speed.py MIRROR

Shoal also writes its model and its report in that time. The two take turns, three times, and the medians count.
That leaves out what only a first run does: downloading the encoder, and compiling UMAP.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from process import Cost, run_python, run_shoal

PEER = """
import sys
import pandas as pd
from bertopic import BERTopic

table = pd.read_json(sys.argv[1], lines=True)
table.assign(cluster=BERTopic().fit_transform(table["textCleaned"].tolist())[0]).to_csv(sys.argv[2])
"""

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        news = Path(scratch, "news.jsonl")
        news.write_bytes(Path(sys.argv[1], "googlenews/News").read_bytes())
        turns = []
        for turn in range(3):
            ours = run_shoal("cluster", news, "--text", "textCleaned", "--out", Path(scratch, f"result{turn}"))
            theirs = run_python("-c", PEER, news, Path(scratch, "topics.csv"))
            print(f"Shoal: {ours}. BERTopic: {theirs}.", flush=True)
            turns.append([ours, theirs])
    ours, theirs = (Cost(*cost) for cost in np.median(turns, axis=0))
    print(f"Medians. Shoal: {ours}. BERTopic: {theirs}.")
    print(f"BERTopic takes {theirs.times(ours)}, and {theirs.gib / ours.gib:.1f} times the memory.")
